/* batch.c: sends HubSpot's batch calls, where one bad input may get the whole request refused. */
#include "connector/hubspot/api.h"

typedef struct sending {
    context *ctx;
    const target *target;
    const hubspot_batch *call;
    batch_item **items;
    value *inputs;
} sending;

bool hubspot_error_names(value problem, const char *name, text wanted)
{
    value listed = map_get(map_get(problem, "context"), name);
    for (size_t i = 0; i < list_count(listed); i++)
        if (text_equal_nocase(value_as_text(listed.items[i]), wanted))
            return true;
    return false;
}

void hubspot_item_fail(context *ctx, batch_item *item, value problem)
{
    if (problem.kind == VALUE_NULL) {
        item_fail(ctx, item, TEXT("no_result"),
                  TEXT("HubSpot's reply left this record out; retrying it is safe"));
        return;
    }
    error cause;
    hubspot_failure(ctx->mem, problem, &cause);
    item_fail_with(ctx, item, &cause);
}

static status send_range(const sending *s, size_t from, size_t to, error *err)
{
    context *ctx = s->ctx;
    size_t count = to - from;
    net_request request = {.method = "POST", .url = s->call->url, .effect = s->call->effect};
    value body =
        map_with(ctx->mem, s->call->extra, TEXT("inputs"), value_list(s->inputs + from, count));
    value answer = VALUE_NIL;
    status outcome = hubspot_call(ctx, request, body, &answer, err);
    if (outcome == STATUS_OK) {
        s->call->settle(ctx, s->target, s->items + from, s->inputs + from, count, answer);
        return STATUS_OK;
    }
    if (outcome != STATUS_INVALID && outcome != STATUS_NOT_FOUND && outcome != STATUS_TOO_LARGE) {
        for (size_t i = from; outcome == STATUS_IN_DOUBT && i < to; i++)
            s->items[i]->state = ITEM_UNKNOWN;
        return outcome;
    }
    if (count == 1) {
        item_fail_with(ctx, s->items[from], err);
        return STATUS_OK;
    }
    TRY(send_range(s, from, from + count / 2, err));
    return send_range(s, from + count / 2, to, err);
}

/* Notes the input's id and unique values, and tells whether an earlier input had one of them. */
static bool repeats(arena *mem, dict *seen, const hubspot_object *object, value input)
{
    value properties = map_get(input, "properties");
    bool repeated = false;
    for (size_t i = 0; properties.kind == VALUE_MAP && i <= map_count(object->unique); i++) {
        bool is_id = i == map_count(object->unique);
        const value *held =
            is_id ? map_find(input, TEXT("id")) : map_find(properties, map_key(object->unique, i));
        if (!held || held->len == 0)
            continue;
        const char *key =
            string_format(mem, "%zu %s", i, text_lower(mem, value_as_text(*held)).ptr);
        void **slot = dict_slot(seen, mem, text_of(key));
        repeated = repeated || *slot;
        *slot = seen;
    }
    return repeated;
}

status hubspot_batch_run(context *ctx, batch *work, const hubspot_batch *call, error *err)
{
    arena *mem = ctx->mem;
    sending s = {.ctx = ctx,
                 .target = work->target,
                 .call = call,
                 .items = arena_array(mem, batch_item *, work->count),
                 .inputs = arena_array(mem, value, work->count)};
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) {
        batch_item *item = &work->items[i];
        if (call->make_input(work->target, mem, item, i, &s.inputs[count], err) != STATUS_OK) {
            item_fail_with(ctx, item, err);
            continue;
        }
        /* If one request of creates is lost, those that never left are not in doubt. */
        if (call->effect == NET_UNSAFE)
            item->state = ITEM_NOT_SENT;
        s.items[count++] = item;
    }
    /* Two writes to one record would sink their request, so the later one starts the next. */
    for (size_t from = 0, to = 0; from < count; from = to) {
        dict seen = {0};
        while (to < count && !repeats(mem, &seen, work->target->state, s.inputs[to]))
            to++;
        TRY(send_range(&s, from, to, err));
    }
    return STATUS_OK;
}
