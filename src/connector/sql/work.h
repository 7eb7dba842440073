/* work.h: one query, and the parts that answer it. Private to this folder. */
#pragma once

#include "connector/sql/relation.h"
#include "connector/sql/rows.h"

typedef struct sql_work {
    context *ctx;
    text statement;
    value params;
    relation *relations;
    size_t relation_count;
    const char *folder; /* For files that last only as long as the step. */
    int64_t timeout_us;
    int64_t memory_mb; /* 0 leaves it to DuckDB. */
    text parquet_path; /* If not empty, the result is written there too. */
} sql_work;

/* Fills `params` and `relations` from the inputs of the step. */
status work_take_inputs(sql_work *work, value step, error *err);

status work_run_on_sqlite(sql_work *work, rows_writer *result, error *err);
status work_run_on_duckdb(sql_work *work, rows_writer *result, error *err);

#define WORK_TIMEOUT_MESSAGE "the query ran out of time; check its joins, or raise `timeout`"

/* The statement as each engine must get it for both to mean the same. */
status statement_for_sqlite(const sql_work *work, text *out, error *err);
status statement_for_duckdb(const sql_work *work, text *out, error *err);

void statement_add_name(buf *out, text name); /* Quoted. */

/* A floating-point result to the 15 digits that are sure, so that 0.1 + 0.2 gives 0.3. */
value work_rounded_real(arena *mem, double real);

/* Names the result after all that it depends on. `definition` is the step without its records. */
status result_cache_key(sql_work *work, value definition, const char **out, error *err);

/* Puts the kept result at `path`, if there is one that is young enough. */
bool result_cache_fetch(context *ctx, const char *key, const char *path);
status result_cache_keep(context *ctx, const char *key, const char *path, error *err);
