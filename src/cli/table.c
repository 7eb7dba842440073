/* table.c: measures columns and prints them. */
#include "cli/table.h"

#include <assert.h>

#include "base/limits.h"

enum {
    GAP_COLUMNS = 2,
    /* One long cell should not push every row's other columns out of sight. The last is whole. */
    CELL_COLUMNS_MAX = 80,
};

table table_make(arena *mem, const char *const *headings, size_t count)
{
    return (table){.mem = mem,
                   .headings = arena_copy(mem, headings, count * sizeof *headings),
                   .column_count = count};
}

table_row *table_add(table *rows, const char *const *cells, size_t count)
{
    assert(count <= rows->column_count);
    table_row row = {.cells = arena_array(rows->mem, table_cell, rows->column_count)};
    for (size_t i = 0; i < rows->column_count; i++)
        row.cells[i].shown = show_line(rows->mem, text_of(i < count ? cells[i] : NULL),
                                       i + 1 < rows->column_count ? CELL_COLUMNS_MAX : SIZE_MAX);
    arena_push(rows->mem, rows->rows, rows->row_count, row);
    return &rows->rows[rows->row_count - 1];
}

void table_mark_total(table *rows)
{
    table_row *last = &rows->rows[rows->row_count - 1];
    last->ruled = true;
    for (size_t i = 0; i < rows->column_count; i++)
        last->cells[i].look = STYLE_BOLD;
}

static bool aligns_right(const table *rows, size_t column)
{
    return rows->headings[column][0] == '>';
}

static void widen(const table *rows, const table_cell *cells, size_t *widths)
{
    for (size_t i = 0; i < rows->column_count; i++) {
        size_t columns = shown_columns(cells[i].shown);
        if (columns > widths[i])
            widths[i] = columns;
    }
}

/* Spaces are owed until something follows them, so that no line ends in any. */
static void print_cells(const table *rows, const table_cell *cells, const size_t *widths,
                        FILE *stream)
{
    size_t owed = rows->indent;
    for (size_t i = 0; i < rows->column_count; i++) {
        size_t slack = widths[i] - shown_columns(cells[i].shown);
        size_t before = aligns_right(rows, i) ? slack : 0;
        owed += before;
        if (cells[i].shown[0]) {
            print(stream, "%*s", (int)owed, "");
            print_styled(stream, cells[i].look, "%s", cells[i].shown);
            owed = 0;
        }
        owed += slack - before + (widths[i] ? GAP_COLUMNS : 0);
    }
    print(stream, "\n");
}

static void print_rule(const table *rows, const size_t *widths, FILE *stream)
{
    buf rule = buf_make(LIMIT_RECORD_BYTES);
    for (size_t i = 0; i < rows->column_count; i++)
        for (size_t n = widths[i] + (rule.len && widths[i] ? GAP_COLUMNS : 0); n > 0; n--)
            buf_add_string(&rule, "─");
    print_styled(stream, STYLE_DIM, "%*s%.*s\n", (int)rows->indent, "", TEXT_ARGS(buf_text(&rule)));
    buf_free(&rule);
}

void table_print(const table *rows, FILE *stream)
{
    size_t *widths = arena_array(rows->mem, size_t, rows->column_count);
    table_cell *headings = arena_array(rows->mem, table_cell, rows->column_count);
    bool has_headings = false;
    for (size_t i = 0; i < rows->column_count; i++) {
        headings[i] = (table_cell){rows->headings[i] + aligns_right(rows, i), STYLE_BOLD};
        has_headings |= headings[i].shown[0] != '\0';
    }
    widen(rows, headings, widths);
    for (size_t i = 0; i < rows->row_count; i++)
        widen(rows, rows->rows[i].cells, widths);

    if (has_headings) {
        print_cells(rows, headings, widths, stream);
        print_rule(rows, widths, stream);
    }
    for (size_t i = 0; i < rows->row_count; i++) {
        if (rows->rows[i].ruled)
            print_rule(rows, widths, stream);
        print_cells(rows, rows->rows[i].cells, widths, stream);
    }
}
