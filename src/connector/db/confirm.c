/* confirm.c: finds out whether inserts that were on the wire at a crash were committed.
 *
 * It takes a unique key to be sure. No row with the key: not written. A row with the key and all of
 * the record's values: written. Any other row may be older than the insert or changed since.
 */
#include "connector/db/work.h"

static bool has_whole_key(const db_row *row)
{
    const db_layout *layout = row->layout;
    for (size_t i = layout->count - layout->key_count; i < layout->count; i++)
        if (row->cells[i].kind == VALUE_NULL)
            return false;
    return layout->key_count > 0;
}

/* The database does the comparing, since it alone knows how each value was stored. */
static status find_match(db_work *work, const db_row *row, size_t from, value *found, error *err)
{
    arena *mem = work->ctx->mem;
    value *params = arena_array(mem, value, row->layout->count);
    sql_text sql = sql_begin(work->target->dialect, "SELECT * FROM ");
    sql_add_table(&sql, work->table->name);
    for (size_t i = from; i < row->layout->count; i++) {
        sql_add(&sql, i == from ? " WHERE " : " AND ");
        sql_add_name(&sql, row->layout->columns[i]->name);
        if (row->cells[i].kind == VALUE_NULL) {
            sql_add(&sql, " IS NULL");
            continue;
        }
        params[sql.param_count] = row->cells[i];
        sql_add(&sql, " = ");
        sql_add_param(&sql);
    }
    value given = value_list(params, sql.param_count);
    return sql_list(work->session, mem, (sql_statement){sql_finish(&sql, mem), given}, found, err);
}

static status confirm_row(db_work *work, const db_row *row, dict *written, error *err)
{
    value found = VALUE_NIL;
    TRY(find_match(work, row, row->layout->count - row->layout->key_count, &found, err));
    void **earlier = dict_slot(written, work->ctx->mem, row_key_text(row, work->ctx->mem));
    if (found.len == 0 || *earlier) {
        row->item->state = ITEM_NOT_SENT;
        return STATUS_OK;
    }
    TRY(find_match(work, row, 0, &found, err));
    if (found.len) {
        item_done(row->item, found.items[0]);
        *earlier = row->item;
    }
    return STATUS_OK;
}

static status confirm_all(db_work *work, batch *given, error *err)
{
    TRY(work_find_table(work, given, err));
    size_t count = 0;
    db_row *rows = work_lay_out(work, given, &count);
    if (!table_key_is_unique(work->table, work->key))
        return STATUS_OK;
    work->ctx->calls++;
    dict written = {0};
    for (size_t i = 0; i < count; i++) {
        status checked =
            has_whole_key(&rows[i]) ? confirm_row(work, &rows[i], &written, err) : STATUS_OK;
        if (checked != STATUS_OK && checked != STATUS_INVALID)
            return checked;
    }
    return STATUS_OK;
}

status db_insert_confirm(context *ctx, batch *given, error *err)
{
    db_target *to = given->target->state;
    db_work work = {.ctx = ctx, .target = to};
    batch whole = *given;
    whole.all_or_none = false;
    pthread_mutex_lock(&to->lock);
    status outcome = db_borrow(ctx, to->create, &work.session, err);
    if (outcome == STATUS_OK) {
        outcome = confirm_all(&work, &whole, err);
        db_give_back(ctx, work.session);
    }
    pthread_mutex_unlock(&to->lock);
    /* Those that do not fit the table never left. Sent again, they fail in their turn. */
    for (size_t i = 0; i < given->count; i++)
        if (given->items[i].state == ITEM_FAILED)
            given->items[i].state = ITEM_NOT_SENT;
    return outcome == STATUS_OK ? STATUS_OK : db_blame(ctx, err);
}
