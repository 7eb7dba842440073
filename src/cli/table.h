/* table.h: aligned columns for people.
 *
 *     table jobs = TABLE(mem, "Recipe", ">Tasks");
 *     TABLE_ROW(&jobs, job->recipe, show_count(mem, job->cost.tasks));
 *     table_print(&jobs, stdout);
 *
 * A heading that starts with ">" aligns its column to the right. If all headings are empty, none
 * are printed. Cells may hold any text; NULL is an empty one.
 */
#pragma once

#include "cli/output.h"

typedef struct table_cell {
    const char *shown;
    style look;
} table_cell;

typedef struct table_row {
    table_cell *cells;
    bool ruled; /* A line is drawn above it. */
} table_row;

typedef struct table {
    arena *mem;
    const char **headings;
    size_t column_count, indent;
    table_row *rows;
    size_t row_count;
} table;

#define TABLE_STRINGS(...)                                                                         \
    (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)
#define TABLE(mem, ...) table_make((mem), TABLE_STRINGS(__VA_ARGS__))
#define TABLE_ROW(rows, ...) table_add((rows), TABLE_STRINGS(__VA_ARGS__))

table table_make(arena *mem, const char *const *headings, size_t count);

/* Copies the cells. The row can be styled until the next is added. */
table_row *table_add(table *rows, const char *const *cells, size_t count);

/* Makes the last row a total: bold, under a line. */
void table_mark_total(table *rows);

void table_print(const table *rows, FILE *stream);
