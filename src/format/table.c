/* table.c: the first row is the header unless the rows themselves clearly show otherwise, because
 * a wrong guess would pass over data. */
#include "format/table.h"

#include "value/map.h"

enum {
    PREAMBLE_ROWS_MAX = 30,
    UNIT_BYTES_MAX = 8,
    UNSPACED_TITLES_MAX = 4, /* With no blank row under them, more are likelier to be data. */
    YEAR_MIN = 1900,
    YEAR_MAX = 2100,
};

/* Years are set apart because they often head columns of numbers. */
typedef enum content {
    CONTENT_NONE,
    CONTENT_WORDS,
    CONTENT_NUMBER,
    CONTENT_YEAR,
    CONTENT_DATE,
    CONTENT_EMAIL,
    CONTENT_COUNT,
} content;

static bool is_empty(value cell)
{
    return cell.kind == VALUE_NULL ||
           (cell.kind == VALUE_TEXT && text_trim(value_as_text(cell)).len == 0);
}

static size_t filled_cells(const table_row *row)
{
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++)
        filled += !is_empty(row->cells[i]);
    return filled;
}

size_t table_used_width(const table_row *row)
{
    size_t width = row->count;
    while (width > 0 && is_empty(row->cells[width - 1]))
        width--;
    return width;
}

static bool is_name(value cell)
{
    text name = value_as_text(cell);
    bool has_letter = false;
    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] == '@' && i > 0 && name.ptr[i - 1] != ' ')
            return false;
        has_letter |= (uint8_t)name.ptr[i] >= 'A';
    }
    return cell.kind == VALUE_TEXT && has_letter;
}

/* Wide tables may have years or dates for most columns, but only a gap then vouches for them. */
static bool could_be_header(const table_row *row)
{
    size_t names = 0;
    for (size_t i = 0; i < row->count; i++)
        names += is_name(row->cells[i]);
    return names == filled_cells(row) || (row->after_gap && names > 0);
}

static bool is_remark(const table_row *row)
{
    text first = text_trim(value_as_text(row->cells[0]));
    return text_starts_with(first, TEXT("#")) || text_ends_with(first, TEXT(":"));
}

static bool stands_above(const table_row *row, const table_row *header, size_t header_index,
                         bool gap_between)
{
    size_t filled = filled_cells(row);
    size_t names = filled_cells(header);
    if (filled >= names)
        return false;
    if (is_remark(row) || (gap_between && (row->count != header->count || filled * 2 <= names)))
        return true;
    /* A spreadsheet pads titles and group names to the table's width. A header with one empty
     * corner, over row labels, is not such a row. */
    bool padded = row->count == header->count && filled * 2 <= names &&
                  (filled * 2 < names || !is_empty(row->cells[0]));
    return header_index <= UNSPACED_TITLES_MAX && (padded || (filled == 1 && row->count == 1));
}

size_t table_fitting_rows(const table_row *rows, size_t count)
{
    size_t fitting = 0;
    for (size_t i = 1; i < count; i++)
        fitting += rows[i].count == rows[0].count ||
                   (rows[i].count + 1 == rows[0].count && is_empty(rows[0].cells[rows[i].count])) ||
                   (rows[i].count == rows[0].count + 1 && is_empty(rows[i].cells[rows[0].count]));
    return fitting;
}

static bool heads_table(const table_row *rows, size_t count, size_t index)
{
    size_t below = count - index - 1;
    bool gap_between = false;
    for (size_t i = index; i > 0; i--) {
        gap_between |= rows[i].after_gap;
        if (!stands_above(&rows[i - 1], &rows[index], index, gap_between))
            return false;
    }
    if (below == 0 && !gap_between)
        return false;
    return could_be_header(&rows[index]) &&
           table_fitting_rows(rows + index, below + 1) * 2 >= below;
}

static bool has_digit(text cell)
{
    for (size_t i = 0; i < cell.len; i++)
        if (cell.ptr[i] >= '0' && cell.ptr[i] <= '9')
            return true;
    return false;
}

static content content_of_text(text cell)
{
    static const char *const MISSING[] = {"", "-", "na", "n/a", "#n/a", "null", "none", "unknown"};
    for (size_t i = 0; i < COUNT_OF(MISSING); i++)
        if (text_equal_nocase(cell, text_of(MISSING[i])))
            return CONTENT_NONE;
    bool is_figure = has_digit(cell) && cell.ptr[0] != 'T' && cell.ptr[0] != 'Z';
    bool has_parts = false;
    for (size_t i = 0; i < cell.len; i++) {
        if (cell.ptr[i] == '@' && i > 0 && cell.ptr[i - 1] != ' ')
            return CONTENT_EMAIL;
        is_figure &= strchr("0123456789 .,+-/:()$%TZ", cell.ptr[i]) != NULL;
        has_parts |= i > 0 && strchr("-/:", cell.ptr[i]) != NULL;
    }
    if (!is_figure)
        return CONTENT_WORDS;
    return has_parts ? CONTENT_DATE : CONTENT_NUMBER;
}

static content content_of(value cell)
{
    if (cell.kind == VALUE_NULL)
        return CONTENT_NONE;
    if (cell.kind == VALUE_TIME)
        return CONTENT_DATE;
    int64_t number = value_as_int(cell, 0);
    text spelt = text_trim(value_as_text(cell));
    if ((number != 0 || text_to_int(spelt, &number)) && number >= YEAR_MIN && number <= YEAR_MAX)
        return CONTENT_YEAR;
    return cell.kind == VALUE_TEXT ? content_of_text(spelt) : CONTENT_NUMBER;
}

/* What at least three quarters of a column's filled cells hold. */
static content column_content(const table_row *rows, size_t count, size_t column)
{
    size_t found[CONTENT_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        found[column < rows[i].count ? content_of(rows[i].cells[column]) : CONTENT_NONE]++;
    for (int kind = CONTENT_WORDS; kind < CONTENT_COUNT; kind++)
        if (found[kind] > 0 && found[kind] * 4 >= (count - found[CONTENT_NONE]) * 3)
            return (content)kind;
    return CONTENT_NONE;
}

/* Whether the first row has words above a column of numbers, dates or addresses. */
static bool names_data(const table_row *rows, size_t count)
{
    for (size_t i = 0; i < rows->count; i++)
        if (content_of(rows->cells[i]) == CONTENT_WORDS &&
            column_content(rows + 1, count - 1, i) > CONTENT_WORDS)
            return true;
    return false;
}

bool table_lacks_header(const table_row *rows, size_t count)
{
    bool like_data = false;
    for (size_t i = 0; i < rows->count && !like_data; i++) {
        content top = content_of(rows->cells[i]);
        like_data =
            top > CONTENT_WORDS && (count == 1 || top == column_content(rows + 1, count - 1, i));
    }
    return like_data && !names_data(rows, count);
}

bool table_repeats_header(const table_row *row, const table_row *header)
{
    if (row->count < header->count)
        return false;
    for (size_t i = 0; i < header->count; i++) {
        text cell = value_as_text(row->cells[i]);
        text name = value_as_text(header->cells[i]);
        /* Files joined end to end keep their byte order marks, which hide an opening quote. */
        if (i == 0 && text_starts_with(cell, TEXT("\xEF\xBB\xBF"))) {
            size_t quoted = cell.len > 4 && cell.ptr[3] == '"' && cell.ptr[cell.len - 1] == '"';
            cell = text_slice(cell, 3 + quoted, cell.len - quoted);
        }
        bool is_text = row->cells[i].kind == VALUE_TEXT || is_empty(row->cells[i]);
        if (is_text ? !text_equal_nocase(text_trim(cell), text_trim(name))
                    : !value_identical(row->cells[i], header->cells[i]))
            return false;
    }
    return table_used_width(row) == header->count;
}

/* Whether the second row is all words, is as wide as the first, and has rows under it. */
static bool has_second_header(const table_row *rows, size_t count)
{
    if (count < 3 || rows[1].count != rows[0].count)
        return false;
    size_t width = table_used_width(&rows[1]);
    for (size_t i = 0; i < width; i++)
        if (content_of(rows[1].cells[i]) != CONTENT_WORDS)
            return false;
    return width >= table_used_width(rows) &&
           !table_repeats_header(&rows[1], &(table_row){.cells = rows->cells, .count = width});
}

/* A title has a blank row under it, or a space after its comma, where the table has neither. */
static bool is_set_apart(const table_row *rows)
{
    return (rows[1].after_gap && !rows[2].after_gap) ||
           (rows->count > 1 && text_starts_with(value_as_text(rows[0].cells[1]), TEXT(" ")) &&
            !text_starts_with(value_as_text(rows[1].cells[1]), TEXT(" ")));
}

bool table_may_have_title(const table_row *rows, size_t count)
{
    return has_second_header(rows, count) &&
           (is_set_apart(rows) || names_data(rows + 1, count - 1));
}

/* "Report, March 2024" above two columns. Every sign must agree, since its width gives none. */
static bool has_wide_title(const table_row *rows, size_t count)
{
    return has_second_header(rows, count) && is_set_apart(rows) &&
           has_digit(value_as_text(rows->cells[rows->count - 1])) &&
           names_data(rows + 1, count - 1);
}

size_t table_find_header(const table_row *rows, size_t count)
{
    size_t header = has_wide_title(rows, count) ? 1 : 0;
    for (size_t i = 1; i < count && i <= PREAMBLE_ROWS_MAX; i++)
        if (heads_table(rows, count, i))
            header = i;
    return header;
}

bool table_is_total(const table_row *row)
{
    static const char *const WORDS[] = {"total", "totals", "total:", "grand total", "sum"};
    size_t first = 0;
    while (first < row->count && is_empty(row->cells[first]))
        first++;
    for (size_t i = 0; first < row->count && i < COUNT_OF(WORDS); i++)
        if (text_equal_nocase(text_trim(value_as_text(row->cells[first])), text_of(WORDS[i])))
            return true;
    return false;
}

bool table_is_units(const table_row *row, const table_row *below)
{
    for (size_t i = 0; i < row->count; i++) {
        text cell = text_trim(value_as_text(row->cells[i]));
        bool bracketed = (text_starts_with(cell, TEXT("(")) && text_ends_with(cell, TEXT(")"))) ||
                         (text_starts_with(cell, TEXT("[")) && text_ends_with(cell, TEXT("]")));
        bool over_number = i < below->count && !is_empty(below->cells[i]) &&
                           !is_name(below->cells[i]) && !has_digit(cell) &&
                           row->cells[i].kind == VALUE_TEXT && cell.len <= UNIT_BYTES_MAX;
        if (!bracketed && !over_number && !is_empty(row->cells[i]))
            return false;
    }
    return filled_cells(row) > 0;
}

/* No-break spaces and line breaks get into names unseen. */
static text tidy_name(arena *mem, value cell)
{
    text name = TEXT("");
    value_scalar_text(mem, cell, &name);
    char *tidy = arena_alloc(mem, name.len);
    size_t len = 0;
    for (size_t i = 0; i < name.len; i++) {
        text rest = text_slice(name, i, name.len);
        bool is_pair =
            text_starts_with(rest, TEXT("\xC2\xA0")) || text_starts_with(rest, TEXT("\r\n"));
        tidy[len++] = (char)(is_pair || name.ptr[i] == '\n' ? ' ' : name.ptr[i]);
        i += is_pair;
    }
    return text_trim((text){tidy, len});
}

const shape *table_columns(arena *mem, const value *names, size_t name_count, size_t width,
                           text *repeated)
{
    text *keys = arena_array(mem, text, width);
    text *loose_keys = arena_array(mem, text, width);
    arena scratch = {0};
    dict uses = {0};
    dict loose = {0};
    for (size_t i = 0; i < width; i++) {
        text name = i < name_count ? tidy_name(mem, names[i]) : TEXT("");
        if (name.len == 0)
            name = text_of(string_format(mem, "column_%zu", i + 1));
        keys[i] = name;
        for (size_t *count = dict_get(&uses, name); count && dict_get(&uses, keys[i]);) {
            *repeated = name;
            keys[i] = text_of(string_format(mem, "%.*s_%zu", TEXT_ARGS(name), ++*count + 1));
        }
        size_t *repeats = arena_new(&scratch, size_t);
        *dict_slot(&uses, &scratch, keys[i]) = repeats;
        loose_keys[i] = key_loosen(mem, keys[i]);
        *dict_slot(&loose, &scratch, loose_keys[i]) = repeats;
    }
    arena_free(&scratch);
    shape *columns = arena_new(mem, shape);
    *columns = (shape){.keys = keys, .count = (uint32_t)width, .loose_keys = loose_keys};
    columns->loose_keys_differ = loose.count == width;
    return columns;
}
