/* table.h: the CSV that Salesforce's bulk interfaces speak. Unlike a user's file it has one fixed
 * dialect, and its cells may hold any byte, NUL included. */
#pragma once

#include "value/value.h"

typedef struct sf_cells {
    text *items;
    size_t count;
} sf_cells;

/* Takes the next row off `rest`, which must not be empty. Cells may point into it. */
status sf_table_read_row(arena *mem, text *rest, sf_cells *out, error *err);

/* TEXT_ABSENT if the header has no such name, in any letter case. */
size_t sf_table_column(sf_cells header, text name);

/* Appends one cell, after a comma unless it is in column 0. */
void sf_table_add_cell(buf *out, size_t column, text cell);
