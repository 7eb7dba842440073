/* upsert.c: writes entities, relations and foreign ids, all keyed by crosswalk. */
#include "base/limits.h"
#include "connector/overlap.h"
#include "connector/reltio/api.h"
#include "format/json.h"
#include "formula/reltio_attributes.h"

/* clang-format off */
#define MAX_BATCH_INPUT                                                                            \
    {.name = "max_batch", .type = FIELD_INTEGER, .batch_wide = true, .default_json = "100",        \
     .help = "Records a call, up to 1,000."}

#define UPSERT_INPUTS                                                                              \
    {.name = "type", .type = FIELD_TEXT, .required = true, .help = "Its type, by name or URI."},   \
    RELTIO_CROSSWALK_INPUTS,                                                                       \
    {.name = "attributes", .type = FIELD_MAP,                                                      \
     .help = "A plain map: a list is several values, a map is nested, and null clears."},          \
    {.name = "updated_at",                                                                         \
     .help = "When the source changed it, for rules where the most recent value wins."},           \
    {.name = "deleted_at", .help = "When the source deleted it. This retires its values."},        \
    {.name = "replace", .type = FIELD_BOOL, .batch_wide = true,                                    \
     .help = "Erase the attributes that this crosswalk gave before and now leaves out."},          \
    {.name = "options", .type = FIELD_NAMES, .batch_wide = true,                                   \
     .help = "More of Reltio's options, such as updateAttributeUpdateDates."},                     \
    MAX_BATCH_INPUT
/* clang-format on */

static const field_spec OUTPUTS[] = {
    {.name = "source", .type = FIELD_TEXT, .help = "As given."},
    {.name = "crosswalk", .type = FIELD_TEXT, .help = "As given."},
    {.name = "uri", .type = FIELD_TEXT, .help = "Of what was written."},
    {.name = "success",
     .type = FIELD_BOOL,
     .help = "True. A refused record fails, with Reltio's code and message in `error`."},
    {.name = "error", .help = "Null."},
    {0},
};

static status add_date(arena *mem, value *crosswalk, const char *key, value inputs,
                       const char *input, error *err)
{
    value given = map_get(inputs, input);
    int64_t time_ms = 0;
    if (given.kind == VALUE_NULL || (given.kind == VALUE_TEXT && given.len == 0))
        return STATUS_OK;
    if (!overlap_time_ms(given, &time_ms) || time_ms > INT64_MAX / MILLISECOND_US || time_ms < 0)
        return error_set(err, STATUS_INVALID,
                         "`%s` is %s, not a time such as 2025-01-31T08:00:00Z; use to_time()",
                         input, json_excerpt(mem, given, 100));
    *crosswalk = map_with(mem, *crosswalk, text_of(key), value_time(time_ms * MILLISECOND_US, 0));
    return STATUS_OK;
}

static value list_of_one(arena *mem, value item)
{
    return value_list(arena_copy(mem, &item, sizeof item), 1);
}

static status make_record(arena *mem, const char *group, value inputs, value *out, error *err)
{
    value crosswalk = VALUE_NIL;
    value attributes = VALUE_NIL;
    TRY(reltio_crosswalk(mem, inputs, &crosswalk, err));
    TRY(add_date(mem, &crosswalk, "updateDate", inputs, "updated_at", err));
    TRY(add_date(mem, &crosswalk, "deleteDate", inputs, "deleted_at", err));
    TRY(reltio_attributes_make(mem, map_get(inputs, "attributes"), &attributes, err));
    *out = MAP_OF(mem, {"type", reltio_config_uri(mem, group, map_text(inputs, "type"))},
                  {"attributes", attributes}, {"crosswalks", list_of_one(mem, crosswalk)});
    return STATUS_OK;
}

static status set_payload(arena *mem, batch_item *item, value record, error *err)
{
    TRY(json_encode(mem, record, &item->payload, err));
    item->size_bytes = item->payload.len + 1;
    return STATUS_OK;
}

static status prepare_entity(const target *t, arena *mem, batch_item *item, error *err)
{
    value record = VALUE_NIL;
    TRY(make_record(mem, "entityTypes", item->inputs, &record, err));
    return set_payload(mem, item, record, err);
}

static status add_end(arena *mem, value *record, const char *key, value given, error *err)
{
    value end = VALUE_NIL;
    if (given.kind == VALUE_MAP) {
        TRY(reltio_crosswalk(mem, given, &end, err));
        end = MAP_OF(mem, {"crosswalks", list_of_one(mem, end)});
    } else {
        const char *uri = NULL;
        TRY(reltio_object_uri(mem, RELTIO_ENTITIES, given, &uri, err));
        end = MAP_OF(mem, {"objectURI", value_string(uri)});
    }
    *record = map_with(mem, *record, text_of(key), end);
    return STATUS_OK;
}

static status prepare_relation(const target *t, arena *mem, batch_item *item, error *err)
{
    value record = VALUE_NIL;
    TRY(make_record(mem, "relationTypes", item->inputs, &record, err));
    if (add_end(mem, &record, "startObject", map_get(item->inputs, "start"), err) != STATUS_OK)
        return error_prefix(err, "in `start`, ");
    if (add_end(mem, &record, "endObject", map_get(item->inputs, "end"), err) != STATUS_OK)
        return error_prefix(err, "in `end`, ");
    return set_payload(mem, item, record, err);
}

static value write_query(arena *mem, value inputs)
{
    value given = map_get(inputs, "options");
    value more = field_names(&given);
    buf options = buf_make(LIMIT_RECORD_BYTES);
    if (!value_is_true(map_get(inputs, "replace")))
        buf_add_string(&options, "partialOverride");
    for (size_t i = 0; i < more.len; i++)
        buf_format(&options, "%s%.*s", options.len ? "," : "",
                   TEXT_ARGS(value_as_text(more.items[i])));
    text joined = buf_take(&options, mem);
    return MAP_OF(mem, {"options", joined.len ? value_text(joined) : VALUE_NIL},
                  {"returnObjects", value_bool(false)});
}

static status run_upsert(context *ctx, batch *work, error *err)
{
    const target *t = work->target;
    status outcome =
        reltio_post(ctx, work, t->action->detail, write_query(ctx->mem, t->inputs), err);
    for (size_t i = 0; i < work->count; i++) {
        batch_item *item = &work->items[i];
        if (item->state == ITEM_DONE)
            item->output =
                MAP_OF(ctx->mem, {"source", map_get(item->inputs, "source")},
                       {"crosswalk", map_get(item->inputs, "crosswalk")}, {"uri", item->output},
                       {"success", value_bool(true)}, {"error", VALUE_NIL});
    }
    return outcome;
}

static void entity_footprint(const target *t, value inputs, footprint *touches)
{
    touches->add(touches, reltio_touch_crosswalk(touches->mem, RELTIO_ENTITIES, inputs, true));
}

static void relation_footprint(const target *t, value inputs, footprint *touches)
{
    arena *mem = touches->mem;
    touches->add(touches, reltio_touch_crosswalk(mem, RELTIO_RELATIONS, inputs, true));
    const value ends[] = {map_get(inputs, "start"), map_get(inputs, "end")};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        touches->add(touches, ends[i].kind == VALUE_MAP
                                  ? reltio_touch_crosswalk(mem, RELTIO_ENTITIES, ends[i], false)
                                  : reltio_touch_uri(mem, RELTIO_ENTITIES, ends[i], false));
}

static void preview_relation(value batch_wide, value inputs, action_preview *out)
{
    reltio_preview_crosswalk(batch_wide, inputs, out);
    out->resource = value_string(RELTIO_RELATIONS);
}

#define POST_BATCHING "100 records or 10 MB a call, and less after a 413 or a time-out."

const action_spec RELTIO_UPSERT_ENTITY = {
    .name = "upsert_entity",
    .summary = "Creates or updates the entity that has this crosswalk. Attributes left out stay as "
               "they are.",
    .batching = POST_BATCHING,
    .example = "- reltio.upsert_entity:\n"
               "    type: Individual\n"
               "    source: CRM\n"
               "    crosswalk: \"42\"\n"
               "    attributes: { FirstName: Mira, Phone: [{ Number: 555-0100 }] }\n",
    .inputs = (const field_spec[]){UPSERT_INPUTS, {0}},
    .outputs = OUTPUTS,
    .safety = SAFETY_IDEMPOTENT,
    .records_max = 100,
    .detail = RELTIO_ENTITIES,
    .open = reltio_open_post,
    .footprint = entity_footprint,
    .preview = reltio_preview_crosswalk,
    .prepare = prepare_entity,
    .run = run_upsert,
};

const action_spec RELTIO_UPSERT_RELATION = {
    .name = "upsert_relation",
    .summary = "Creates or updates the relation that has this crosswalk.",
    .batching = POST_BATCHING,
    .example = "- reltio.upsert_relation:\n"
               "    type: Employment\n"
               "    source: CRM\n"
               "    crosswalk: 42-org-1\n"
               "    start: { source: CRM, crosswalk: \"42\" }\n"
               "    end: { source: ERP, crosswalk: org-1 }\n",
    .inputs =
        (const field_spec[]){
            {.name = "start",
             .required = true,
             .help = "An entity: a map of `source`, `crosswalk` and `source_table`, or a URI."},
            {.name = "end", .required = true, .help = "The other entity, in the same way."},
            UPSERT_INPUTS,
            {0},
        },
    .outputs = OUTPUTS,
    .safety = SAFETY_IDEMPOTENT,
    .records_max = 100,
    .detail = RELTIO_RELATIONS,
    .open = reltio_open_post,
    .footprint = relation_footprint,
    .preview = preview_relation,
    .prepare = prepare_relation,
    .run = run_upsert,
};

static bool is_same_crosswalk(value a, value b)
{
    return text_equal(map_text(a, "type"), map_text(b, "type")) &&
           text_equal(map_text(a, "value"), map_text(b, "value")) &&
           text_equal(map_text(a, "sourceTable"), map_text(b, "sourceTable"));
}

/* One of the entity's live crosswalks, marked to find it again and to change none of its values. */
static value anchor_of(arena *mem, value crosswalks)
{
    for (size_t i = 0; i < list_count(crosswalks); i++) {
        value known = crosswalks.items[i];
        if (map_text(known, "deleteDate").len)
            continue;
        value anchor =
            MAP_OF(mem, {"type", map_get(known, "type")}, {"value", map_get(known, "value")},
                   {"dataProvider", value_bool(false)}, {"contributorProvider", value_bool(true)});
        value table = map_get(known, "sourceTable");
        return table.kind == VALUE_NULL ? anchor
                                        : map_with(mem, anchor, TEXT("sourceTable"), table);
    }
    return VALUE_NIL;
}

/* An entity that has the crosswalk is left alone: the write would come back as one more event. */
static status prepare_addition(arena *mem, batch_item *item, value entity, error *err)
{
    value added = VALUE_NIL;
    TRY(reltio_crosswalk(mem, item->inputs, &added, err));
    value crosswalks = map_get(entity, "crosswalks");
    for (size_t i = 0; i < list_count(crosswalks); i++) {
        if (is_same_crosswalk(crosswalks.items[i], added)) {
            item_done(item, value_text(reltio_uri_of(entity)));
            return STATUS_OK;
        }
    }
    value pair[] = {anchor_of(mem, crosswalks),
                    map_with(mem, added, TEXT("dataProvider"), value_bool(false))};
    if (pair[0].kind == VALUE_NULL)
        return error_set(err, STATUS_INVALID, "%.*s has no live crosswalk to attach another to",
                         TEXT_ARGS(reltio_uri_of(entity)));
    value record = MAP_OF(mem, {"type", map_get(entity, "type")},
                          {"crosswalks", value_list(pair, COUNT_OF(pair))});
    return set_payload(mem, item, record, err);
}

static status run_add_crosswalk(context *ctx, batch *work, error *err)
{
    reltio_wanted *wanted = NULL;
    size_t count = 0;
    value view = MAP_OF(ctx->mem, {"select", value_string("uri,type,crosswalks")});
    TRY(reltio_fetch_items(ctx, work, RELTIO_ENTITIES, view, &wanted, &count, err));
    for (size_t i = 0; i < count; i++)
        if (wanted[i].item->state == ITEM_UNKNOWN &&
            prepare_addition(ctx->mem, wanted[i].item, wanted[i].found, err) != STATUS_OK)
            item_fail_with(ctx, wanted[i].item, err);
    return run_upsert(ctx, work, err);
}

/* Adding another crosswalk to the entity is no reason to give up on this one. */
static void addition_footprint(const target *t, value inputs, footprint *touches)
{
    arena *mem = touches->mem;
    touch own = reltio_touch_uri(mem, RELTIO_ENTITIES, map_get(inputs, "uri"), true);
    value both[] = {own.key, reltio_touch_crosswalk(mem, RELTIO_ENTITIES, inputs, true).identity};
    own.identity = value_list(arena_copy(mem, both, sizeof both), COUNT_OF(both));
    touches->add(touches, own);
}

const action_spec RELTIO_ADD_CROSSWALK = {
    .name = "add_crosswalk",
    .summary = "Stores a foreign id on an entity, owning no values. If another entity has it, "
               "Reltio merges the two.",
    .batching =
        "One read and one write for 100 entities; no write for those that have the crosswalk.",
    .example = "- reltio.add_crosswalk:\n"
               "    uri: entities/0a1B2c\n"
               "    source: Salesforce\n"
               "    crosswalk: 001000000000001AAA\n",
    .inputs =
        (const field_spec[]){
            {.name = "uri",
             .type = FIELD_TEXT,
             .required = true,
             .help = "The entity's URI or id."},
            RELTIO_CROSSWALK_INPUTS,
            MAX_BATCH_INPUT,
            {0},
        },
    .outputs = OUTPUTS,
    .safety = SAFETY_IDEMPOTENT,
    .records_max = 100,
    .detail = RELTIO_ENTITIES,
    .open = reltio_open_post,
    .footprint = addition_footprint,
    .preview = reltio_preview_uri,
    .run = run_add_crosswalk,
};
