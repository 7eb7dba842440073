/* xlsx_rows.c: streams a sheet, giving each cell the kind of value that its type and style say. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/xlsx.h"
#include "os/clock.h"

enum {
    LETTERS = 26,
    DAYS_1900_TO_1904 = 1462,
    MARCH_1900 = 61, /* Workbooks count a 29 February 1900, which never was. */
    YEAR_10000 = 2958466,
    DAY_MS = 86400000,
};

struct xlsx_rows {
    xml_input input;
    const xlsx_book *book;
    arena *mem;
    value cells[TABLE_COLUMNS_MAX];
    size_t width, next_column;
    uint64_t line, last_filled_line;
    const char *problem;

    /* Of the open cell. */
    char type[sizeof "inlineStr"];
    xlsx_style style;
    bool has_formula, in_value, in_phonetics;
    buf content;
};

text xlsx_column_name(size_t index, char room[XLSX_COLUMN_NAME_BYTES])
{
    size_t at = XLSX_COLUMN_NAME_BYTES;
    for (index++; index > 0 && at > 0; index = (index - 1) / LETTERS)
        room[--at] = (char)('A' + (index - 1) % LETTERS);
    return (text){room + at, XLSX_COLUMN_NAME_BYTES - at};
}

static status open_cell(xlsx_rows *in, const char **attributes, error *err)
{
    const char *place = xml_attribute(attributes, "r");
    size_t column = 0;
    for (; place && *place >= 'A' && *place <= 'Z' && column <= TABLE_COLUMNS_MAX; place++)
        column = column * LETTERS + (size_t)(*place - 'A' + 1);
    in->next_column = column ? column : in->next_column + 1;
    if (in->next_column > TABLE_COLUMNS_MAX)
        return error_set(err, STATUS_TOO_LARGE, "a row has more than %d cells", TABLE_COLUMNS_MAX);

    text type = text_clip(text_of(xml_attribute(attributes, "t")), sizeof in->type - 1);
    memcpy(in->type, type.ptr, type.len);
    in->type[type.len] = '\0';
    int64_t style = 0;
    text_to_int(text_of(xml_attribute(attributes, "s")), &style);
    in->style = (uint64_t)style < in->book->style_count ? in->book->styles[style] : (xlsx_style){0};
    in->has_formula = false;
    buf_truncate(&in->content, 0);
    return STATUS_OK;
}

static status open_element(xml_input *self, const char *full_name, const char **attributes,
                           error *err)
{
    xlsx_rows *in = (xlsx_rows *)self;
    text name = text_of(xml_local_name(full_name));
    if (text_is(name, "c"))
        return open_cell(in, attributes, err);
    in->in_value = !in->in_phonetics && (text_is(name, "v") || text_is(name, "t"));
    in->in_phonetics |= text_is(name, "rPh");
    in->has_formula |= text_is(name, "f");
    if (text_is(name, "row")) {
        int64_t stated = 0;
        text_to_int(text_of(xml_attribute(attributes, "r")), &stated);
        bool is_ahead = stated > (int64_t)in->line && stated <= UINT32_MAX;
        in->line = is_ahead ? (uint64_t)stated : in->line + 1;
        in->next_column = 0;
    }
    if (in->width == 0)
        xml_end_record(self);
    return STATUS_OK;
}

static void add_text(xml_input *self, text piece)
{
    xlsx_rows *in = (xlsx_rows *)self;
    if (in->in_value)
        buf_add(&in->content, piece);
}

static value time_of_serial(const xlsx_rows *in, double serial)
{
    if (!in->style.has_date) {
        int64_t seconds = llround(serial * (DAY_MS / 1000.0));
        return value_string(string_format(in->mem, "%02" PRId64 ":%02d:%02d", seconds / 3600,
                                          (int)(seconds / 60 % 60), (int)(seconds % 60)));
    }
    if (in->book->counts_from_1904)
        serial += DAYS_1900_TO_1904;
    else if (serial < MARCH_1900 - 1)
        serial += 1;
    int64_t ms = llround((serial - XLSX_DAYS_TO_1970) * DAY_MS);
    value time = value_time(ms * MILLISECOND_US, 0);
    time.flags = !in->style.has_time && ms % DAY_MS == 0 ? VALUE_DATE_ONLY : 0;
    return time;
}

static value read_number(const xlsx_rows *in, text digits)
{
    char *end = NULL;
    double number = strtod(digits.ptr, &end);
    if (end != digits.ptr + digits.len || !isfinite(number))
        return value_text(digits);
    if ((in->style.has_date || in->style.has_time) && number >= 0 && number < YEAR_10000)
        return time_of_serial(in, number);
    int64_t whole = 0;
    if (text_to_int(digits, &whole) && whole >= 0 && in->style.padded_digits)
        return value_string(string_format(in->mem, "%0*" PRId64, in->style.padded_digits, whole));
    if (text_to_int(digits, &whole))
        return value_int(in->mem, whole);
    /* Excel stores 1.1 as 1.1000000000000001, which is the same double. */
    const char *shorter = string_format(in->mem, "%.*g", DBL_DIG, number);
    if (strtod(shorter, NULL) == number)
        return value_number(text_of(shorter));
    return number_is_valid(digits) ? value_number(digits) : value_text(digits);
}

static status read_shared_text(const xlsx_rows *in, text number, value *out, error *err)
{
    int64_t index = 0;
    if (!text_to_int(number, &index) || (uint64_t)index >= in->book->text_count)
        return error_set(err, STATUS_INVALID,
                         "a cell names a text that the workbook lacks; save it again");
    const uint32_t *ends = (const uint32_t *)(const void *)in->book->text_ends.bytes;
    text shared = text_slice(buf_text(&in->book->texts), index ? ends[index - 1] : 0, ends[index]);
    *out = shared.len ? value_text(text_copy(in->mem, shared)) : VALUE_NIL;
    return STATUS_OK;
}

static status read_cell(xlsx_rows *in, value *out, error *err)
{
    text type = text_of(in->type);
    if (text_is(type, "s"))
        return read_shared_text(in, buf_text(&in->content), out, err);
    xlsx_unescape(&in->content, 0);
    text content = text_copy(in->mem, buf_text(&in->content));
    if (text_is(type, "b"))
        *out = value_bool(text_is(content, "1") || text_is(content, "true"));
    else
        *out = type.len == 0 || text_is(type, "n") ? read_number(in, content) : value_text(content);
    return STATUS_OK;
}

static status close_cell(xlsx_rows *in, error *err)
{
    value cell = VALUE_NIL;
    if (buf_failed(&in->content) || in->mem->held_bytes > LIMIT_DOCUMENT_BYTES)
        return error_set(err, STATUS_TOO_LARGE, "a row is larger than the limit of %zu MiB",
                         LIMIT_RECORD_BYTES / MIB);
    if (in->content.len > 0)
        TRY(read_cell(in, &cell, err));
    bool lacks_result = in->content.len == 0 && in->has_formula && strcmp(in->type, "str") != 0;
    if (lacks_result) {
        char room[XLSX_COLUMN_NAME_BYTES];
        text column = xlsx_column_name(in->next_column - 1, room);
        in->problem = string_format(in->mem,
                                    "the formula in column %.*s has no saved result; open the "
                                    "workbook in a spreadsheet program and save it",
                                    TEXT_ARGS(column));
    }
    if (cell.kind == VALUE_NULL && !lacks_result)
        return STATUS_OK;
    while (in->width < in->next_column)
        in->cells[in->width++] = VALUE_NIL;
    in->cells[in->next_column - 1] = cell;
    return STATUS_OK;
}

static status close_element(xml_input *self, const char *full_name, error *err)
{
    xlsx_rows *in = (xlsx_rows *)self;
    text name = text_of(xml_local_name(full_name));
    in->in_value = false;
    in->in_phonetics &= !text_is(name, "rPh");
    if (text_is(name, "c") && in->next_column > 0)
        return close_cell(in, err);
    if (!text_is(name, "row"))
        return STATUS_OK;
    if (in->problem || table_used_width(&(table_row){.cells = in->cells, .count = in->width}) > 0)
        xml_pause(self);
    else
        in->width = 0;
    return STATUS_OK;
}

status xlsx_rows_open(const xlsx_book *book, const xlsx_sheet *sheet, xlsx_rows **out, error *err)
{
    byte_reader *bytes = NULL;
    TRY(xlsx_open_part(book, sheet->part, &bytes, err));
    xlsx_rows *in = heap_zeroed(sizeof *in);
    in->input = (xml_input){
        .bytes = bytes, .open = open_element, .close = close_element, .add_text = add_text};
    in->book = book;
    in->content = buf_make(LIMIT_RECORD_BYTES);
    *out = in;
    return STATUS_OK;
}

status xlsx_rows_next(xlsx_rows *in, arena *mem, xlsx_row *out, error *err)
{
    in->mem = mem;
    in->width = 0;
    in->problem = NULL;
    TRY(xml_run(&in->input, err));
    *out = (xlsx_row){.cells = {.line = in->line,
                                .cells = arena_copy(mem, in->cells, in->width * sizeof(value)),
                                .count = in->width,
                                .after_gap = in->line > in->last_filled_line + 1},
                      .problem = in->problem};
    in->last_filled_line = in->line;
    return STATUS_OK;
}

void xlsx_rows_close(xlsx_rows *in)
{
    xml_free(&in->input);
    bytes_close(in->input.bytes);
    buf_free(&in->content);
    free(in);
}
