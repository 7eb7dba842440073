/* duckdb.h: the parts of the DuckDB engine. The program runs in the step's own folder, where each
 * input is a link or a copy, and is allowed no file but those. */
#pragma once

#include "connector/sql/work.h"

/* How far DuckDB is trusted to read text files as Galley would. Each is tried if the one before
 * it meets something odd, so the rows and the messages are always those of file.read. */
typedef enum duckdb_reading {
    READING_QUICK,   /* Directly, giving up at a row that may be blank. */
    READING_CAREFUL, /* Directly, looking at every cell to leave out the blank rows. */
    READING_COPIES,  /* Only what Galley has read and written out again. */
} duckdb_reading;

#define DUCKDB_BLANK_ROW "galley: blank row"

typedef struct duckdb_script {
    sql_work *work;
    duckdb_reading reading;
    buf views;
    size_t file_count;   /* They are named input-0, input-1 and so on. */
    bool reads_directly; /* A text file. */
    bool has_refused;    /* The program ran, and ended with an error. */
} duckdb_script;

status duckdb_add_view(duckdb_script *script, relation *r, error *err);

/* An expression for any text, which no content can break out of. */
void duckdb_add_text(buf *out, arena *mem, text content);

/* The statement that writes the view `galley_result`, and the reading of what it wrote. */
extern const char DUCKDB_WRITE_RESULT[];
status duckdb_read_result(sql_work *work, rows_writer *result, error *err);
