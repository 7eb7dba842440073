/* records.c: reads and writes CRM records by id or by a unique property, 100 a call. */
#include "connector/hubspot/api.h"
#include "connector/web_request.h"

static status make_properties(arena *mem, value record, value *out, error *err)
{
    map_builder properties = {.mem = mem};
    for (size_t i = 0; i < map_count(record); i++) {
        value written = VALUE_NIL;
        TRY(hubspot_property_text(mem, map_key(record, i), map_item(record, i), &written, err));
        map_put(&properties, map_key(record, i), written);
    }
    *out = map_finish(&properties);
    return STATUS_OK;
}

static value id_of(const target *t, value inputs)
{
    if (t->action != &HUBSPOT_UPSERT)
        return map_get(inputs, "id");
    value record = map_get(inputs, "record");
    const value *id = map_find(record, map_text(t->inputs, "key"));
    return id ? *id : record.kind == VALUE_UNKNOWN ? value_unknown(record.origin) : VALUE_NIL;
}

static status make_input(const target *t, arena *mem, const batch_item *item, size_t position,
                         value *out, error *err)
{
    map_builder input = {.mem = mem};
    text key = map_text(t->inputs, "key");
    if (t->action != &HUBSPOT_CREATE) {
        text id = value_as_text(id_of(t, item->inputs));
        if (text_trim(id).len == 0)
            return error_set(err, STATUS_INVALID, "the record has no %s to find it by",
                             key.len ? text_string(mem, key) : "id");
        map_put(&input, TEXT("id"), value_text(id));
    }
    value record = map_get(item->inputs, "record");
    if (record.kind == VALUE_MAP) {
        /* HubSpot would refuse the whole request for one unknown name. */
        for (size_t i = 0; i < map_count(record); i++)
            TRY(hubspot_check_property(t->state, map_key(record, i), err));
        TRY(make_properties(mem, record, &record, err));
        map_put(&input, TEXT("properties"), record);
        map_put(&input, TEXT("objectWriteTraceId"),
                value_string(string_format(mem, "%zu", position)));
        if (key.len)
            map_put(&input, TEXT("idProperty"), value_text(key));
    }
    *out = map_finish(&input);
    return STATUS_OK;
}

static bool has_value(value result, text property, text wanted)
{
    const value *held = map_find(map_get(result, "properties"), property);
    if (!held || wanted.len == 0)
        return false;
    return text_is(property, "email") ? text_equal_nocase(value_as_text(*held), text_trim(wanted))
                                      : text_equal(value_as_text(*held), wanted);
}

/* Results come in any order, and need not repeat the trace id. */
static bool answers(const target *t, value result, value input)
{
    text trace = map_text(result, "objectWriteTraceId");
    if (trace.len && map_text(input, "objectWriteTraceId").len)
        return text_equal(trace, map_text(input, "objectWriteTraceId"));
    text key = map_text(t->inputs, "key");
    text id = map_text(input, "id");
    if (id.len)
        return key.len ? has_value(result, key, id) : text_equal(map_text(result, "id"), id);
    const hubspot_object *object = t->state;
    for (size_t i = 0; i < map_count(object->unique); i++) {
        const value *sent = map_find(map_get(input, "properties"), map_key(object->unique, i));
        if (sent && has_value(result, map_key(object->unique, i), value_as_text(*sent)))
            return true;
    }
    return false;
}

static value result_for(const target *t, value results, value input, bool alone)
{
    for (size_t i = 0; i < list_count(results); i++)
        if (alone || answers(t, results.items[i], input))
            return results.items[i];
    return VALUE_NIL;
}

static value error_for(value errors, value input, bool alone)
{
    for (size_t i = 0; i < list_count(errors); i++)
        if (alone ||
            hubspot_error_names(errors.items[i], "objectWriteTraceId",
                                map_text(input, "objectWriteTraceId")) ||
            hubspot_error_names(errors.items[i], "ids", map_text(input, "id")))
            return errors.items[i];
    return VALUE_NIL;
}

static void settle(context *ctx, const target *t, batch_item **items, const value *inputs,
                   size_t count, value answer)
{
    for (size_t i = 0; i < count; i++) {
        value result = result_for(t, map_get(answer, "results"), inputs[i], count == 1);
        value problem = error_for(map_get(answer, "errors"), inputs[i], count == 1);
        bool is_absent = text_is(map_text(problem, "category"), "OBJECT_NOT_FOUND");
        if (t->action == &HUBSPOT_DELETE)
            item_done(items[i], inputs[i]);
        else if (result.kind == VALUE_MAP || (t->action == &HUBSPOT_GET && is_absent))
            item_done(items[i], result);
        else if (t->action == &HUBSPOT_CREATE && problem.kind == VALUE_NULL)
            items[i]->state = ITEM_UNKNOWN; /* It may be among the results, unrecognised. */
        else
            hubspot_item_fail(ctx, items[i], problem);
    }
}

static status run(context *ctx, batch *work, error *err)
{
    const target *t = work->target;
    const hubspot_object *object = t->state;
    hubspot_batch call = {
        .url = string_format(ctx->mem, HUBSPOT_OBJECTS_PATH "/%s/batch/%s", object->name,
                             (const char *)t->action->detail),
        .effect = web_effect(t->safety),
        .extra = map_empty(),
        .make_input = make_input,
        .settle = settle,
    };
    if (t->action == &HUBSPOT_GET) {
        text key = map_text(t->inputs, "key");
        call.extra =
            MAP_OF(ctx->mem, {"properties", hubspot_property_names(ctx->mem, t->inputs, key)});
        if (key.len)
            call.extra = map_with(ctx->mem, call.extra, TEXT("idProperty"), value_text(key));
    }
    return hubspot_batch_run(ctx, work, &call, err);
}

static bool is_given(value held)
{
    return held.kind == VALUE_UNKNOWN || text_trim(value_as_text(held)).len > 0;
}

/* HubSpot keeps an address in lower case, so each spelling of it is the same record. */
static touch touch_record(arena *mem, const hubspot_object *object, text key, value id, bool writes)
{
    touch own = hubspot_touch(object->name, key, id, writes);
    if (text_is(key, "email") && id.kind == VALUE_TEXT)
        own.identity = value_text(text_lower(mem, text_trim(value_as_text(id))));
    return own;
}

/* Each unique property is a resource of its own: two records that claim one value go in order. */
static void touch_unique_values(const hubspot_object *object, value record, footprint *touches)
{
    for (size_t i = 0; i < map_count(object->unique); i++) {
        text name = map_key(object->unique, i);
        const value *claimed = record.kind == VALUE_UNKNOWN ? &record : map_find(record, name);
        const char *resource =
            string_format(touches->mem, "%s.%.*s", object->name, TEXT_ARGS(name));
        if (claimed && is_given(*claimed))
            touches->add(touches, hubspot_touch(resource, name, *claimed, true));
    }
}

static void keyed_footprint(const target *t, value inputs, footprint *touches)
{
    const hubspot_object *object = t->state;
    touches->add(touches, touch_record(touches->mem, object, map_text(t->inputs, "key"),
                                       id_of(t, inputs), t->safety != SAFETY_READ));
    touch_unique_values(object, map_get(inputs, "record"), touches);
}

/* A new record is known by its first unique value; without one, any read might find it. */
static void create_footprint(const target *t, value inputs, footprint *touches)
{
    const hubspot_object *object = t->state;
    value record = map_get(inputs, "record");
    touch own = {.resource = text_of(object->name), .writes = true};
    for (size_t i = 0; i < map_count(record) && own.field.len == 0; i++)
        if (map_find(object->unique, map_key(record, i)) && is_given(map_item(record, i)))
            own = touch_record(touches->mem, object, map_key(record, i), map_item(record, i), true);
    touches->add(touches, own);
    touch_unique_values(object, record, touches);
}

static void preview_upsert(value batch_wide, value inputs, action_preview *out)
{
    hubspot_preview_all(batch_wide, inputs, out);
    preview_key(out, out->resource, map_get(batch_wide, "key"), map_get(inputs, "record"));
}

static void preview_by_id(value batch_wide, value inputs, action_preview *out)
{
    hubspot_preview_all(batch_wide, inputs, out);
    preview_key(out, out->resource, value_string("id"), inputs);
    if (map_get(batch_wide, "key").kind != VALUE_NULL)
        out->key_fields = map_get(batch_wide, "key");
}

/* Without the account's schema, only a contact's address is known to be unique. */
static void preview_create(value batch_wide, value inputs, action_preview *out)
{
    hubspot_preview_all(batch_wide, inputs, out);
    value record = map_get(inputs, "record");
    bool by_email =
        text_is(value_as_text(out->resource), "contacts") && map_find(record, TEXT("email"));
    preview_key(out, out->resource, by_email ? value_string("email") : VALUE_NIL, record);
}

static status open_create(context *ctx, target *t, error *err)
{
    t->applies_in_order = true;
    return hubspot_open(ctx, t, err);
}

/* clang-format off */
#define RECORD_INPUT                                                                               \
    {.name = "record", .type = FIELD_MAP, .required = true,                                        \
     .help = "Properties by internal name. Null clears one, and a list is several choices."}

#define BATCHED                                                                                    \
    .batching = "100 records a call.", .outputs = HUBSPOT_RECORD_OUTPUTS,                          \
    .records_max = HUBSPOT_INPUTS_MAX, .run = run
/* clang-format on */

const action_spec HUBSPOT_GET = {
    .name = "get",
    .summary = "Gives one record, or null. It sees the latest write.",
    .example =
        "- id: contact\n  hubspot.get: { object: contacts, key: email, id: mira@example.com }\n",
    .inputs =
        (const field_spec[]){
            HUBSPOT_OBJECT_INPUT, HUBSPOT_ID_INPUTS, HUBSPOT_PROPERTIES_INPUT, {0}},
    .safety = SAFETY_READ,
    .detail = "read",
    .preview = preview_by_id,
    .open = hubspot_open,
    .footprint = keyed_footprint,
    BATCHED,
};

const action_spec HUBSPOT_CREATE = {
    .name = "create",
    .summary = "Creates a record. Prefer upsert: a create whose reply is lost ends in doubt.",
    .example = "- hubspot.create: { object: deals, record: { dealname: Renewal } }\n",
    .inputs = (const field_spec[]){HUBSPOT_OBJECT_INPUT, RECORD_INPUT, {0}},
    .safety = SAFETY_UNSAFE,
    .detail = "create",
    .preview = preview_create,
    .open = open_create,
    .footprint = create_footprint,
    BATCHED,
};

const action_spec HUBSPOT_UPDATE = {
    .name = "update",
    .summary = "Changes the given properties of a record that exists.",
    .example = "- hubspot.update: { object: deals, id: \"501\", record: { amount: 1200 } }\n",
    .inputs = (const field_spec[]){HUBSPOT_OBJECT_INPUT, HUBSPOT_ID_INPUTS, RECORD_INPUT, {0}},
    .safety = SAFETY_IDEMPOTENT,
    .detail = "update",
    .preview = preview_by_id,
    .open = hubspot_open,
    .footprint = keyed_footprint,
    BATCHED,
};

const action_spec HUBSPOT_UPSERT = {
    .name = "upsert",
    .summary = "Updates the record that has this value of `key`, or creates it. `new` tells which.",
    .example = "- hubspot.upsert:\n    object: contacts\n    key: external_id\n"
               "    record: { external_id: \"42\", lastname: Berg }\n",
    .inputs =
        (const field_spec[]){
            HUBSPOT_OBJECT_INPUT,
            {.name = "key",
             .type = FIELD_TEXT,
             .required = true,
             .batch_wide = true,
             .help = "A unique property of `record`. A custom one is safer than email."},
            RECORD_INPUT,
            {0},
        },
    .safety = SAFETY_IDEMPOTENT,
    .detail = "upsert",
    .preview = preview_upsert,
    .open = hubspot_open,
    .footprint = keyed_footprint,
    BATCHED,
};

const action_spec HUBSPOT_DELETE = {
    .name = "delete",
    .summary = "Archives a record. One that is gone already counts as deleted.",
    .example = "- hubspot.delete: { object: deals, id: \"501\" }\n",
    .inputs =
        (const field_spec[]){
            HUBSPOT_OBJECT_INPUT,
            {.name = "id", .type = FIELD_TEXT, .required = true, .help = "The record's id."},
            {0},
        },
    .safety = SAFETY_IDEMPOTENT,
    .detail = "archive",
    .preview = preview_by_id,
    .open = hubspot_open,
    .footprint = keyed_footprint,
    BATCHED,
};
