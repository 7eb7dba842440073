/* write_table.c: spools records for a table, and later lines their cells up under one header.
 *
 * A spooled row is three pieces: its sheet's name, its keys and its cells; the last two hold a
 * piece for each column. A piece is its length, then its bytes. Lengths take four bytes, lowest
 * first.
 */
#include <stdlib.h>

#include "connector/file/encoder.h"
#include "format/table.h"
#include "value/map.h"

#define MIXED_FORMATS "steps wrote it in different formats; give each format its own file"

enum {
    LENGTH_BYTES = 4,
    SHEETS_MAX = 255,
};

static size_t open_piece(buf *row)
{
    buf_add(row, TEXT("\0\0\0\0"));
    return row->len;
}

static void close_piece(buf *row, size_t start)
{
    size_t len = row->len - start;
    for (size_t i = 0; i < LENGTH_BYTES && !buf_failed(row); i++)
        row->bytes[start - LENGTH_BYTES + i] = (char)(len >> (8 * i));
}

static size_t length_at(const char *bytes)
{
    const uint8_t *b = (const uint8_t *)bytes;
    return b[0] | (size_t)b[1] << 8 | (size_t)b[2] << 16 | (size_t)b[3] << 24;
}

/* False if `run` does not start with a whole piece. */
static bool take_piece(text *run, text *out)
{
    if (run->len < LENGTH_BYTES || length_at(run->ptr) > run->len - LENGTH_BYTES)
        return false;
    *out = (text){run->ptr + LENGTH_BYTES, length_at(run->ptr)};
    *run = text_slice(*run, LENGTH_BYTES + out->len, run->len);
    return true;
}

static void add_piece(buf *row, text bytes)
{
    size_t piece = open_piece(row);
    buf_add(row, bytes);
    close_piece(row, piece);
}

/* The record with just these columns, in their order and spelling. */
static status fit_columns(const shape *columns, arena *mem, value *record, error *err)
{
    bool *taken = arena_array(mem, bool, columns->count);
    value *cells = NULL;
    value fitted = map_make(mem, columns, &cells);
    memset(cells, 0, columns->count * sizeof(value));
    for (size_t i = 0; i < record->len; i++) {
        text key = map_key(*record, i);
        size_t at = shape_find(columns, key);
        if (at == TEXT_ABSENT || taken[at])
            return error_set(err, STATUS_INVALID,
                             "the record has \"%.*s\", which has no place in `columns`; add it "
                             "there or leave it out of the record",
                             TEXT_ARGS(key));
        taken[at] = true;
        cells[at] = map_item(*record, i);
    }
    *record = fitted;
    return STATUS_OK;
}

static status encode_record(const encoder *self, arena *mem, value record, buf *row, error *err)
{
    const table_writer *table = self->state;
    if (record.kind != VALUE_MAP)
        return error_set(err, STATUS_INVALID,
                         "a row of a table must be a map from column to value, but it is %s",
                         value_kind_name(record));
    if (table->columns)
        TRY(fit_columns(table->columns, mem, &record, err));
    add_piece(row, table->sheet);
    size_t run = open_piece(row);
    for (size_t i = 0; i < record.len; i++)
        add_piece(row, map_key(record, i));
    close_piece(row, run);
    run = open_piece(row);
    for (size_t i = 0; i < record.len; i++) {
        size_t piece = open_piece(row);
        if (table->encode_cell(self, mem, map_item(record, i), row, err) != STATUS_OK)
            return error_prefix(err, "column \"%.*s\": ", TEXT_ARGS(map_key(record, i)));
        close_piece(row, piece);
    }
    close_piece(row, run);
    return STATUS_OK;
}

typedef struct assembly {
    const encoder *format;
    arena mem;
    byte_reader *rows;
    buf window; /* Of the spool. */
    text unread;
    text sheet, row_sheet; /* The one being assembled, and the latest row's. */
    dict places;           /* From a key to its column's index. */
    text *names;
    size_t width;
    buf last_keys; /* Most rows have the keys of the row before, and so its `order`. */
    size_t order[TABLE_COLUMNS_MAX], order_count;
    buf pending;
} assembly;

/* Sets `*found` to false at the end. */
static status read_any_row(assembly *a, text *keys, text *cells, bool *found, error *err)
{
    for (;;) {
        text rest = a->unread;
        *found =
            take_piece(&rest, &a->row_sheet) && take_piece(&rest, keys) && take_piece(&rest, cells);
        if (*found) {
            a->unread = rest;
            return STATUS_OK;
        }
        if (a->window.bytes && a->unread.len > 0)
            memmove(a->window.bytes, a->unread.ptr, a->unread.len);
        buf_truncate(&a->window, a->unread.len);
        char *room = buf_reserve(&a->window, PAGE_BYTES);
        size_t count = 0;
        if (room)
            TRY(bytes_read(a->rows, room, PAGE_BYTES, &count, err));
        a->window.len += count;
        a->unread = buf_text(&a->window);
        if (count == 0 && a->unread.len > 0)
            return error_set(err, STATUS_INVALID, MIXED_FORMATS);
        if (count == 0)
            return STATUS_OK;
    }
}

static status read_row(assembly *a, text *keys, text *cells, bool *found, error *err)
{
    do
        TRY(read_any_row(a, keys, cells, found, err));
    while (*found && a->sheet.len > 0 && !text_equal_nocase(a->row_sheet, a->sheet));
    if (*found && (a->sheet.len == 0) != (a->row_sheet.len == 0))
        return error_set(err, STATUS_INVALID, MIXED_FORMATS);
    return STATUS_OK;
}

static status place_column(assembly *a, text key, size_t *out, error *err)
{
    void **slot = dict_slot(&a->places, &a->mem, key);
    if (!*slot) {
        *slot = arena_copy(&a->mem, &a->width, sizeof a->width);
        arena_push(&a->mem, a->names, a->width, text_copy(&a->mem, key));
    }
    *out = *(size_t *)*slot;
    if (a->width > TABLE_COLUMNS_MAX)
        return error_set(err, STATUS_TOO_LARGE,
                         "its records have more than %d different keys; write JSON lines instead",
                         TABLE_COLUMNS_MAX);
    return STATUS_OK;
}

static status place_keys(assembly *a, text keys, error *err)
{
    if (text_equal(keys, buf_text(&a->last_keys)))
        return STATUS_OK;
    buf_truncate(&a->last_keys, 0);
    buf_add(&a->last_keys, keys);
    a->order_count = 0;
    for (text key; take_piece(&keys, &key);) {
        size_t place = 0;
        TRY(place_column(a, key, &place, err));
        if (a->order_count < TABLE_COLUMNS_MAX)
            a->order[a->order_count++] = place;
    }
    return STATUS_OK;
}

static status gather_columns(assembly *a, error *err)
{
    TRY(bytes_seek(a->rows, 0, err));
    for (bool found = true; found;) {
        text keys;
        text cells;
        TRY(read_row(a, &keys, &cells, &found, err));
        if (found)
            TRY(place_keys(a, keys, err));
    }
    /* A table with no rows still gets the header that was asked for. */
    const shape *given = a->width ? NULL : ((const table_writer *)a->format->state)->columns;
    size_t place = 0;
    for (size_t i = 0; given && i < given->count; i++)
        TRY(place_column(a, given->keys[i], &place, err));
    return bytes_seek(a->rows, 0, err);
}

static status add_header(assembly *a, text *cells, error *err)
{
    const table_writer *table = a->format->state;
    for (size_t i = 0; i < a->width; i++) {
        TRY(table->encode_cell(a->format, &a->mem, value_text(a->names[i]), &a->pending, err));
        cells[i] = text_copy(&a->mem, buf_text(&a->pending));
        buf_truncate(&a->pending, 0);
    }
    return table->add_row(a->format, cells, a->width, 1, &a->pending, err);
}

static status add_rows(assembly *a, byte_writer *out, error *err)
{
    const table_writer *table = a->format->state;
    TRY(gather_columns(a, err));
    text *cells = arena_array(&a->mem, text, a->width);
    bool has_header = table->has_header && a->width > 0;
    if (has_header)
        TRY(add_header(a, cells, err));
    for (uint64_t number = 1 + has_header;; number++) {
        text keys;
        text run;
        bool found = false;
        TRY(read_row(a, &keys, &run, &found, err));
        if (!found)
            return bytes_drain(out, &a->pending, 0, err);
        TRY(place_keys(a, keys, err));
        memset(cells, 0, a->width * sizeof *cells);
        for (size_t i = 0; i < a->order_count; i++)
            take_piece(&run, &cells[a->order[i]]);
        TRY(table->add_row(a->format, cells, a->width, number, &a->pending, err));
        TRY(bytes_drain(out, &a->pending, PAGE_BYTES, err));
    }
}

static assembly *assembly_make(const encoder *format, byte_reader *rows)
{
    assembly *a = heap_zeroed(sizeof *a);
    a->format = format;
    a->rows = rows;
    a->window = a->last_keys = a->pending = buf_make(LIMIT_DOCUMENT_BYTES);
    return a;
}

static void assembly_free(assembly *a)
{
    buf_free(&a->window);
    buf_free(&a->last_keys);
    buf_free(&a->pending);
    arena_free(&a->mem);
    free(a);
}

status encoder_assemble_sheet(const encoder *self, byte_reader *rows, text sheet, byte_writer *out,
                              error *err)
{
    assembly *a = assembly_make(self, rows);
    a->sheet = sheet;
    status outcome = add_rows(a, out, err);
    assembly_free(a);
    return outcome;
}

static status gather_sheets(assembly *a, arena *mem, text **out, size_t *count, error *err)
{
    for (;;) {
        text keys;
        text cells;
        bool found = false;
        TRY(read_any_row(a, &keys, &cells, &found, err));
        if (!found)
            return STATUS_OK;
        size_t at = 0;
        while (at < *count && !text_equal_nocase((*out)[at], a->row_sheet))
            at++;
        if (at == SHEETS_MAX)
            return error_set(err, STATUS_TOO_LARGE,
                             "it would have more than %d sheets; write several files", SHEETS_MAX);
        if (at == *count)
            arena_push(mem, *out, *count, text_copy(mem, a->row_sheet));
    }
}

status encoder_list_sheets(const encoder *self, byte_reader *rows, arena *mem, text **out,
                           size_t *count, error *err)
{
    *out = NULL;
    *count = 0;
    assembly *a = assembly_make(self, rows);
    status outcome = gather_sheets(a, mem, out, count, err);
    assembly_free(a);
    if (*count == 0)
        arena_push(mem, *out, *count, ((const table_writer *)self->state)->sheet);
    return outcome;
}

static status assemble_table(const encoder *self, byte_reader *rows, byte_writer *out, error *err)
{
    return encoder_assemble_sheet(self, rows, TEXT(""), out, err);
}

void encoder_open_table(encoder *self)
{
    table_writer *table = self->state;
    value given = map_get(self->options, "columns");
    value names = field_names(&given);
    text repeated;
    if (names.len > 0)
        table->columns = table_columns(self->mem, names.items, names.len, names.len, &repeated);
    value header = map_get(self->options, "header");
    table->has_header = header.kind != VALUE_BOOL || header.truth;
    self->encode = encode_record;
    self->assemble = assemble_table;
}
