/* columns.h: gives the records of many files the same columns, and adds where each came from. */
#pragma once

#include "base/dict.h"
#include "connector/source.h"

/* The columns of all files so far, in the order first seen. Start with `{.mem = mem}`. */
typedef struct column_union {
    arena *mem;
    value *names;
    size_t count;
    dict exact, loose;
} column_union;

/* Where each of a file's columns stands in the union, which gains those it lacked. */
size_t *column_union_add(column_union *all, arena *mem, const shape *file_columns);

/* How one file's records are changed. */
typedef struct reshaping {
    const shape *columns; /* The union and then the added ones; NULL if the file is no table. */
    const size_t *places;
    value added;    /* A map: the path's parameters and, if asked for, `_file` and `_line`. */
    bool adds_line; /* The last of `added` is the record's own position. */
    bool is_needed;
} reshaping;

/* The map for `added`. */
value columns_added(arena *mem, value parameters, const char *origin);

void columns_reshape(const reshaping *how, arena *mem, source_item *item);
