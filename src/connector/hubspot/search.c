/* search.c: finds records: by search, by listing them all, or by polling for changes. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "connector/hubspot/api.h"
#include "connector/overlap.h"

enum {
    SEARCH_PAGE = 200,
    RESULTS_MAX = 10000, /* HubSpot refuses to page further. */
    LIST_PAGE = 100,
};

static value condition(arena *mem, text property, const char *operator, value wanted)
{
    return MAP_OF(mem, {"propertyName", value_text(property)}, {"operator", value_string(operator)},
                  {wanted.kind == VALUE_LIST ? "values" : "value", wanted});
}

typedef struct query {
    const char *object;
    value properties;
    value *filters;
    size_t filter_count;
    text sort;
    bool descending;
} query;

static status add_conditions(arena *mem, query *q, value inputs, error *err)
{
    value where = map_get(inputs, "where");
    for (size_t i = 0; i < map_count(where); i++) {
        text name = map_key(where, i);
        value wanted = VALUE_NIL;
        TRY(hubspot_property_text(mem, name, map_item(where, i), &wanted, err));
        arena_push(mem, q->filters, q->filter_count,
                   wanted.len ? condition(mem, name, "EQ", wanted)
                              : MAP_OF(mem, {"propertyName", value_text(name)},
                                       {"operator", value_string("NOT_HAS_PROPERTY")}));
    }
    value filters = map_get(inputs, "filters");
    for (size_t i = 0; i < list_count(filters); i++)
        arena_push(mem, q->filters, q->filter_count, filters.items[i]);
    return STATUS_OK;
}

static status fetch_page(context *ctx, const query *q, size_t offset, value *answer, error *err)
{
    arena *mem = ctx->mem;
    void *link = NULL;
    TRY(connection_state(ctx, &link, err));
    value group = MAP_OF(mem, {"filters", value_list(q->filters, q->filter_count)});
    value sort = MAP_OF(mem, {"propertyName", value_text(q->sort)},
                        {"direction", value_string(q->descending ? "DESCENDING" : "ASCENDING")});
    value body = MAP_OF(mem, {"filterGroups", value_list(&group, q->filter_count > 0)},
                        {"sorts", value_list(&sort, 1)}, {"properties", q->properties},
                        {"limit", value_int(mem, SEARCH_PAGE)},
                        {"after", value_string(string_format(mem, "%zu", offset))});
    net_request request = {.method = "POST",
                           .url = string_format(mem, HUBSPOT_OBJECTS_PATH "/%s/search", q->object),
                           .effect = NET_READ,
                           .rate = &((hubspot_link *)link)->search_rate};
    return hubspot_call(ctx, request, body, answer, err);
}

/* Gives the first `limit` matches, or with 0 all of them. */
static status fetch_all(context *ctx, const query *q, size_t limit, value *out, error *err)
{
    value *found = NULL;
    size_t count = 0;
    for (bool more = true; more && count < (limit ? limit : RESULTS_MAX);) {
        value answer = VALUE_NIL;
        TRY(fetch_page(ctx, q, count, &answer, err));
        if (!limit && map_int(answer, "total", 0) > RESULTS_MAX)
            return error_set(err, STATUS_TOO_LARGE,
                             "the search matches over %d records, and HubSpot gives no more than "
                             "that; use hubspot.changes or hubspot.list, or set `limit`",
                             RESULTS_MAX);
        value results = map_get(answer, "results");
        for (size_t i = 0; i < list_count(results); i++)
            arena_push(ctx->mem, found, count, results.items[i]);
        more = list_count(results) > 0 && map_find(answer, TEXT("paging"));
    }
    *out = value_list(found, limit && count > limit ? limit : count);
    return STATUS_OK;
}

static query query_of(arena *mem, const target *t, value where)
{
    return (query){.object = ((const hubspot_object *)t->state)->name,
                   .properties = hubspot_property_names(
                       mem, t->inputs, map_count(where) == 1 ? map_key(where, 0) : TEXT("")),
                   .sort = map_text(t->inputs, "sort"),
                   .descending = value_is_true(map_get(t->inputs, "descending"))};
}

/* The property, if this search only asks that it equal some ASCII text. Other types of property
 * and other alphabets are compared by rules that we could not repeat to share out the results. */
static text simple_property(const hubspot_object *object, value inputs)
{
    value where = map_get(inputs, "where");
    if (map_count(where) != 1 || list_count(map_get(inputs, "filters")))
        return TEXT("");
    text wanted = value_as_text(map_item(where, 0));
    const value *described = map_find(object->schema, map_key(where, 0));
    bool simple = described && text_is(map_text(*described, "type"), "string") && wanted.len > 0 &&
                  text_trim(wanted).len == wanted.len;
    for (size_t i = 0; simple && i < wanted.len; i++)
        simple = (unsigned char)wanted.ptr[i] < 0x80;
    return simple ? map_key(where, 0) : TEXT("");
}

static void share_out(arena *mem, batch_item *item, value found, size_t limit)
{
    value where = map_get(item->inputs, "where");
    value *own = NULL;
    size_t count = 0;
    for (size_t i = 0; i < found.len && (!limit || count < limit); i++) {
        const value *held = map_find(map_get(found.items[i], "properties"), map_key(where, 0));
        if (held && text_equal_nocase(value_as_text(*held), value_as_text(map_item(where, 0))))
            arena_push(mem, own, count, found.items[i]);
    }
    item_done(item, value_list(own, count));
}

/* Settles, with one IN search, the simple searches on the first item's property. */
static status search_together(context *ctx, batch *work, size_t limit, error *err)
{
    arena *mem = ctx->mem;
    text property = simple_property(work->target->state, work->items->inputs);
    batch_item **members = arena_array(mem, batch_item *, work->count);
    value *wanted = arena_array(mem, value, work->count);
    size_t count = 0;
    for (size_t i = 0; property.len && i < work->count; i++) {
        value inputs = work->items[i].inputs;
        if (!text_equal(simple_property(work->target->state, inputs), property))
            continue;
        /* IN finds text only when it is given in lower case. */
        wanted[count] =
            value_text(text_lower(mem, value_as_text(map_item(map_get(inputs, "where"), 0))));
        members[count++] = &work->items[i];
    }
    if (count < 2)
        return STATUS_OK;
    query q = query_of(mem, work->target, map_get(work->items->inputs, "where"));
    arena_push(mem, q.filters, q.filter_count,
               condition(mem, property, "IN", value_list(wanted, count)));
    value found = VALUE_NIL;
    status outcome = fetch_all(ctx, &q, 0, &found, err);
    for (size_t i = 0; outcome == STATUS_OK && i < count; i++)
        share_out(mem, members[i], found, limit);
    return outcome == STATUS_INVALID || outcome == STATUS_TOO_LARGE ? STATUS_OK : outcome;
}

static status run_search(context *ctx, batch *work, error *err)
{
    int64_t limit = map_int(work->target->inputs, "limit", 0);
    if (map_get(work->target->inputs, "limit").kind != VALUE_NULL &&
        (limit < 1 || limit > RESULTS_MAX))
        return error_set(err, STATUS_INVALID, "`limit` must be from 1 to %d", RESULTS_MAX);
    TRY(search_together(ctx, work, (size_t)limit, err));
    for (batch_item *item = work->items; item < work->items + work->count; item++) {
        if (item->state != ITEM_UNKNOWN)
            continue;
        query q = query_of(ctx->mem, work->target, map_get(item->inputs, "where"));
        value found = VALUE_NIL;
        status outcome = add_conditions(ctx->mem, &q, item->inputs, err);
        if (outcome == STATUS_OK)
            outcome = fetch_all(ctx, &q, (size_t)limit, &found, err);
        if (outcome == STATUS_OK)
            item_done(item, found);
        else if (outcome == STATUS_INVALID || outcome == STATUS_TOO_LARGE)
            item_fail_with(ctx, item, err);
        else
            return outcome;
    }
    return STATUS_OK;
}

/* clang-format off */
#define FILTER_INPUTS                                                                              \
    {.name = "where", .type = FIELD_MAP, .help = "Properties, and the value each must equal."},    \
    {.name = "filters", .type = FIELD_LIST,                                                        \
     .help = "More conditions, as HubSpot writes them: propertyName, operator and value."}
/* clang-format on */

const action_spec HUBSPOT_SEARCH = {
    .name = "search",
    .summary = "Gives a list of the records that match. The index lags behind writes.",
    .batching = "Searches for one text property's value go 100 to a query.",
    .example =
        "- id: found\n  hubspot.search: { object: companies, where: { domain: example.com } }\n",
    .inputs =
        (const field_spec[]){
            HUBSPOT_OBJECT_INPUT,
            FILTER_INPUTS,
            HUBSPOT_PROPERTIES_INPUT,
            {.name = "sort",
             .type = FIELD_TEXT,
             .batch_wide = true,
             .default_json = "\"hs_object_id\"",
             .help = "The property to order by."},
            {.name = "descending",
             .type = FIELD_BOOL,
             .batch_wide = true,
             .help = "Reverse the order."},
            {.name = "limit",
             .type = FIELD_INTEGER,
             .batch_wide = true,
             .help = "The most to give. Without it, over 10,000 matches are an error."},
            {0},
        },
    .safety = SAFETY_READ,
    .records_max = HUBSPOT_INPUTS_MAX,
    .open = hubspot_open,
    .footprint = hubspot_reads_all,
    .preview = hubspot_preview_all,
    .run = run_search,
};

static status fetch_changes(context *ctx, value inputs, overlap_query window, value *records,
                            error *err)
{
    arena *mem = ctx->mem;
    query q = {.properties = hubspot_property_names(mem, inputs, TEXT(""))};
    TRY(hubspot_object_name(mem, map_text(inputs, "object"), &q.object, err));
    TRY(add_conditions(mem, &q, inputs, err));
    text modified =
        text_of(strcmp(q.object, "contacts") == 0 ? "lastmodifieddate" : "hs_lastmodifieddate");
    value from = value_string(string_format(mem, "%" PRId64, window.from_ms));
    arena_push(mem, q.filters, q.filter_count,
               condition(mem, modified, window.tie ? "EQ" : "GTE", from));
    q.sort = window.tie ? TEXT("hs_object_id") : modified;
    if (window.after_id.len)
        arena_push(mem, q.filters, q.filter_count,
                   condition(mem, q.sort, "GT", value_text(window.after_id)));
    value answer = VALUE_NIL;
    TRY(fetch_page(ctx, &q, 0, &answer, err));
    *records = map_get(answer, "results");
    return STATUS_OK;
}

static status open_changes(context *ctx, value state, value cursor, source **out, error *err)
{
    static const overlap_search CHANGES = {.page_size = SEARCH_PAGE,
                                           .id_field = "id",
                                           .time_field = "updatedAt",
                                           .fetch = fetch_changes};
    return overlap_open(&CHANGES, state, cursor, out, err);
}

const action_spec HUBSPOT_CHANGES = {
    .name = "changes",
    .summary =
        "Gives records as they are created or changed, however many. It does not show deletions.",
    .batching = "200 records a call.",
    .example = "- id: changed\n  hubspot.changes: { object: contacts, since: 2025-01-01 }\n",
    .inputs =
        (const field_spec[]){
            HUBSPOT_OBJECT_INPUT, FILTER_INPUTS, HUBSPOT_PROPERTIES_INPUT, OVERLAP_INPUTS, {0}},
    .outputs = HUBSPOT_RECORD_OUTPUTS,
    .safety = SAFETY_READ,
    .open = hubspot_open,
    .footprint = hubspot_reads_all,
    .run = overlap_run,
    .open_stream = open_changes,
    .polls = true,
};

typedef struct list_source {
    source base;
    arena mem;
    net_request request;
    buf after;
} list_source;

static status next_listed(source *base, context *ctx, source_page *page, error *err)
{
    list_source *self = (list_source *)base;
    net_request request = self->request;
    if (self->after.len)
        request.query =
            map_with(ctx->mem, request.query, TEXT("after"), value_text(buf_text(&self->after)));
    value answer = VALUE_NIL;
    TRY(hubspot_call(ctx, request, VALUE_NIL, &answer, err));
    value results = map_get(answer, "results");
    for (size_t i = 0; i < list_count(results); i++)
        arena_push(ctx->mem, page->items, page->count, (source_item){.value = results.items[i]});
    page->cursor = value_at_path(answer, TEXT("paging.next.after"));
    page->last = value_as_text(page->cursor).len == 0;
    buf_truncate(&self->after, 0);
    buf_add(&self->after, value_as_text(page->cursor));
    return STATUS_OK;
}

static void close_listed(source *base)
{
    list_source *self = (list_source *)base;
    arena_free(&self->mem);
    buf_free(&self->after);
    free(self);
}

static status open_listed(context *ctx, value state, value cursor, source **out, error *err)
{
    const char *object = NULL;
    TRY(hubspot_object_name(ctx->mem, map_text(state, "object"), &object, err));
    list_source *self = heap_zeroed(sizeof *self);
    self->base = (source){.next = next_listed, .close = close_listed};
    value parameters = MAP_OF(ctx->mem, {"limit", value_int(ctx->mem, LIST_PAGE)},
                              {"archived", map_get(state, "archived")},
                              {"properties", hubspot_property_names(ctx->mem, state, TEXT(""))});
    self->request =
        (net_request){.url = string_format(&self->mem, HUBSPOT_OBJECTS_PATH "/%s", object),
                      .query = value_copy(&self->mem, parameters),
                      .effect = NET_READ};
    self->after = buf_make(LIMIT_DOCUMENT_BYTES);
    buf_add(&self->after, value_as_text(cursor));
    *out = &self->base;
    return STATUS_OK;
}

const action_spec HUBSPOT_LIST = {
    .name = "list",
    .summary = "Gives every record of an object as a stream, without the search's lag.",
    .batching = "100 records a call.",
    .example = "- id: contacts\n  hubspot.list: { object: contacts, properties: [email, phone] }\n",
    .inputs =
        (const field_spec[]){
            HUBSPOT_OBJECT_INPUT,
            HUBSPOT_PROPERTIES_INPUT,
            {.name = "archived", .type = FIELD_BOOL, .help = "List the deleted records instead."},
            {0},
        },
    .safety = SAFETY_READ,
    .open = hubspot_open,
    .footprint = hubspot_reads_all,
    .run = overlap_run,
    .open_stream = open_listed,
};
