/* test.c: `galley connection test` for a database. */
#include <inttypes.h>

#include "connector/db/dialect.h"

static status count_tables(context *ctx, bool may_create, size_t *count, error *err)
{
    sql_session *session = NULL;
    value tables = VALUE_NIL;
    TRY(db_borrow(ctx, may_create, &session, err));
    status listed =
        sql_list(session, ctx->mem, SQL_PLAIN(db_dialect_of(ctx)->tables_sql), &tables, err);
    db_give_back(ctx, session);
    *count = list_count(tables);
    return listed;
}

static bool try_action(context *ctx, test_report *report, const char *name, value inputs)
{
    error err;
    value output = VALUE_NIL;
    const action_spec *action = connector_action(ctx->connection->connector, text_of(name));
    bool worked = action_run_once(ctx, action, inputs, &output, &err) == STATUS_OK;
    const char *problem = worked ? NULL : err.message;
    if (worked && output.kind == VALUE_NULL)
        problem = "it did not find the row that had been written";
    report->add(report, string_format(ctx->mem, "db.%s", name), problem);
    return !problem;
}

static void try_all(context *ctx, test_report *report)
{
    arena *mem = ctx->mem;
    const char *table = string_format(mem, "galley_test_%" PRId64, clock_now_us());
    value record = MAP_OF(mem, {"id", value_int(mem, 1)}, {"note", value_string("test")});
    value inputs = MAP_OF(mem, {"table", value_string(table)}, {"key", value_string("id")},
                          {"create", value_bool(true)}, {"record", record});
    if (try_action(ctx, report, "insert", inputs)) {
        static const char *const ACTIONS[] = {"upsert", "update", "lookup", "delete"};
        for (size_t i = 0; i < COUNT_OF(ACTIONS); i++)
            try_action(ctx, report, ACTIONS[i], inputs);
    }
    const char *drop = string_format(mem, "DROP TABLE IF EXISTS %s", table);
    try_action(ctx, report, "query", MAP_OF(mem, {"sql", value_string(drop)}));
}

status db_test(context *ctx, test_report *report, error *err)
{
    size_t count = 0;
    status opened = count_tables(ctx, report->deep, &count, err);
    if (opened == STATUS_NOT_FOUND) {
        report->add(report, "no file yet; the first write with `create: true` makes it", NULL);
        return STATUS_OK;
    }
    TRY(opened);
    report->add(report, string_format(ctx->mem, "open the database (tables: %zu)", count), NULL);
    if (report->deep)
        try_all(ctx, report);
    return STATUS_OK;
}
