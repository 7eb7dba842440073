/* relation.h: one input of a query, seen as a table. Both engines get their columns and cells
 * from here, which is why they agree on them. */
#pragma once

#include "base/dict.h"
#include "connector/context.h"

enum {
    RELATION_COLUMNS_MAX = 2000 /* As many as SQLite allows. */
};

typedef enum cell_kind {
    CELL_NULL, /* Nothing else has been seen. */
    CELL_TEXT, /* Times too, and columns of mixed kinds. */
    CELL_NUMBER,
    CELL_BOOLEAN,
    CELL_BYTES,
    CELL_JSON, /* Lists and maps. */
} cell_kind;

typedef struct relation_column {
    text key;  /* In the records. */
    text name; /* In SQL, where letter case does not tell names apart. */
    size_t index;
    cell_kind kind;
    bool is_declared, is_mixed;
    size_t whole_digits, places; /* The most that a number has before and after its point. */
    bool exceeds_double;         /* A number has more digits than a double keeps. */
} relation_column;

typedef struct relation {
    arena *mem;
    text name;
    value records; /* A list or a stream. */
    value types;   /* As the step declares them, by column. */
    relation_column **columns;
    size_t column_count;
    dict by_key, names;
    bool is_parquet; /* Only DuckDB can read it, and `records` only lists its files. */
    bool is_surveyed, has_scalars;
} relation;

/* What file.read knows of the relation's files, as connector/file/dataset.h lays it out; null if
 * the records are not a file's. */
value relation_files(const relation *r);

/* Takes columns from the header of a file or of another query's result, if there is one. */
status relation_add_header(relation *r, error *err);

/* Reads all the records, unless it has done so, to learn the columns and what they hold. */
status relation_survey(context *ctx, relation *r, error *err);

/* After a survey: gives each record as one cell for each column. A cell is null, or a number
 * without an exponent, a boolean or bytes if its column is, or else text. */
typedef status (*cells_visitor)(void *self, const value *cells, error *err);
status relation_each(context *ctx, relation *r, cells_visitor visit, void *self, error *err);

/* `name`, or name_1, name_2 and so on if `taken` has it in any letter case. Adds it to `taken`. */
text name_make_unique(arena *mem, dict *taken, text name);

/* Without an exponent, or zeros that end a fraction. False if it has too many digits. */
bool number_plain(arena *mem, text number, text *out);
