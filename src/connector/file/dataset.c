/* dataset.c: reads files one after another as one repeatable source.
 *
 * A record's position is its line, or its number, plus the positions of the files before its own.
 * A cursor is the list [file, earlier positions, earlier bytes, offset, position].
 */
#include "connector/file/dataset.h"

#include <stdlib.h>

#include "connector/file/formats.h"
#include "value/map.h"

enum {
    CURSOR_FILE,
    CURSOR_EARLIER_POSITIONS,
    CURSOR_EARLIER_BYTES,
    CURSOR_OFFSET,
    CURSOR_POSITION,
    CURSOR_PARTS
};

/* Kept until the dataset is closed, since pages are parsed after their file is. */
typedef struct part {
    decoder file;
    uint64_t earlier_positions;
} part;

typedef struct page_origin {
    const part *part;
    bool ends_file;
} page_origin;

typedef struct dataset {
    source base;
    arena mem;
    value options, files;
    uint64_t place[CURSOR_PARTS];
    part *current;
    size_t notes_given;
} dataset;

static status open_layers(context *ctx, const location *at, value file, decoder *out, error *err)
{
    const file_format *format = NULL;
    TRY(format_choose(out->options, at->path, &format, err));
    uint64_t ratio_max = (uint64_t)map_int(out->options, "max_expansion", EXPANSION_RATIO_DEFAULT);
    if (compression_choose(out->options, at->path) == COMPRESSION_GZIP)
        bytes_gunzip(&out->bytes, ratio_max);
    const char *encoding = encoding_choose(ctx->mem, out->options, format);
    if (encoding)
        TRY(bytes_decode(&out->bytes, encoding, err));
    return format->open_decoder(out, err);
}

status dataset_open_file(context *ctx, arena *mem, value options, value file, decoder *out,
                         error *err)
{
    *out = (decoder){.mem = mem, .options = options};
    location at;
    TRY(location_find(ctx, map_text(file, "path"), &at, err));
    out->name = text_string(mem, text_of(at.name));
    TRY(at.store->open(ctx, at.path, &out->bytes, err));
    if (open_layers(ctx, &at, file, out, err) != STATUS_OK)
        return error_prefix(err, "%s: ", out->name);
    return STATUS_OK;
}

static status open_part(dataset *d, context *ctx, error *err)
{
    part *next = arena_new(&d->mem, part);
    next->earlier_positions = d->place[CURSOR_EARLIER_POSITIONS];
    value file = d->files.items[d->place[CURSOR_FILE]];
    status outcome = dataset_open_file(ctx, &d->mem, d->options, file, &next->file, err);
    if (outcome == STATUS_OK && d->place[CURSOR_POSITION] > 0 &&
        decoder_resume(&next->file, d->place[CURSOR_OFFSET], d->place[CURSOR_POSITION], err) !=
            STATUS_OK)
        outcome = error_prefix(err, "%s: ", next->file.name);
    if (outcome != STATUS_OK) {
        decoder_close(&next->file);
        return outcome;
    }
    d->current = next;
    d->notes_given = next->file.note_count; /* The step that made the stream gave these. */
    return STATUS_OK;
}

static uint64_t stored_bytes_read(const byte_reader *in)
{
    while (in->under)
        in = in->under;
    return in->offset;
}

static status read_part(dataset *d, context *ctx, source_page *page, error *err)
{
    if (!d->current)
        TRY(open_part(d, ctx, err));
    decoder *file = &d->current->file;
    if (file->next(file, ctx->mem, page, err) != STATUS_OK)
        return error_prefix(err, "%s: ", file->name);
    for (; d->notes_given < file->note_count; d->notes_given++)
        context_warn(ctx, "%s", file->notes[d->notes_given]);

    /* `last` is about to speak of the dataset, but the decoder must know where its file ends. */
    page->detail =
        arena_copy(ctx->mem, &(page_origin){d->current, page->last}, sizeof(page_origin));
    page->progress = d->place[CURSOR_EARLIER_BYTES] + stored_bytes_read(file->bytes);
    d->place[CURSOR_OFFSET] = file->offset;
    d->place[CURSOR_POSITION] = file->position;
    if (page->last) {
        d->place[CURSOR_EARLIER_BYTES] +=
            (uint64_t)map_int(d->files.items[d->place[CURSOR_FILE]++], "size", 0);
        d->place[CURSOR_EARLIER_POSITIONS] += file->position - 1;
        d->place[CURSOR_OFFSET] = d->place[CURSOR_POSITION] = 0;
        page->progress = d->place[CURSOR_EARLIER_BYTES];
        decoder_close(file);
        d->current = NULL;
    }
    return STATUS_OK;
}

static status next_page(source *self, context *ctx, source_page *page, error *err)
{
    dataset *d = (dataset *)self;
    *page = (source_page){.progress = self->progress_total};
    if (d->place[CURSOR_FILE] < d->files.len)
        TRY(read_part(d, ctx, page, err));
    page->last = d->place[CURSOR_FILE] >= d->files.len;
    value *cursor = arena_array(ctx->mem, value, CURSOR_PARTS);
    for (size_t i = 0; i < CURSOR_PARTS; i++)
        cursor[i] = value_int(ctx->mem, (int64_t)d->place[i]);
    page->cursor = value_list(cursor, CURSOR_PARTS);
    return STATUS_OK;
}

static status parse_page(const source *self, arena *mem, source_page *page, error *err)
{
    const page_origin *origin = page->detail;
    if (!origin)
        return STATUS_OK;
    const part *from = origin->part;
    if (from->file.parse) {
        source_page own = {
            .raw = page->raw, .first_position = page->first_position, .last = origin->ends_file};
        from->file.parse(&from->file, mem, &own);
        page->items = own.items;
        page->count = own.count;
    }
    for (size_t i = 0; from->earlier_positions && i < page->count; i++)
        page->items[i].position += from->earlier_positions;
    return STATUS_OK;
}

static void close_dataset(source *self)
{
    dataset *d = (dataset *)self;
    if (d->current)
        decoder_close(&d->current->file);
    arena_free(&d->mem);
    free(d);
}

status dataset_open(context *ctx, value state, value cursor, source **out, error *err)
{
    dataset *d = heap_zeroed(sizeof *d);
    d->base = (source){
        .next = next_page, .parse = parse_page, .close = close_dataset, .repeatable = true};
    state = value_copy(&d->mem, state);
    d->options = map_get(state, "options");
    d->files = map_get(state, "files");
    for (size_t i = 0; i < list_count(d->files); i++)
        d->base.progress_total += (uint64_t)map_int(d->files.items[i], "size", 0);
    for (size_t i = 0; i < list_count(cursor) && i < CURSOR_PARTS; i++)
        d->place[i] = (uint64_t)value_as_int(cursor.items[i], 0);
    *out = &d->base;
    return STATUS_OK;
}
