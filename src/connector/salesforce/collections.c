/* collections.c: writes through sObject Collections, 200 records a call.
 *
 * A call answers 200 however its records fared, with one result for each, in order.
 */
#include "base/limits.h"
#include "connector/salesforce/locks.h"
#include "connector/salesforce/record.h"
#include "connector/salesforce/write.h"
#include "value/map.h"

static status send_delete(context *ctx, const batch *work, const sf_row *rows, size_t count,
                          value *results, error *err)
{
    buf path = buf_make(SF_PATH_BYTES_MAX);
    buf_format(&path,
               "/composite/sobjects?allOrNone=%s&ids=", work->all_or_none ? "true" : "false");
    for (size_t i = 0; i < count; i++)
        buf_format(&path, "%s%.*s", i ? "," : "", TEXT_ARGS(map_text(rows[i].record, "Id")));
    return sf_send(ctx, "DELETE", buf_take(&path, ctx->mem).ptr, SAFETY_IDEMPOTENT, VALUE_NIL,
                   results, err);
}

static status send_rows(context *ctx, const batch *work, const sf_row *rows, size_t count,
                        value *results, error *err)
{
    const sf_writer *w = work->target->state;
    if (w->operation == SF_DELETES)
        return send_delete(ctx, work, rows, count, results, err);
    value attributes = MAP_OF(ctx->mem, {"type", value_string(w->object->name)});
    value *records = arena_array(ctx->mem, value, count);
    for (size_t i = 0; i < count; i++) {
        map_builder record = {.mem = ctx->mem};
        map_put(&record, TEXT("attributes"), attributes);
        map_put_all(&record, rows[i].record);
        records[i] = map_finish(&record);
    }
    value body = MAP_OF(ctx->mem, {"allOrNone", value_bool(work->all_or_none)},
                        {"records", value_list(records, count)});
    const char *path = "/composite/sobjects";
    if (w->operation == SF_UPSERTS)
        path = string_format(ctx->mem, "%s/%s/%s", path, w->object->name, w->key->name);
    return sf_send(ctx, w->operation == SF_INSERTS ? "POST" : "PATCH", path, work->target->safety,
                   body, results, err);
}

/* Salesforce's own messages, each with its fields unless it names them itself. */
static text describe_errors(arena *mem, value errors)
{
    buf all = buf_make(LIMIT_RECORD_BYTES);
    for (size_t i = 0; i < list_count(errors); i++) {
        text message = map_text(errors.items[i], "message");
        buf_format(&all, "%s%.*s", i ? "; " : "", TEXT_ARGS(message));
        value fields = map_get(errors.items[i], "fields");
        for (size_t f = 0; f < list_count(fields); f++)
            if (text_find(message, value_as_text(fields.items[f])) == TEXT_ABSENT)
                buf_format(&all, " (%.*s)", TEXT_ARGS(value_as_text(fields.items[f])));
    }
    return buf_take(&all, mem);
}

/* Gives true, and leaves the item alone, if its row was locked and it may be sent again. */
static bool settle(context *ctx, const batch *work, batch_item *item, value result, bool may_retry)
{
    if (value_is_true(map_get(result, "success"))) {
        sf_write_done(ctx, work, item, map_get(result, "id"),
                      value_is_true(map_get(result, "created")));
        return false;
    }
    text code = value_as_text(value_at_path(result, TEXT("errors.0.statusCode")));
    text message = describe_errors(ctx->mem, map_get(result, "errors"));
    if (may_retry && sf_is_row_lock(code, message))
        return true;
    if (text_is(code, "ALL_OR_NONE_OPERATION_ROLLED_BACK"))
        item->state = ITEM_NOT_SENT;
    else if (code.len)
        sf_write_fail(ctx, work, item, code, message);
    return false;
}

static void mark_not_sent(const sf_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (rows[i].item->state == ITEM_UNKNOWN)
            rows[i].item->state = ITEM_NOT_SENT;
}

/* Settles the rows, and moves those to send again to the front. Gives their number. */
static size_t settle_all(context *ctx, const batch *work, sf_row *rows, value results,
                         bool may_retry)
{
    size_t count = list_count(results);
    size_t locked = 0;
    for (size_t i = 0; i < count; i++) {
        if (settle(ctx, work, rows[i].item, results.items[i], may_retry)) {
            sf_row moved = rows[locked];
            rows[locked++] = rows[i];
            rows[i] = moved;
        }
    }
    return locked;
}

/* Everything was undone or nothing was. Only the first culprit counts: the rest come after it. */
static size_t settle_together(context *ctx, const batch *work, const sf_row *rows, value results,
                              bool may_retry)
{
    size_t count = list_count(results);
    for (size_t i = 0; i < count; i++) {
        if (settle(ctx, work, rows[i].item, results.items[i], may_retry)) {
            for (size_t undone = 0; undone < i; undone++)
                rows[undone].item->state = ITEM_UNKNOWN;
            return count;
        }
        if (rows[i].item->state == ITEM_FAILED) {
            mark_not_sent(rows, count);
            break;
        }
    }
    return 0;
}

static status write_call(context *ctx, const batch *work, sf_row *rows, size_t count, error *err);

/* One record that Salesforce cannot parse gets the whole call refused; halving finds it. */
static status isolate(context *ctx, const batch *work, sf_row *rows, size_t count, error *err)
{
    if (count == 1) {
        item_fail_with(ctx, rows[0].item, err);
        return STATUS_OK;
    }
    size_t half = count / 2;
    TRY(write_call(ctx, work, rows, half, err));
    if (work->all_or_none && rows[half - 1].item->state != ITEM_DONE) {
        mark_not_sent(rows + half, count - half);
        return STATUS_OK;
    }
    return write_call(ctx, work, rows + half, count - half, err);
}

static status write_call(context *ctx, const batch *work, sf_row *rows, size_t count, error *err)
{
    int attempts = sf_lock_attempts(ctx);
    for (int attempt = 1; count > 0; attempt++) {
        if (attempt > 1)
            TRY(sf_lock_wait(ctx, attempt - 1, err));
        value results = VALUE_NIL;
        status outcome = send_rows(ctx, work, rows, count, &results, err);
        if (outcome == STATUS_INVALID && (strcmp(err->code, "JSON_PARSER_ERROR") == 0 ||
                                          strcmp(err->code, "INVALID_FIELD") == 0))
            return isolate(ctx, work, rows, count, err);
        TRY(outcome);
        if (list_count(results) != count)
            return error_set(err, STATUS_IN_DOUBT,
                             "Salesforce answered %zu records with %zu results", count,
                             list_count(results));
        count = work->all_or_none ? settle_together(ctx, work, rows, results, attempt < attempts)
                                  : settle_all(ctx, work, rows, results, attempt < attempts);
    }
    return STATUS_OK;
}

/* How many of the rows one call can take. A key that a call holds twice fails both its rows. */
static size_t call_size(arena *mem, const sf_writer *w, const sf_row *rows, size_t count)
{
    const sf_field *key = sf_write_key(w);
    dict seen = {0};
    size_t size = 0;
    for (; size < count && size < SF_COLLECTION_MAX; size++) {
        value held = key ? map_get(rows[size].record, key->name) : VALUE_NIL;
        if (held.kind == VALUE_NULL)
            continue;
        void **slot = dict_slot(&seen, mem, sf_match_key(mem, key, held));
        if (*slot)
            break;
        *slot = rows[size].item;
    }
    return size;
}

status sf_collections_write(context *ctx, batch *work, sf_row *rows, size_t count, error *err)
{
    while (count > 0) {
        size_t size = call_size(ctx->mem, work->target->state, rows, count);
        status outcome = write_call(ctx, work, rows, size, err);
        rows += size;
        count -= size;
        bool stopped = work->all_or_none && rows[-1].item->state != ITEM_DONE;
        if (outcome != STATUS_OK || stopped) {
            mark_not_sent(rows, count);
            return outcome;
        }
    }
    return STATUS_OK;
}
