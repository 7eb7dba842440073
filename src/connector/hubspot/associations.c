/* associations.c: makes, ends and reads the links between records, 100 a call. */
#include "connector/hubspot/api.h"

/* A target's state. It has no unique properties, so it needs no schema. */
typedef struct pairing {
    hubspot_object from;
    const char *to, *url;
} pairing;

enum {
    PAGES_MAX = 1000 /* Of 500 each: above the 250,000 associations that a record may have. */
};

static status open_pairing(context *ctx, target *t, error *err)
{
    pairing *pair = t->state = arena_new(ctx->mem, pairing);
    TRY(hubspot_object_name(ctx->mem, map_text(t->inputs, "object"), &pair->from.name, err));
    TRY(hubspot_object_name(ctx->mem, map_text(t->inputs, "to_object"), &pair->to, err));
    bool labelled = map_text(t->inputs, "type_id").len > 0;
    pair->url =
        string_format(ctx->mem, HUBSPOT_ASSOCIATIONS_PATH "/%s/%s/batch/%s", pair->from.name,
                      pair->to, labelled ? "create" : (const char *)t->action->detail);
    return web_open(ctx, t, err);
}

static value list_of_one(arena *mem, value item)
{
    return value_list(arena_copy(mem, &item, sizeof item), 1);
}

static status make_input(const target *t, arena *mem, const batch_item *item, size_t position,
                         value *out, error *err)
{
    value from = MAP_OF(mem, {"id", value_text(map_text(item->inputs, "id"))});
    value to = MAP_OF(mem, {"id", value_text(map_text(item->inputs, "to_id"))});
    *out = MAP_OF(mem, {"from", from},
                  {"to", t->action == &HUBSPOT_DISSOCIATE ? list_of_one(mem, to) : to});
    if (map_text(t->inputs, "type_id").len) {
        value label =
            MAP_OF(mem, {"associationCategory", map_get(t->inputs, "category")},
                   {"associationTypeId", value_int(mem, map_int(t->inputs, "type_id", 0))});
        *out = map_with(mem, *out, TEXT("types"), list_of_one(mem, label));
    }
    return STATUS_OK;
}

/* The two calls that associate name an end in different ways. */
static bool has_end(value result, const char *nested, const char *flat, text id)
{
    return text_equal(map_text(map_get(result, nested), "id"), id) ||
           text_equal(map_text(result, flat), id);
}

static void settle_link(context *ctx, batch_item *item, value answer)
{
    text from = map_text(item->inputs, "id");
    text to = map_text(item->inputs, "to_id");
    value results = map_get(answer, "results");
    for (size_t i = 0; i < list_count(results); i++) {
        if (has_end(results.items[i], "from", "fromObjectId", from) &&
            has_end(results.items[i], "to", "toObjectId", to)) {
            item_done(item, item->inputs);
            return;
        }
    }
    value errors = map_get(answer, "errors");
    value problem = list_count(errors) == 1 ? errors.items[0] : VALUE_NIL;
    for (size_t i = 0; i < list_count(errors); i++)
        if (hubspot_error_names(errors.items[i], "fromObjectId", from) &&
            hubspot_error_names(errors.items[i], "toObjectId", to))
            problem = errors.items[i];
    hubspot_item_fail(ctx, item, problem);
}

static void settle(context *ctx, const target *t, batch_item **items, const value *inputs,
                   size_t count, value answer)
{
    for (size_t i = 0; i < count; i++) {
        if (t->action == &HUBSPOT_DISSOCIATE && list_count(map_get(answer, "errors")) == 0)
            item_done(items[i], items[i]->inputs);
        else
            settle_link(ctx, items[i], answer);
    }
}

static status run_write(context *ctx, batch *work, error *err)
{
    hubspot_batch call = {.url = ((const pairing *)work->target->state)->url,
                          .effect = NET_IDEMPOTENT,
                          .extra = map_empty(),
                          .make_input = make_input,
                          .settle = settle};
    return hubspot_batch_run(ctx, work, &call, err);
}

typedef struct linked {
    value *items;
    size_t count;
} linked;

/* Adds one answer's links to `by_id`, and gives the inputs that ask for the next pages. */
static value gather(arena *mem, const dict *by_id, value results)
{
    linked more = {0};
    for (size_t i = 0; i < list_count(results); i++) {
        value from = map_get(results.items[i], "from");
        value links = map_get(results.items[i], "to");
        linked *own = dict_get(by_id, map_text(from, "id"));
        for (size_t k = 0; own && k < list_count(links); k++)
            arena_push(mem, own->items, own->count,
                       MAP_OF(mem, {"id", value_text(map_text(links.items[k], "toObjectId"))},
                              {"types", map_get(links.items[k], "associationTypes")}));
        value after = value_at_path(results.items[i], TEXT("paging.next.after"));
        if (after.kind != VALUE_NULL)
            arena_push(mem, more.items, more.count, map_with(mem, from, TEXT("after"), after));
    }
    return value_list(more.items, more.count);
}

static status run_read(context *ctx, batch *work, error *err)
{
    arena *mem = ctx->mem;
    dict by_id = {0};
    linked first = {0};
    for (size_t i = 0; i < work->count; i++) {
        text id = map_text(work->items[i].inputs, "id");
        int64_t number = 0;
        if (!text_to_int(id, &number)) {
            item_fail(ctx, &work->items[i], TEXT("invalid"),
                      TEXT("`id` must be a record id, which is all digits"));
        } else if (!dict_get(&by_id, id)) {
            *dict_slot(&by_id, mem, id) = arena_new(mem, linked);
            arena_push(mem, first.items, first.count, MAP_OF(mem, {"id", value_text(id)}));
        }
    }
    net_request request = {
        .method = "POST", .url = ((const pairing *)work->target->state)->url, .effect = NET_READ};
    value inputs = value_list(first.items, first.count);
    for (int page = 0; inputs.len > 0; page++) {
        if (page == PAGES_MAX)
            return error_set(err, STATUS_TOO_LARGE, "a record has over %d pages of associations",
                             PAGES_MAX);
        value answer = VALUE_NIL;
        TRY(hubspot_call(ctx, request, MAP_OF(mem, {"inputs", inputs}), &answer, err));
        inputs = gather(mem, &by_id, map_get(answer, "results"));
    }
    for (size_t i = 0; i < work->count; i++) {
        const linked *own = dict_get(&by_id, map_text(work->items[i].inputs, "id"));
        if (own)
            item_done(&work->items[i], value_list(own->items, own->count));
    }
    return STATUS_OK;
}

/* A link is the same from either end, so it is named with its objects in alphabetical order. */
static void link_footprint(const target *t, value inputs, footprint *touches)
{
    const pairing *pair = t->state;
    value ids[] = {map_get(inputs, "id"), map_get(inputs, "to_id")};
    int order = strcmp(pair->from.name, pair->to);
    bool flip =
        order > 0 || (order == 0 && text_compare(value_as_text(ids[0]), value_as_text(ids[1])) > 0);
    const char *links = string_format(touches->mem, "%s-%s", flip ? pair->to : pair->from.name,
                                      flip ? pair->from.name : pair->to);
    if (t->safety == SAFETY_READ) {
        touches->add(touches, (touch){.resource = text_of(links)});
    } else {
        /* A link with another label does not stand in for this one. */
        value key[] = {ids[flip], ids[!flip], map_get(t->inputs, "type_id")};
        const value *parts = arena_copy(touches->mem, key, sizeof key);
        touch own = hubspot_touch(links, TEXT("ends"), value_list(parts, COUNT_OF(ids)), true);
        own.identity = value_list(parts, COUNT_OF(key));
        touches->add(touches, own);
        touches->add(touches, hubspot_touch(pair->to, TEXT(""), ids[1], false));
    }
    touches->add(touches, hubspot_touch(pair->from.name, TEXT(""), ids[0], false));
}

/* clang-format off */
#define FROM_INPUTS                                                                                \
    HUBSPOT_OBJECT_INPUT,                                                                          \
    {.name = "id", .type = FIELD_TEXT, .required = true, .help = "The record's id."},              \
    {.name = "to_object", .type = FIELD_TEXT, .required = true, .batch_wide = true,                \
     .help = "The object type at the other end."}

#define TO_INPUT                                                                                   \
    {.name = "to_id", .type = FIELD_TEXT, .required = true, .help = "The other record's id."}

#define BATCHED                                                                                    \
    .batching = "100 a call.", .records_max = HUBSPOT_INPUTS_MAX, .open = open_pairing,            \
    .footprint = link_footprint
/* clang-format on */

const action_spec HUBSPOT_ASSOCIATE = {
    .name = "associate",
    .summary = "Links two records.",
    .example = "- hubspot.associate: { object: contacts, id: \"501\", to_object: companies, to_id: "
               "\"502\" }\n",
    .inputs =
        (const field_spec[]){
            FROM_INPUTS,
            TO_INPUT,
            {.name = "type_id",
             .type = FIELD_INTEGER,
             .batch_wide = true,
             .help = "A label's id; the default association unless set."},
            {.name = "category",
             .type = FIELD_TEXT,
             .batch_wide = true,
             .default_json = "\"USER_DEFINED\"",
             .help = "Who defined that label; HUBSPOT_DEFINED for the built-in ones."},
            {0},
        },
    .safety = SAFETY_IDEMPOTENT,
    .detail = "associate/default",
    .run = run_write,
    BATCHED,
};

const action_spec HUBSPOT_DISSOCIATE = {
    .name = "dissociate",
    .summary = "Ends every link between two records.",
    .example = "- hubspot.dissociate: { object: contacts, id: \"501\", to_object: companies, "
               "to_id: \"502\" }\n",
    .inputs = (const field_spec[]){FROM_INPUTS, TO_INPUT, {0}},
    .safety = SAFETY_IDEMPOTENT,
    .detail = "archive",
    .run = run_write,
    BATCHED,
};

const action_spec HUBSPOT_ASSOCIATIONS = {
    .name = "associations",
    .summary = "Gives a list of the records that one is linked to, each with its `id` and `types`.",
    .example = "- id: employers\n  hubspot.associations: { object: contacts, id: \"501\", "
               "to_object: companies }\n",
    .inputs = (const field_spec[]){FROM_INPUTS, {0}},
    .safety = SAFETY_READ,
    .detail = "read",
    .run = run_read,
    BATCHED,
};
