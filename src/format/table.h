/* table.h: finds the header among the first rows of a CSV file or a sheet, and names columns. */
#pragma once

#include "value/value.h"

enum {
    TABLE_COLUMNS_MAX = 16384, /* As many as a spreadsheet has. */
    TABLE_SAMPLE_ROWS = 60,
};

/* A row that is not blank. */
typedef struct table_row {
    uint64_t line;
    const value *cells;
    size_t count;
    bool after_gap; /* A blank row stands right above it. */
} table_row;

/* The index of the header: 0, unless titles or export details stand above it. */
size_t table_find_header(const table_row *rows, size_t count);

/* Doubts about the first of `rows` as the header: the second looks more like one, or the first
 * holds numbers, dates or addresses as the rows under it do. */
bool table_may_have_title(const table_row *rows, size_t count);
bool table_lacks_header(const table_row *rows, size_t count);

/* Whatever their case and the spaces around them. `header` has no empty cells at its end. */
bool table_repeats_header(const table_row *row, const table_row *header);

/* How many of the rows after the first have as many cells as it has. */
size_t table_fitting_rows(const table_row *rows, size_t count);

/* A row's width without the empty cells at its end. */
size_t table_used_width(const table_row *row);

/* Whether the row looks like the sum of those above it, or like the units of its columns. */
bool table_is_total(const table_row *row);
bool table_is_units(const table_row *row, const table_row *below);

/* Names `width` columns, copying into `mem`. Names are trimmed; a missing one becomes column_3 and
 * a repeat name_2. `*repeated` is set to a name that was repeated, if any. */
const shape *table_columns(arena *mem, const value *names, size_t name_count, size_t width,
                           text *repeated);
