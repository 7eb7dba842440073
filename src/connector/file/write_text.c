/* write_text.c: the encoders of CSV, JSON, plain text and bytes. */
#include "connector/file/formats.h"
#include "format/csv.h"
#include "format/json.h"
#include "value/map.h"

typedef struct csv_writer {
    table_writer table;
    char separator;
    bool guards_formulas;
    text line_end;
} csv_writer;

static status encode_cell(const encoder *self, arena *mem, value cell, buf *out, error *err)
{
    const csv_writer *csv = self->state;
    text written;
    if (!value_scalar_text(mem, cell, &written))
        TRY(json_encode(mem, cell, &written, err));
    if (cell.kind == VALUE_TEXT && csv->guards_formulas && csv_looks_like_formula(written)) {
        char *guarded = arena_alloc(mem, written.len + 1);
        guarded[0] = '\'';
        memcpy(guarded + 1, written.ptr, written.len);
        written = (text){guarded, written.len + 1};
    }
    csv_write_cell(out, written, csv->separator);
    return STATUS_OK;
}

static status add_row(const encoder *self, const text *cells, size_t count, uint64_t number,
                      buf *out, error *err)
{
    const csv_writer *csv = self->state;
    size_t first_filled = 0;
    while (first_filled < count && cells[first_filled].len == 0)
        first_filled++;
    if (first_filled == count) /* Readers pass over a row of bare separators. */
        buf_add(out, TEXT("\"\""));
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buf_add_byte(out, csv->separator);
        buf_add(out, cells[i]);
    }
    buf_add(out, csv->line_end);
    return STATUS_OK;
}

static status open_csv(encoder *self, char separator, error *err)
{
    TRY(separator_of(self->options, &separator, err));
    value guard = map_get(self->options, "guard_formulas");
    csv_writer *csv = arena_new(self->mem, csv_writer);
    *csv = (csv_writer){
        .table = {.encode_cell = encode_cell, .add_row = add_row},
        .separator = separator,
        .guards_formulas = guard.kind != VALUE_BOOL || guard.truth,
        .line_end = value_is_true(map_get(self->options, "crlf")) ? TEXT("\r\n") : TEXT("\n"),
    };
    self->state = csv;
    encoder_open_table(self);
    return STATUS_OK;
}

status encoder_open_csv(encoder *self, error *err)
{
    return open_csv(self, ',', err);
}

status encoder_open_tsv(encoder *self, error *err)
{
    return open_csv(self, '\t', err);
}

static status encode_json_line(const encoder *self, arena *mem, value record, buf *row, error *err)
{
    json_write(row, record);
    buf_add_byte(row, '\n');
    return STATUS_OK;
}

status encoder_open_jsonl(encoder *self, error *err)
{
    self->encode = encode_json_line;
    return STATUS_OK;
}

static status encode_element(const encoder *self, arena *mem, value record, buf *row, error *err)
{
    buf_add(row, TEXT(",\n"));
    json_write(row, record);
    return STATUS_OK;
}

static status assemble_array(const encoder *self, byte_reader *rows, byte_writer *out, error *err)
{
    char first_comma = 0;
    size_t count = 0;
    TRY(bytes_read(rows, &first_comma, 1, &count, err));
    TRY(out->write(out, TEXT("["), err));
    TRY(bytes_copy(rows, out, err));
    return out->write(out, count ? TEXT("\n]\n") : TEXT("]\n"), err);
}

status encoder_open_json(encoder *self, error *err)
{
    self->encode = encode_element;
    self->assemble = assemble_array;
    return STATUS_OK;
}

static status encode_line(const encoder *self, arena *mem, value record, buf *row, error *err)
{
    text line;
    if (!value_scalar_text(mem, record, &line))
        return error_set(
            err, STATUS_INVALID,
            "a text file takes text, but the record is %s; for that, write CSV or JSON",
            value_kind_name(record));
    buf_add(row, line);
    if (!text_ends_with(line, TEXT("\n")))
        buf_add(row, value_is_true(map_get(self->options, "crlf")) ? TEXT("\r\n") : TEXT("\n"));
    return STATUS_OK;
}

status encoder_open_text(encoder *self, error *err)
{
    self->encode = encode_line;
    return STATUS_OK;
}

static status encode_bytes(const encoder *self, arena *mem, value record, buf *row, error *err)
{
    if (record.kind != VALUE_BYTES && record.kind != VALUE_TEXT)
        return error_set(err, STATUS_INVALID, "the record must be bytes or text, but it is %s",
                         value_kind_name(record));
    buf_add(row, value_as_text(record));
    return STATUS_OK;
}

status encoder_open_bytes(encoder *self, error *err)
{
    self->encode = encode_bytes;
    return STATUS_OK;
}
