/* csv.h: rows of separated cells. A quote is special only at the start of a cell, and a line ends
 * with LF, CRLF or CR. What the rows mean (titles, headers) is table.h's matter. */
#pragma once

#include "value/value.h"

/* Classifies 64 bytes at a time. Private to csv.c. */
typedef struct csv_scanner {
    const char *start, *end, *block;
    char separator;
    uint64_t separators, row_ends; /* Outside quotes. */
    uint64_t line_ends;
    uint64_t inside, may_open, after_quote, after_cr; /* Carried from the block before. */
} csv_scanner;

typedef struct csv_reader {
    csv_scanner scan;
    arena *mem;
    const char *at;
    uint64_t stops;
    uint64_t lines; /* Before the current block. */
    bool trims;     /* Drops the spaces around unquoted cells. */
} csv_reader;

typedef struct csv_row {
    text raw; /* Without its line end. */
    uint64_t line;
    size_t count; /* Of all its cells, also those that there was no room for. */
    bool blank;   /* Nothing but separators and spaces. */
    const char *problem;
} csv_row;

/* `rows` starts at the start of a row, on line `first_line`. It is not checked to be UTF-8. */
csv_reader csv_reader_make(arena *mem, text rows, char separator, uint64_t first_line);

/* False at the end. Cells are texts that point into the rows or, if they held quotes, `mem`. */
bool csv_read_row(csv_reader *in, value *cells, size_t room, csv_row *row);

/* The length of the whole rows that `rows` starts with, and how many lines they take. */
size_t csv_whole_rows(text rows, char separator, uint64_t *lines);

/* In quotes if it needs them. */
void csv_write_cell(buf *out, text cell, char separator);

/* Whether a spreadsheet would run this text. Signed numbers and phone numbers are let through. */
bool csv_looks_like_formula(text cell);
