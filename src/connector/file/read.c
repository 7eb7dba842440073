/* read.c: file.read, which checks and pins its files and gives a stream of their records. */
#include "connector/file/dataset.h"
#include "connector/file/file.h"
#include "connector/file/formats.h"
#include "value/map.h"

static status read_one(context *ctx, value options, value *out, error *err)
{
    location at;
    stored_file found;
    TRY(location_find(ctx, map_text(options, "path"), &at, err));
    TRY(at.store->describe(ctx, at.path, &found, err));
    value file = MAP_OF(ctx->mem, {"path", value_string(at.name)},
                        {"size", value_int(ctx->mem, (int64_t)found.size_bytes)});
    decoder first;
    status outcome = dataset_open_file(ctx, ctx->mem, options, file, &first, err);
    source_page page = {0};
    if (outcome == STATUS_OK && first.single &&
        first.next(&first, ctx->mem, &page, err) != STATUS_OK)
        outcome = error_prefix(err, "%s: ", first.name);
    decoder_close(&first);
    TRY(outcome);
    for (size_t i = 0; i < first.note_count; i++)
        context_warn(ctx, "%s", first.notes[i]);
    if (page.count > 0) {
        *out = page.items[0].value;
        return STATUS_OK;
    }
    TRY(at.store->pin(ctx, at.path, err));
    *out = context_stream(
        ctx, MAP_OF(ctx->mem, {"options", options},
                    {"files", value_list(arena_copy(ctx->mem, &file, sizeof file), 1)}));
    return STATUS_OK;
}

static status run(context *ctx, batch *work, error *err)
{
    for (size_t i = 0; i < work->count; i++) {
        value output = VALUE_NIL;
        TRY(read_one(ctx, work->items[i].inputs, &output, err));
        item_done(&work->items[i], output);
    }
    return STATUS_OK;
}

static const field_spec INPUTS[] = {
    {.name = "path", .type = FIELD_TEXT, .required = true, .help = "The file to read."},
    {.name = "format",
     .type = FIELD_TEXT,
     .choices = FORMAT_NAMES,
     .help = "By default, what the extension says."},
    {.name = "compression",
     .type = FIELD_TEXT,
     .choices = COMPRESSION_NAMES,
     .help = "By default, what the extension says."},
    {.name = "max_expansion",
     .type = FIELD_INTEGER,
     .help =
         "How many times its size a compressed file may grow, once past 128 MiB. 200 by default."},
    {.name = "encoding", .type = FIELD_TEXT, .help = "Such as windows-1252. UTF-8 by default."},
    {.name = "separator",
     .type = FIELD_TEXT,
     .help = "Between the cells of CSV: one mark, or the word tab. By default it is worked out."},
    {.name = "header", .type = FIELD_BOOL, .help = "False if a table has no header."},
    {.name = "header_line",
     .type = FIELD_INTEGER,
     .help = "Where a table's header is. By default it is worked out."},
    {.name = "columns",
     .type = FIELD_NAMES,
     .help = "Names for a table without a header; with `header: true`, in place of its own."},
    {.name = "trim",
     .type = FIELD_BOOL,
     .help = "Drop the spaces around unquoted cells. By default, only if the header is spaced."},
    {0},
};

const action_spec FILE_READ = {
    .name = "read",
    .summary = "Gives the records of a file as a stream, or a whole text or document as a value.",
    .batching = "The stream is read a page at a time and parsed on all cores.",
    .example = "- id: rows\n"
               "  file.read: { path: contacts.csv }\n"
               "- for: row\n"
               "  in: =rows\n"
               "  do:\n"
               "    - log: =row.name\n",
    .inputs = INPUTS,
    .safety = SAFETY_READ,
    .run = run,
    .open_stream = dataset_open,
    .reads_files = true,
};
