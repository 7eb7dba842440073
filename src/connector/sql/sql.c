/* sql.c: sql.query. */
#include "connector/sql/sql.h"

#include "connector/sql/work.h"
#include "os/file.h"
#include "value/map.h"

static bool wants_duckdb(value step)
{
    return text_is(map_text(step, "engine"), "duckdb");
}

static status compute(sql_work *work, value step, const char *path, error *err)
{
    bool has_parquet = work->parquet_path.len > 0;
    for (size_t i = 0; i < work->relation_count; i++)
        has_parquet = has_parquet || work->relations[i].is_parquet;
    if (has_parquet && !wants_duckdb(step))
        return error_set(err, STATUS_INVALID, "Parquet needs `engine: duckdb`");

    rows_writer result;
    int64_t rows_max = map_int(step, "max_rows", 0);
    status outcome = rows_create(path, rows_max > 0 ? (uint64_t)rows_max : 0, &result, err);
    if (outcome == STATUS_OK)
        outcome =
            (wants_duckdb(step) ? work_run_on_duckdb : work_run_on_sqlite)(work, &result, err);
    return rows_finish(&result, outcome, err);
}

static status reuse_or_compute(sql_work *work, value step, const char *path, error *err)
{
    context *ctx = work->ctx;
    const char *key = NULL;
    value definition =
        MAP_OF(ctx->mem, {"sql", map_get(step, "sql")}, {"params", work->params},
               {"types", map_get(step, "types")}, {"engine", map_get(step, "engine")},
               {"max_rows", map_get(step, "max_rows")});
    TRY(result_cache_key(work, definition, &key, err));
    if (!ctx->job->fresh && result_cache_fetch(ctx, key, path)) {
        buf names = buf_make(KIB);
        for (size_t i = 0; i < work->relation_count; i++)
            buf_format(&names, "%s%.*s", i ? ", " : " over ", TEXT_ARGS(work->relations[i].name));
        context_inform(ctx, string_format(ctx->mem, "reused the cached result of the query%s",
                                          buf_take(&names, ctx->mem).ptr));
        return STATUS_OK;
    }
    TRY(compute(work, step, path, err));
    error unkept;
    if (result_cache_keep(ctx, key, path, &unkept) != STATUS_OK)
        context_warn(ctx, "a query's result was not cached: %s", unkept.message);
    return STATUS_OK;
}

static status answer(sql_work *work, value step, value *out, error *err)
{
    context *ctx = work->ctx;
    const char *path = rows_new_path(ctx, "result");
    TRY(folder_make(ctx->job->folder, err));
    TRY(work_take_inputs(work, step, err));
    bool may_reuse = ctx->cache_us > 0 && work->parquet_path.len == 0;
    TRY((may_reuse ? reuse_or_compute : compute)(work, step, path, err));
    return rows_give(ctx, path, out, err);
}

static status run(context *ctx, batch *queries, error *err)
{
    if (!ctx->job)
        return error_set(err, STATUS_INVALID, "sql.query works only inside a recipe");
    batch_item *item = &queries->items[0];
    sql_work work = {.ctx = ctx,
                     .statement = map_text(item->inputs, "sql"),
                     .folder = rows_new_path(ctx, "query"),
                     .memory_mb = map_int(item->inputs, "memory_mb", 0),
                     .parquet_path = map_text(queries->target->inputs, "to_parquet")};
    duration_parse(map_get(item->inputs, "timeout"), &work.timeout_us);
    value result = VALUE_NIL;
    status outcome = answer(&work, item->inputs, &result, err);
    folder_remove(work.folder);
    TRY(outcome);
    item_done(item, result);
    return STATUS_OK;
}

static status open_query(context *ctx, target *t, error *err)
{
    if (map_text(t->inputs, "to_parquet").len)
        t->safety = SAFETY_IDEMPOTENT;
    return STATUS_OK;
}

static void preview(value batch_wide, value inputs, action_preview *out)
{
    out->calls_min = out->calls_max = 0; /* It runs on this machine. */
    out->writes = map_get(batch_wide, "to_parquet").kind != VALUE_NULL;
    out->whole_system = true;
    out->calls_min = out->calls_max = 0;
}

static const field_spec INPUTS[] = {
    {.name = "sql",
     .type = FIELD_TEXT,
     .required = true,
     .is_code = true,
     .help = "One SELECT, with :name where a value goes."},
    {.name = "files",
     .type = FIELD_MAP,
     .help = "Tables by name, each a path or the inputs of a file.read."},
    {.name = "inputs",
     .type = FIELD_MAP,
     .holds_streams = true,
     .help = "Tables by name, each a list, a stream or the result of another query."},
    {.name = "types",
     .type = FIELD_MAP,
     .help = "For each table, which columns to take as `number`, `boolean` or `text`."},
    {.name = "params", .type = FIELD_MAP, .help = "The value of each :name."},
    {.name = "engine",
     .type = FIELD_TEXT,
     .default_json = "\"sqlite\"",
     .choices = (const char *const[]){"sqlite", "duckdb", NULL},
     .help = "DuckDB is a separate program. It is faster on large data, and adds Parquet."},
    {.name = "to_parquet",
     .type = FIELD_TEXT,
     .batch_wide = true,
     .help = "With DuckDB, a path to which the result is also written."},
    {.name = "memory_mb",
     .type = FIELD_INTEGER,
     .help = "What DuckDB may hold before it spills to disk. By default, 80% of the machine's."},
    {.name = "max_rows",
     .type = FIELD_INTEGER,
     .default_json = "100000000",
     .help = "A larger result is an error."},
    {.name = "timeout",
     .type = FIELD_DURATION,
     .default_json = "\"1h\"",
     .help = "How long the statement may run."},
    {0},
};

static const action_spec QUERY = {
    .name = "query",
    .summary = "Gives the rows of a SELECT over files, streams and lists.",
    .batching = "None: one statement covers all the records of its inputs.",
    .example = "- id: totals\n"
               "  sql.query:\n"
               "    files: { sales: sales.csv }\n"
               "    types: { sales: { amount: number } }\n"
               "    sql: SELECT store, sum(amount) AS total FROM sales GROUP BY store\n",
    .inputs = INPUTS,
    .safety = SAFETY_READ,
    .open = open_query,
    .run = run,
    .preview = preview,
    .open_stream = rows_open_stream,
    .reads_files = true,
    .caches = true,
};

const connector_spec SQL_CONNECTOR = {
    .name = "sql",
    .summary = "Joins, groups and reshapes files, streams and lists with SQL.",
    .settings = (const field_spec[]){{0}},
    .actions = (const action_spec *const[]){&QUERY, NULL},
    .works_without_connection = true,
};
