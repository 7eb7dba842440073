/* query.c: runs one statement of the user's for one record. */
#include "connector/db/query.h"

status db_query_open(context *ctx, target *t, error *err)
{
    const db_dialect *dialect = db_dialect_of(ctx);
    db_script *script = arena_new(ctx->mem, db_script);
    *script = script_read(dialect, ctx->mem, map_text(t->inputs, "sql"));
    script->only_reads &= !value_is_true(map_get(t->inputs, "writes"));
    t->state = script;
    if (script->only_reads)
        t->safety = SAFETY_READ;
    else if (value_is_true(map_get(t->inputs, "idempotent")))
        t->safety = SAFETY_IDEMPOTENT;
    return dialect->address(ctx, ctx->mem, &t->address, err);
}

void db_query_footprint(const target *t, value inputs, footprint *touches)
{
    touches->add(touches, (touch){.writes = t->safety != SAFETY_READ});
}

void db_query_preview(value batch_wide, value inputs, action_preview *out)
{
    db_script script = script_read(&(db_dialect){0}, out->mem, map_text(batch_wide, "sql"));
    out->writes = !script.only_reads || value_is_true(map_get(batch_wide, "writes"));
    out->whole_system = true;
}

static status order_params(const db_script *script, arena *mem, value given, value *out, error *err)
{
    if (script->names.len == 0) {
        if (given.kind == VALUE_MAP && given.len)
            return error_set(err, STATUS_INVALID,
                             "`params` is a map, but the SQL has no :name parameters");
        bool is_single =
            given.kind != VALUE_LIST && given.kind != VALUE_NULL && given.kind != VALUE_MAP;
        *out = is_single ? value_list(arena_copy(mem, &given, sizeof given), 1) : given;
        return STATUS_OK;
    }
    value *params = arena_array(mem, value, script->names.len);
    for (size_t i = 0; i < script->names.len; i++) {
        text name = value_as_text(script->names.items[i]);
        const value *param = map_find(given, name);
        if (!param)
            return error_set(err, STATUS_INVALID,
                             "the SQL uses :%.*s, so `params` must be a map that has it",
                             TEXT_ARGS(name));
        params[i] = *param;
    }
    *out = value_list(params, script->names.len);
    return STATUS_OK;
}

/* The server holds a statement that passes for a read to that, whatever functions it calls. */
static status run_read(context *ctx, sql_session *session, sql_statement statement, sql_rows *rows,
                       error *err)
{
    TRY(sql_do(session, db_dialect_of(ctx)->begin_read, err));
    status outcome = sql_run(session, statement, rows, err);
    if (outcome != STATUS_OK && text_is(text_of(err->code), "read_only"))
        return error_set(err, STATUS_INVALID, "%s; if it is meant to write, add `writes: true`",
                         err->message);
    return outcome;
}

static status run_write(context *ctx, sql_session *session, sql_statement statement, sql_rows *rows,
                        error *err)
{
    status outcome = sql_run(session, statement, rows, err);
    if (outcome != STATUS_OK && session->broken)
        return error_set(err, STATUS_IN_DOUBT, "the database did not answer: %s", err->message);
    if (outcome == STATUS_OK && session->driver->in_transaction(session))
        return error_set(err, STATUS_INVALID,
                         "a transaction cannot span steps; each statement commits by itself");
    return outcome;
}

static status run_item(context *ctx, const db_script *script, batch_item *item, error *err)
{
    sql_statement statement = {.sql = script->sql};
    TRY(order_params(script, ctx->mem, map_get(item->inputs, "params"), &statement.params, err));
    sql_session *session = NULL;
    TRY(db_borrow(ctx, !script->only_reads, &session, err));
    ctx->calls++;
    db_result result;
    result_begin(&result, ctx);
    status outcome =
        (script->only_reads ? run_read : run_write)(ctx, session, statement, &result.base, err);
    if (!script->keeps_schema)
        db_schema_changed(ctx);
    db_give_back(ctx, session);
    value rows = VALUE_NIL;
    bool ran = outcome == STATUS_OK;
    if (ran)
        outcome = result_finish(&result, &rows, err);
    if (outcome == STATUS_OK)
        item_done(item, rows);
    else if (!script->only_reads && (ran || result.count) && outcome != STATUS_INVALID)
        outcome = error_set(err, STATUS_IN_DOUBT, "the result was lost: %s", err->message);
    result_free(&result);
    return outcome;
}

status db_query_run(context *ctx, batch *given, error *err)
{
    for (size_t i = 0; i < given->count; i++)
        if (run_item(ctx, given->target->state, &given->items[i], err) != STATUS_OK)
            return db_blame(ctx, err);
    return STATUS_OK;
}
