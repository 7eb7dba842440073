/* xlsx.c: one sheet of a workbook as records, and records as the sheets of a workbook. */
#include "format/xlsx.h"

#include <inttypes.h>
#include <stdlib.h>

#include "connector/file/formats.h"
#include "value/map.h"

typedef struct sheet_reader {
    arena mem;
    xlsx_book book;
    xlsx_rows *rows;
    size_t indent; /* Empty columns to the left of the table. */
    xlsx_row sample[TABLE_SAMPLE_ROWS];
    size_t sample_count, sample_next;
    uint64_t total_line; /* Of the latest row, if it looks like a total. */
} sheet_reader;

static const char *sheet_names(arena *mem, const xlsx_book *book)
{
    buf names = buf_make(KIB);
    for (size_t i = 0; i < book->sheet_count; i++)
        buf_format(&names, "%s\"%s\"", i ? ", " : "", book->sheets[i].name);
    return buf_take(&names, mem).ptr;
}

static status choose_sheet(decoder *self, const xlsx_book *book, const xlsx_sheet **out, error *err)
{
    value given = map_get(self->options, "sheet");
    text name = text_trim(value_as_text(given));
    size_t visible = 0;
    *out = NULL;
    for (size_t i = 0; i < book->sheet_count; i++) {
        const xlsx_sheet *sheet = &book->sheets[i];
        visible += !sheet->hidden;
        if (!*out &&
            (name.len ? text_equal_nocase(text_trim(text_of(sheet->name)), name) : !sheet->hidden))
            *out = sheet;
    }
    int64_t number = value_as_int(given, 0);
    if (!*out && number >= 1 && (uint64_t)number <= book->sheet_count)
        *out = &book->sheets[number - 1];
    if (!*out)
        return error_set(err, STATUS_INVALID, "it has no sheet \"%.*s\"; set `sheet` to one of %s",
                         TEXT_ARGS(name), sheet_names(self->mem, book));
    if (name.len == 0 && visible > 1)
        decoder_note(self, "%s: read only the first of the sheets %s; set `sheet` to choose",
                     self->name, sheet_names(self->mem, book));
    return STATUS_OK;
}

/* A sheet stores no empty cells, so rows are made as wide as the widest, as its CSV would be. */
static status plan_columns(decoder *self, sheet_reader *r, error *err)
{
    size_t width = 0;
    r->indent = r->sample_count ? TABLE_COLUMNS_MAX : 0;
    for (size_t i = 0; i < r->sample_count; i++) {
        const table_row *row = &r->sample[i].cells;
        size_t first = 0;
        while (first + 1 < row->count && row->cells[first].kind == VALUE_NULL)
            first++;
        r->indent = first < r->indent ? first : r->indent;
        width = row->count > width ? row->count : width;
    }
    table_row padded[TABLE_SAMPLE_ROWS];
    for (size_t i = 0; i < r->sample_count; i++) {
        padded[i] = r->sample[i].cells;
        value *cells = arena_array(&r->mem, value, width);
        memcpy(cells, padded[i].cells, padded[i].count * sizeof(value));
        padded[i].cells = cells + r->indent;
        padded[i].count = width - r->indent;
    }
    table_plan plan;
    TRY(decoder_plan_table(self, padded, r->sample_count, &plan, err));
    r->sample_next = plan.header_rows;
    return STATUS_OK;
}

static status next_row(sheet_reader *r, arena *mem, xlsx_row *out, error *err)
{
    if (r->sample_next == r->sample_count)
        return xlsx_rows_next(r->rows, mem, out, err);
    *out = r->sample[r->sample_next++];
    out->cells.cells = value_copy(mem, value_list(out->cells.cells, out->cells.count)).items;
    out->problem = out->problem ? text_string(mem, text_of(out->problem)) : NULL;
    return STATUS_OK;
}

/* Gives about how many bytes the record takes. */
static size_t add_record(const decoder *self, arena *mem, const xlsx_row *row, source_page *page)
{
    const sheet_reader *r = self->state;
    value *items = NULL;
    source_item item = {.position = row->cells.line, .value = map_make(mem, self->columns, &items)};
    memset(items, 0, self->columns->count * sizeof(value));
    size_t size_bytes = (row->cells.count + self->columns->count) * sizeof(value);
    const char *problem = row->problem;
    for (size_t i = 0; i < row->cells.count; i++) {
        value cell = row->cells.cells[i];
        size_bytes += value_as_text(cell).len;
        if (i >= r->indent && i - r->indent < self->columns->count)
            items[i - r->indent] = cell;
        else if (table_used_width(&(table_row){.cells = &cell, .count = 1}) > 0)
            problem =
                "it has a cell outside the table; name that column in the header, or clear it";
    }
    table_row record = {.cells = items, .count = self->columns->count};
    if (!problem && self->header.count > 0 && table_repeats_header(&record, &self->header)) {
        if (self->header.count > 1)
            return size_bytes;
        problem = LONE_HEADER_ADVICE;
    }
    if (problem) {
        item.value = value_list(row->cells.cells, row->cells.count);
        item.problem =
            string_format(mem, "%s, row %" PRIu64 ": %s", self->name, item.position, problem);
    }
    arena_push(mem, page->items, page->count, item);
    return size_bytes;
}

static status next_records(decoder *self, arena *mem, source_page *page, error *err)
{
    sheet_reader *r = self->state;
    for (size_t size_bytes = 0; size_bytes < PAGE_BYTES && !page->last;) {
        xlsx_row row;
        TRY(next_row(r, mem, &row, err));
        page->last = row.cells.count == 0;
        if (page->last)
            break;
        size_bytes += add_record(self, mem, &row, page);
        self->position = row.cells.line + 1;
        r->total_line = table_is_total(&row.cells) ? row.cells.line : 0;
    }
    if (page->last && r->total_line)
        decoder_note_total(self, r->total_line);
    return STATUS_OK;
}

static void release(decoder *self)
{
    sheet_reader *r = self->state;
    if (r->rows)
        xlsx_rows_close(r->rows);
    xlsx_free(&r->book);
    arena_free(&r->mem);
    free(r);
}

/* A workbook's parts are read out of order, so one that comes out of an archive is held whole. */
static status make_seekable(decoder *self, arena *mem, error *err)
{
    text start;
    TRY(decoder_peek(self, 2, &start, err));
    if (text_is(start, "\xD0\xCF"))
        return error_set(err, STATUS_INVALID, OLD_WORKBOOK_ADVICE);
    if (!text_is(start, "PK"))
        return error_set(err, STATUS_INVALID,
                         "it is not an xlsx workbook, whatever its name; if it is text, set "
                         "`format: csv`");
    if (self->bytes->seek)
        return STATUS_OK;
    text whole;
    TRY(decoder_take_all(self, mem, &whole, err));
    bytes_close(self->bytes);
    self->bytes = bytes_from_text(whole);
    return STATUS_OK;
}

status decoder_open_xlsx(decoder *self, error *err)
{
    sheet_reader *r = heap_zeroed(sizeof *r);
    self->state = r;
    self->release = release;
    self->next = next_records;
    self->position = 1;
    const xlsx_sheet *sheet = NULL;
    TRY(make_seekable(self, &r->mem, err));
    TRY(xlsx_open(self->bytes, expansion_choose(self->options), &r->book, err));
    TRY(choose_sheet(self, &r->book, &sheet, err));
    TRY(xlsx_rows_open(&r->book, sheet, &r->rows, err));
    uint64_t header_line = (uint64_t)map_int(self->options, "header_line", 0);
    while (r->sample_count < TABLE_SAMPLE_ROWS) {
        xlsx_row *row = &r->sample[r->sample_count];
        TRY(xlsx_rows_next(r->rows, &r->mem, row, err));
        if (row->cells.count == 0)
            break;
        r->sample_count += row->cells.line >= header_line;
    }
    return plan_columns(self, r, err);
}

static status encode_cell(const encoder *self, arena *mem, value cell, buf *out, error *err)
{
    return xlsx_encode_cell(out, mem, cell, err);
}

static status add_row(const encoder *self, const text *cells, size_t count, uint64_t number,
                      buf *out, error *err)
{
    return xlsx_write_row(out, cells, count, number, err);
}

static status write_sheets(const encoder *self, arena *mem, byte_reader *rows, byte_writer *zip,
                           error *err)
{
    text *names = NULL;
    size_t count = 0;
    TRY(encoder_list_sheets(self, rows, mem, &names, &count, err));
    TRY(xlsx_write_frame(zip, names, count, err));
    for (size_t i = 0; i < count; i++) {
        TRY(xlsx_begin_sheet(zip, i, err));
        TRY(encoder_assemble_sheet(self, rows, names[i], zip, err));
        TRY(zip->write(zip, XLSX_SHEET_END, err));
    }
    return STATUS_OK;
}

/* Lets a layer be finished without finishing the writer under it. */
typedef struct lent_writer {
    byte_writer base;
    byte_writer *borrowed;
} lent_writer;

static status pass_on(byte_writer *self, text bytes, error *err)
{
    byte_writer *borrowed = ((lent_writer *)self)->borrowed;
    return borrowed->write(borrowed, bytes, err);
}

static status assemble(const encoder *self, byte_reader *rows, byte_writer *out, error *err)
{
    lent_writer *lent = heap_zeroed(sizeof *lent);
    *lent = (lent_writer){.base.write = pass_on, .borrowed = out};
    byte_writer *zip = &lent->base;
    arena mem = {0};
    status outcome = bytes_zip(&zip, false, err);
    if (outcome == STATUS_OK)
        outcome = write_sheets(self, &mem, rows, zip, err);
    arena_free(&mem);
    return bytes_finish(zip, outcome, err);
}

status encoder_open_xlsx(encoder *self, error *err)
{
    table_writer *table = arena_new(self->mem, table_writer);
    text sheet = map_text(self->options, "sheet");
    *table = (table_writer){.sheet = sheet.len ? sheet : TEXT("Sheet1"),
                            .encode_cell = encode_cell,
                            .add_row = add_row};
    self->state = table;
    encoder_open_table(self);
    self->assemble = assemble;
    return xlsx_check_sheet_name(table->sheet, err);
}
