/* apply.c: runs a verb for a row inside a transaction, and takes in what comes back. */
#include "connector/db/work.h"
#include "format/json.h"

enum {
    EXCERPT_BYTES = 200
};

/* Keeps the first answer to each row and counts the rest, which may be very many. */
typedef struct answers {
    sql_rows base;
    db_row *rows;
    size_t count;
    const shape *columns; /* Of indexed answers, without the index. */
    arena spare;
} answers;

static status take_answer(sql_rows *self, value found, error *err)
{
    answers *taken = (answers *)self;
    if (taken->rows->matches++ == 0)
        taken->rows->output = found;
    arena_reset(&taken->spare);
    self->mem = &taken->spare;
    return STATUS_OK;
}

static status take_indexed_answer(sql_rows *self, value found, error *err)
{
    answers *taken = (answers *)self;
    size_t index = (size_t)value_as_int(map_item(found, 0), -1);
    if (index >= taken->count)
        return error_set(err, STATUS_INVALID, "the database answered a row that was not sent");
    if (taken->rows[index].matches++)
        return error_set(err, STATUS_INVALID, "a key matches several rows");
    if (!taken->columns)
        taken->columns = sql_shape(self->mem, found.map->shape->keys + 1, found.len - 1);
    value *cells = NULL;
    taken->rows[index].output = map_make(self->mem, taken->columns, &cells);
    memcpy(cells, found.map->items + 1, taken->columns->count * sizeof *cells);
    return STATUS_OK;
}

status work_run_indexed(db_work *work, sql_statement statement, db_row *rows, size_t count,
                        error *err)
{
    answers taken = {
        .base = {.mem = work->ctx->mem, .add = take_indexed_answer}, .rows = rows, .count = count};
    return sql_run(work->session, statement, &taken.base, err);
}

static value key_cells(const db_row *row)
{
    const db_layout *layout = row->layout;
    return value_list(row->cells + layout->count - layout->key_count, layout->key_count);
}

static status ask(db_work *work, sql_statement statement, db_row *row, error *err)
{
    answers taken = {.base = {.mem = work->ctx->mem, .add = take_answer}, .rows = row};
    row->matches = 0;
    status outcome = sql_run(work->session, statement, &taken.base, err);
    arena_free(&taken.spare);
    return outcome;
}

static status write_row(db_work *work, text sql, db_row *row, error *err)
{
    sql_statement statement = {sql, value_list(row->cells, row->layout->count)};
    if (work->wants_output && work->target->dialect->has_returning)
        return ask(work, statement, row, err);
    TRY(sql_run(work->session, statement, NULL, err));
    row->matches = (size_t)work->session->changed;
    return STATUS_OK;
}

/* Where a write cannot return its row. A key that the database chose is the session's last id. */
static status read_back(db_work *work, db_row *row, error *err)
{
    value key = key_cells(row);
    if (key.len && key.items[0].kind != VALUE_NULL)
        return ask(work, (sql_statement){row->layout->select_sql, key}, row, err);
    db_key primary = table_key(work->table, work->ctx->mem, VALUE_NIL);
    if (primary.names.len != 1 || !work->session->last_id)
        return STATUS_OK;
    sql_text sql = sql_begin(work->target->dialect, "SELECT * FROM ");
    sql_add_table(&sql, work->table->name);
    sql_add(&sql, " WHERE ");
    sql_add_name(&sql, value_as_text(primary.names.items[0]));
    sql_add(&sql, " = ");
    sql_add_param(&sql);
    arena *mem = work->ctx->mem;
    return ask(work, SQL(sql_finish(&sql, mem).ptr, value_int(mem, work->session->last_id)), row,
               err);
}

static status apply_one(db_work *work, db_row *row, error *err)
{
    const db_dialect *dialect = work->target->dialect;
    db_verb verb = work->target->verb;
    if (verb == DB_LOOKUP)
        return ask(work, (sql_statement){row->layout->sql, key_cells(row)}, row, err);
    bool reads_back = work->wants_output && !dialect->has_returning;
    if (reads_back && verb == DB_DELETE)
        TRY(read_back(work, row, err));
    TRY(write_row(work, row->layout->sql, row, err));
    if (verb == DB_UPSERT && !row->layout->upserts_at_once && row->matches == 0)
        TRY(write_row(work, row->layout->insert_sql, row, err));
    if (dialect->check_row)
        TRY(dialect->check_row(work->session, err));
    return reads_back && verb != DB_DELETE ? read_back(work, row, err) : STATUS_OK;
}

static status check_matches(db_work *work, const db_row *row, error *err)
{
    bool missing = work->target->verb == DB_UPDATE && row->matches == 0;
    bool ambiguous = work->target->verb == DB_LOOKUP && row->matches > 1;
    if (!missing && !ambiguous)
        return STATUS_OK;
    value key = key_cells(row);
    error_format(err, STATUS_INVALID, "table %.*s has %s whose %.*s is %s; %s",
                 TEXT_ARGS(work->table->name), missing ? "no row" : "several rows",
                 TEXT_ARGS(work->key.field),
                 json_excerpt(work->ctx->mem, key.len == 1 ? key.items[0] : key, EXCERPT_BYTES),
                 missing ? "db.upsert would add one" : "add a column to `key`, or use db.query");
    error_code(err, missing ? "not_found" : "ambiguous");
    return STATUS_INVALID;
}

status work_apply(db_work *work, db_row *rows, size_t count, error *err)
{
    for (size_t i = 0; i < count; i++) {
        rows[i].output = VALUE_NIL;
        rows[i].matches = 0;
    }
    TRY(count == 1 ? apply_one(work, rows, err)
                   : work->target->dialect->bulk(work, rows, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(check_matches(work, &rows[i], err));
    return STATUS_OK;
}
