/* target.c: the life of an action on a table: opening it, keeping up with its definition, making
 * it, and running a batch. */
#include "base/limits.h"
#include "connector/db/work.h"

#define BATCH_BYTES_MAX (16 * MIB)

static status load_view(context *ctx, sql_session *session, arena *mem, value inputs, db_view *out,
                        error *err)
{
    TRY(table_load(ctx, session, mem, map_text(inputs, "table"), &out->table, err));
    out->key = table_key(&out->table, mem, map_get(inputs, "key"));
    return STATUS_OK;
}

/* A missing table, or database, may yet be made by an earlier step: only a batch minds it. */
status db_table_open(context *ctx, target *t, error *err)
{
    db_target *to = arena_new(ctx->mem, db_target);
    to->dialect = db_dialect_of(ctx);
    to->verb = *(const db_verb *)t->action->detail;
    to->create = value_is_true(map_get(t->inputs, "create"));
    to->current_epoch = db_schema_epoch(ctx);
    TRY(to->dialect->address(ctx, ctx->mem, &t->address, err));

    sql_session *session = NULL;
    status outcome = db_borrow(ctx, false, &session, err);
    if (outcome == STATUS_OK || outcome == STATUS_NOT_FOUND)
        outcome = load_view(ctx, session, ctx->mem, t->inputs, &to->opened, err);
    if (session)
        db_give_back(ctx, session);
    if (outcome != STATUS_OK)
        return db_blame(ctx, err);

    to->current = to->opened;
    db_find_dependents(to, ctx->mem);
    pthread_mutex_init(&to->lock, NULL);
    t->state = to;
    t->bytes_max = BATCH_BYTES_MAX;
    t->applies_in_order = true;
    t->can_undo = true;
    return STATUS_OK;
}

void db_table_close(target *t)
{
    db_target *to = t->state;
    if (!to)
        return;
    pthread_mutex_destroy(&to->lock);
    arena_free(&to->current_mem);
}

static size_t size_of(value given)
{
    if (given.kind != VALUE_LIST && given.kind != VALUE_MAP)
        return value_as_text(given).len + 1;
    const value *items = given.kind == VALUE_LIST ? given.items : given.map->items;
    size_t size_bytes = 0;
    for (size_t i = 0; i < given.len; i++)
        size_bytes += items[i].kind == VALUE_TEXT ? items[i].len + 1 : size_of(items[i]);
    return size_bytes;
}

status db_table_prepare(const target *t, arena *mem, batch_item *item, error *err)
{
    size_t size_bytes = size_of(item->inputs);
    item->size_bytes = size_bytes < t->bytes_max ? size_bytes : t->bytes_max;
    return STATUS_OK;
}

static status reload(db_work *work, const batch *given, error *err)
{
    db_target *to = work->target;
    arena mem = {0};
    db_view view = {0};
    uint64_t epoch = db_schema_epoch(work->ctx);
    status loaded = load_view(work->ctx, work->session, &mem, given->target->inputs, &view, err);
    if (loaded == STATUS_OK) {
        arena old = to->current_mem;
        to->current_mem = mem;
        to->current = view;
        to->current_epoch = epoch;
        mem = old;
    }
    arena_free(&mem);
    work->key = to->current.key;
    return loaded;
}

/* Another step or process may have made the same change first, so the catalogue is the judge. */
static status change_table(db_work *work, const batch *given, sql_text *sql, text column,
                           error *err)
{
    work->ctx->setup_calls++;
    sql_statement statement = {.sql = sql_finish(sql, work->ctx->mem)};
    status changed = sql_run(work->session, statement, NULL, err);
    db_schema_changed(work->ctx);
    error reloading;
    if (reload(work, given, &reloading) != STATUS_OK && changed == STATUS_OK) {
        *err = reloading;
        return reloading.status;
    }
    bool there = column.len ? table_column(work->table, column) != NULL : work->table->exists;
    return there ? STATUS_OK : changed;
}

static bool is_column_name(text name)
{
    return name.len && !memchr(name.ptr, '\0', name.len);
}

static void add_definition(sql_text *sql, text name, value sample, bool is_key)
{
    sql_add_name(sql, name);
    sql_add(sql, " ");
    sql_add(sql, sql->dialect->type_for(sample, is_key));
}

static bool is_key_field(const db_work *work, value record, size_t index)
{
    for (size_t i = 0; i < work->key.names.len; i++)
        if (record_field(record, work->table, value_as_text(work->key.names.items[i])) ==
            &record.map->items[index])
            return true;
    return false;
}

/* Types come from the first record alone, so that the table is the same at any batch size. */
static status create_table(db_work *work, const batch *given, value record, error *err)
{
    value key_input = map_get(given->target->inputs, "key");
    value key = field_names(&key_input);
    for (size_t i = 0; i < key.len; i++)
        if (!record_field(record, work->table, value_as_text(key.items[i])))
            return error_set(err, STATUS_INVALID, "`record` has no field `%.*s`, which `key` names",
                             TEXT_ARGS(value_as_text(key.items[i])));
    if (key.len == 0 && work->target->verb == DB_UPSERT)
        return error_set(err, STATUS_INVALID, "`key` must name the new table's key column");

    sql_text sql = sql_begin(work->target->dialect, "CREATE TABLE ");
    sql_add_table(&sql, work->table->name);
    sql_add(&sql, " (");
    for (size_t i = 0, made = 0; i < record.len; i++) {
        if (!is_column_name(map_key(record, i)))
            continue;
        sql_add(&sql, made++ ? ", " : "");
        add_definition(&sql, map_key(record, i), map_item(record, i),
                       is_key_field(work, record, i));
    }
    for (size_t i = 0; i < key.len; i++) {
        const value *field = record_field(record, work->table, value_as_text(key.items[i]));
        sql_add(&sql, i ? ", " : ", PRIMARY KEY (");
        sql_add_name(&sql, map_key(record, (size_t)(field - record.map->items)));
    }
    sql_add(&sql, key.len ? "))" : ")");
    return change_table(work, given, &sql, TEXT(""), err);
}

static status add_columns(db_work *work, const batch *given, value record, error *err)
{
    for (size_t i = 0; i < record.len; i++) {
        text name = map_key(record, i);
        if (table_column(work->table, name) || !is_column_name(name))
            continue;
        sql_text sql = sql_begin(work->target->dialect, "ALTER TABLE ");
        sql_add_table(&sql, work->table->name);
        sql_add(&sql, " ADD COLUMN ");
        add_definition(&sql, name, map_item(record, i), false);
        TRY(change_table(work, given, &sql, name, err));
        context_warn(work->ctx, "added the column `%.*s` to table %.*s", TEXT_ARGS(name),
                     TEXT_ARGS(work->table->name));
    }
    return STATUS_OK;
}

static status grow_table(db_work *work, const batch *given, error *err)
{
    const shape *last = NULL;
    for (size_t i = 0; i < given->count; i++) {
        value record = map_get(given->items[i].inputs, "record");
        if (record.kind != VALUE_MAP || record.map->shape == last)
            continue;
        status grown = work->table->exists ? STATUS_OK : create_table(work, given, record, err);
        if (grown == STATUS_OK)
            grown = add_columns(work, given, record, err);
        if (grown == STATUS_OK)
            last = record.map->shape;
        else if (grown == STATUS_INVALID)
            item_fail_with(work->ctx, &given->items[i], err);
        else
            return grown;
    }
    return STATUS_OK;
}

status work_find_table(db_work *work, const batch *given, error *err)
{
    db_target *to = work->target;
    work->table = &to->current.table;
    work->key = to->current.key;
    if (!work->table->exists || to->current_epoch != db_schema_epoch(work->ctx))
        TRY(reload(work, given, err));
    if (to->create && (to->verb == DB_INSERT || to->verb == DB_UPSERT))
        return grow_table(work, given, err);
    if (!work->table->exists && !to->create)
        return table_missing(work->ctx, work->session, work->table->name, err);
    return STATUS_OK;
}

/* With `create`, a table that is yet to be made has no rows. */
static void answer_as_empty(db_work *work, batch *given)
{
    for (size_t i = 0; i < given->count; i++) {
        if (given->items[i].state == ITEM_FAILED)
            continue;
        if (work->target->verb == DB_UPDATE)
            item_fail(work->ctx, &given->items[i], TEXT("not_found"),
                      TEXT("the table has no rows"));
        else
            item_done(&given->items[i], VALUE_NIL);
    }
}

static status run_in_session(db_work *work, batch *given, error *err)
{
    TRY(work_find_table(work, given, err));
    if (!work->table->exists) {
        answer_as_empty(work, given);
        return STATUS_OK;
    }
    if (work->table->cannot_undo && work->target->verb != DB_LOOKUP)
        return error_set(err, STATUS_CONNECTION,
                         "table %.*s has no transactions, so a failed batch could not be undone; "
                         "change it with ALTER TABLE ... ENGINE = InnoDB",
                         TEXT_ARGS(work->table->name));
    size_t count = 0;
    db_row *rows = work_lay_out(work, given, &count);
    return work_transact(work, rows, count, given->all_or_none, err);
}

/* Rows that follow a failure were never sent, even those that were found wanting beforehand. */
static void hold_back_after_failure(batch *given)
{
    bool failed = false;
    for (size_t i = 0; i < given->count; i++) {
        if (failed)
            given->items[i].state = ITEM_NOT_SENT;
        failed |= given->items[i].state == ITEM_FAILED;
    }
}

status db_table_run(context *ctx, batch *given, error *err)
{
    db_target *to = given->target->state;
    db_work work = {.ctx = ctx, .target = to, .wants_output = given->wants_output};
    work.wants_output |= to->verb == DB_LOOKUP;
    pthread_mutex_lock(&to->lock);
    status outcome = db_borrow(ctx, to->create && to->verb != DB_LOOKUP, &work.session, err);
    if (outcome == STATUS_OK) {
        outcome = run_in_session(&work, given, err);
        db_give_back(ctx, work.session);
    } else if (outcome == STATUS_NOT_FOUND && to->create) {
        answer_as_empty(&work, given);
        outcome = STATUS_OK;
    }
    pthread_mutex_unlock(&to->lock);
    if (given->all_or_none)
        hold_back_after_failure(given);
    return outcome == STATUS_OK ? STATUS_OK : db_blame(ctx, err);
}
