/* query.h: db.query, which runs the user's own SQL, and db.rows, which follows a table. */
#pragma once

#include "connector/db/dialect.h"

status db_query_open(context *ctx, target *t, error *err);
void db_query_footprint(const target *t, value inputs, footprint *touches);
void db_query_preview(value batch_wide, value inputs, action_preview *out);
status db_query_run(context *ctx, batch *given, error *err);

status db_rows_open(context *ctx, target *t, error *err);
void db_rows_footprint(const target *t, value inputs, footprint *touches);
status db_rows_run(context *ctx, batch *given, error *err);
status db_rows_open_stream(context *ctx, value state, value cursor, source **out, error *err);

/* A statement as the user wrote it, made ready for one dialect. */
typedef struct db_script {
    text sql;
    value names; /* For each parameter in turn, its name; empty if they go by position. */
    bool only_reads;
    bool keeps_schema; /* It only reads or changes rows. */
} db_script;

db_script script_read(const db_dialect *dialect, arena *mem, text sql);

/* Gathers a result: in memory while it is small, and then in a file of the job's. */
typedef struct db_result {
    sql_rows base;
    context *ctx;
    size_t start_bytes;
    value *rows;
    size_t count;
    const shape *columns;
    const char *path; /* Once it has spilled. */
    int fd;
    buf page;
    size_t page_rows;
    arena row_mem;
} db_result;

void result_begin(db_result *result, context *ctx);
status result_finish(db_result *result, value *out, error *err); /* A list or a stream. */
void result_free(db_result *result);
status result_open_stream(context *ctx, value state, value cursor, source **out, error *err);
