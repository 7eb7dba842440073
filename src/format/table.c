/* table.c: the first row is the header unless the rows themselves clearly show otherwise, because
 * a wrong guess would pass over data. */
#include "format/table.h"

#include "value/map.h"

enum {
    PREAMBLE_ROWS_MAX = 30,
    UNIT_BYTES_MAX = 8,
    UNSPACED_TITLES_MAX = 4, /* With no blank row under them, more are likelier to be data. */
};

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

size_t table_find_header(const table_row *rows, size_t count)
{
    size_t header = 0;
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

static bool has_digit(text cell)
{
    for (size_t i = 0; i < cell.len; i++)
        if (cell.ptr[i] >= '0' && cell.ptr[i] <= '9')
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
