/* results.c: matches a reply's results to the records that were sent, by position or by key.
 * A result that cannot be placed is never guessed at: its record stays unsettled. */
#include "connector/http/results.h"

#include "base/limits.h"
#include "format/json.h"
#include "value/map.h"

bool results_expected(value inputs)
{
    return map_get(inputs, "results").kind != VALUE_NULL ||
           map_get(inputs, "failures").kind != VALUE_NULL;
}

static size_t name_count(value inputs, const char *input)
{
    value names = map_get(inputs, input);
    return field_names(&names).len;
}

status results_check_inputs(value inputs, error *err)
{
    bool only_failures = map_get(inputs, "failures").kind != VALUE_NULL;
    size_t result_keys = name_count(inputs, "result_key");
    if (only_failures && map_get(inputs, "results").kind != VALUE_NULL)
        return error_set(err, STATUS_INVALID, "give `results` or `failures`, not both");
    if (result_keys && result_keys != name_count(inputs, "key"))
        return error_set(err, STATUS_INVALID,
                         "`result_key` must name as many fields as `key` does");
    if (only_failures && !result_keys && !map_text(inputs, "result_index").len)
        return error_set(err, STATUS_INVALID,
                         "`failures` needs `result_key` or `result_index`, to tell whose they are");
    return STATUS_OK;
}

static value key_part(value record, value name)
{
    if (record.kind == VALUE_UNKNOWN)
        return value_unknown(record.origin);
    text path = value_as_text(name);
    const value *found = map_find(record, path);
    if (found)
        return *found;
    value outer = value_at_path(record, text_cut(&path, '.'));
    return outer.kind == VALUE_UNKNOWN ? value_unknown(outer.origin) : value_at_path(outer, path);
}

value record_key(arena *mem, value record, value names)
{
    value list = field_names(&names);
    if (list.len == 1)
        return key_part(record, list.items[0]);
    value *parts = arena_array(mem, value, list.len);
    for (size_t i = 0; i < list.len; i++)
        parts[i] = key_part(record, list.items[i]);
    return value_list(parts, list.len);
}

/* Servers give back 7 for "7", and e-mail addresses in lower case. The engine sees such keys as
 * one, so no batch holds two of them. */
static text key_spelling(arena *mem, value record, value names)
{
    value key = record_key(mem, record, names);
    value parts = key.kind == VALUE_LIST ? key : value_list(&key, 1);
    const char *spelling = "";
    for (size_t i = 0; i < parts.len; i++) {
        text part = TEXT("");
        value_scalar_text(mem, parts.items[i], &part);
        part = text_lower(mem, text_trim(part));
        spelling = string_format(mem, "%s%zu:%s", spelling, part.len, part.ptr);
    }
    return text_of(spelling);
}

typedef struct matcher {
    arena *mem;
    value inputs;
    batch_item *items;
    size_t count;
    dict by_key;
    size_t result_count;
} matcher;

static batch_item *owner_of(matcher *m, value result, size_t position)
{
    text index_path = map_text(m->inputs, "result_index");
    if (index_path.len) {
        int64_t index = value_as_int(value_at_path(result, index_path), -1);
        return index >= 0 && (size_t)index < m->count ? &m->items[index] : NULL;
    }
    if (name_count(m->inputs, "result_key") == 0)
        return m->result_count == m->count ? &m->items[position] : NULL;
    for (size_t i = 0; position == 0 && i < m->count; i++) {
        value record = map_get(m->items[i].inputs, "record");
        text key = key_spelling(m->mem, record, map_get(m->inputs, "key"));
        *dict_slot(&m->by_key, m->mem, key) = &m->items[i];
    }
    return dict_get(&m->by_key, key_spelling(m->mem, result, map_get(m->inputs, "result_key")));
}

static bool says_something(value v)
{
    if (v.kind == VALUE_BOOL)
        return v.truth;
    return v.kind != VALUE_NULL && v.len > 0 && !(v.kind == VALUE_NUMBER && !value_as_int(v, 1));
}

static bool is_failure(value inputs, value result)
{
    text ok_path = map_text(inputs, "result_ok");
    if (ok_path.len)
        return !value_is_true(value_at_path(result, ok_path));
    return says_something(value_at_path(result, map_text(inputs, "result_error")));
}

static void fail_by(context *ctx, value inputs, value result, batch_item *item)
{
    value cause = value_at_path(result, map_text(inputs, "result_error"));
    if (!says_something(cause) || cause.kind == VALUE_BOOL)
        cause = result;
    text message = cause.kind == VALUE_TEXT ? value_as_text(cause) : map_text(cause, "message");
    if (message.len == 0)
        message = text_of(json_excerpt(ctx->mem, cause, 128 * KIB));
    text code = map_text(cause, "code");
    net_client *client = ((web_link *)ctx->connection->state)->client;
    item_fail(ctx, item, code.len ? code : TEXT("rejected"),
              text_of(net_quote(client, ctx->mem, message)));
}

/* The list that `results` or `failures` points at. A missing list of failures is an empty one. */
static bool find_list(arena *mem, value inputs, const net_reply *reply, bool only_failures,
                      value *out)
{
    value answer = VALUE_NIL;
    error ignored;
    if (text_trim(reply->body).len && json_parse(mem, reply->body, &answer, &ignored) != STATUS_OK)
        return false;
    text path = map_text(inputs, only_failures ? "failures" : "results");
    *out = text_is(path, ".") ? answer : value_at_path(answer, path);
    return out->kind == VALUE_LIST || (only_failures && out->kind == VALUE_NULL);
}

void results_settle(context *ctx, value inputs, const net_reply *reply, batch_item *items,
                    size_t count)
{
    arena *mem = ctx->mem;
    bool only_failures = map_get(inputs, "failures").kind != VALUE_NULL;
    value results;
    if (!find_list(mem, inputs, reply, only_failures, &results))
        return;
    matcher m = {.mem = mem,
                 .inputs = inputs,
                 .items = items,
                 .count = count,
                 .result_count = list_count(results)};
    /* Under a refusal, a result that looks good may only mean that the record was valid. */
    bool accepted = net_succeeded(reply);
    bool all_placed = true;
    for (size_t i = 0; i < m.result_count; i++) {
        value result = results.items[i];
        batch_item *item = owner_of(&m, result, i);
        if (!item)
            all_placed = false;
        else if (only_failures || is_failure(inputs, result))
            fail_by(ctx, inputs, result, item);
        else if (accepted && item->state != ITEM_FAILED)
            item_done(item, MAP_OF(mem, {"result", result}));
    }
    if (!only_failures || !accepted || !all_placed)
        return;
    value nothing = MAP_OF(mem, {"result", VALUE_NIL});
    for (size_t i = 0; i < count; i++)
        if (items[i].state != ITEM_FAILED)
            item_done(&items[i], nothing);
}
