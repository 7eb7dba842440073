/* dataset_columns.h: the columns of a CRM Analytics upload: their types, cells and metadata. */
#pragma once

#include "base/dict.h"
#include "value/value.h"

typedef enum sf_column_type {
    SF_COLUMN_BLANK, /* Nothing but nulls so far. */
    SF_COLUMN_TEXT,
    SF_COLUMN_NUMBER,
    SF_COLUMN_DATE,
    SF_COLUMN_DATETIME,
} sf_column_type;

typedef struct sf_column {
    text label; /* The key in the records. */
    sf_column_type type;
    bool is_declared;     /* Its cells are converted to the type, instead of deciding it. */
    size_t digits, scale; /* The most seen before and after the point. */
} sf_column;

typedef struct sf_columns {
    arena *mem;
    sf_column *items;
    size_t count;
    dict by_label;
    size_t key; /* The unique column's index, or TEXT_ABSENT. */
} sf_columns;

/* The keys of the first record, then any others that `declared` maps to a type. */
status sf_columns_make(arena *mem, value first, value declared, text key, sf_columns *out,
                       error *err);

void sf_columns_write_header(const sf_columns *columns, buf *out);

/* Appends a line of CSV and learns from its values. `*key` is the unique column's cell. */
status sf_columns_write_row(sf_columns *columns, arena *scratch, value record, buf *out, text *key,
                            error *err);

/* Describes all that has been written, as the External Data API wants it. */
value sf_columns_metadata(const sf_columns *columns, text dataset);
