/* search.c: finds entities in Reltio's index: a list at once, or changes as they come. */
#include <inttypes.h>

#include "connector/overlap.h"
#include "connector/reltio/api.h"

enum {
    RESULTS_MAX = 10000 /* Reltio pages no further. */
};

/* clang-format off */
#define SEARCH_INPUTS                                                                              \
    RELTIO_FILTER_INPUTS,                                                                          \
    {.name = "allow_long_filter", .type = FIELD_BOOL,                                              \
     .help = "Send a filter of over 256 characters, to a tenant known to read it whole."},         \
    RELTIO_VIEW_INPUTS
/* clang-format on */

typedef struct search_page {
    value filter, view;
    text sort;
    bool descending;
    int64_t offset, size;
} search_page;

static status fetch_page(context *ctx, search_page page, value *entities, error *err)
{
    arena *mem = ctx->mem;
    map_builder body = {.mem = mem};
    map_put_all(&body, page.view);
    if (page.filter.kind != VALUE_NULL)
        map_put(&body, TEXT("filter"), page.filter);
    map_put(&body, TEXT("sort"), value_text(page.sort));
    map_put(&body, TEXT("order"), value_string(page.descending ? "desc" : "asc"));
    map_put(&body, TEXT("offset"), value_int(mem, page.offset));
    map_put(&body, TEXT("max"), value_int(mem, page.size));
    net_request request = {.method = "POST", .url = "entities/_search", .effect = NET_READ};
    return reltio_call(ctx, request, map_finish(&body), entities, err);
}

/* Without this option, a filter also matches values that lost to another source's. */
static value view_for_search(arena *mem, value wide_inputs, value inputs)
{
    value view = reltio_view(mem, wide_inputs);
    if (value_is_true(map_get(inputs, "match_all_values")))
        return view;
    bool ov_only = map_text(view, "options").len > 0;
    return map_with(mem, view, TEXT("options"),
                    value_string(ov_only ? "ovOnly,searchByOv" : "searchByOv"));
}

static status run_search(context *ctx, batch *work, error *err)
{
    arena *mem = ctx->mem;
    value inputs = work->items->inputs;
    int64_t limit = map_int(inputs, "limit", RESULTS_MAX);
    if (limit < 1 || limit > RESULTS_MAX)
        return error_set(err, STATUS_INVALID,
                         "`limit` must be from 1 to %d; for more, use reltio.scan", RESULTS_MAX);
    search_page page = {.view = view_for_search(mem, work->target->inputs, inputs),
                        .sort = map_text(inputs, "sort"),
                        .descending = value_is_true(map_get(inputs, "descending"))};
    TRY(reltio_filter(mem, RELTIO_ENTITIES, inputs, NULL, &page.filter, err));

    value *found = NULL;
    size_t count = 0;
    for (bool more = true; more && page.offset < limit; page.offset += page.size) {
        page.size =
            limit - page.offset < RELTIO_SEARCH_PAGE ? limit - page.offset : RELTIO_SEARCH_PAGE;
        value entities = VALUE_NIL;
        TRY(fetch_page(ctx, page, &entities, err));
        for (size_t i = 0; i < list_count(entities); i++)
            arena_push(mem, found, count, entities.items[i]);
        more = (int64_t)list_count(entities) >= page.size;
    }
    if (count >= RESULTS_MAX && map_get(inputs, "limit").kind == VALUE_NULL)
        return error_set(err, STATUS_TOO_LARGE,
                         "the search matches %d entities or more, and Reltio gives no more than "
                         "that; use reltio.scan, or set `limit`",
                         RESULTS_MAX);
    item_done(work->items, value_list(found, count));
    return STATUS_OK;
}

const action_spec RELTIO_SEARCH = {
    .name = "search",
    .summary = "Gives a list of the entities that match. The index lags behind writes.",
    .example = "- id: found\n"
               "  reltio.search:\n"
               "    type: Individual\n"
               "    where: { attributes.Email: mira@example.com }\n",
    .inputs =
        (const field_spec[]){
            SEARCH_INPUTS,
            {.name = "match_all_values",
             .type = FIELD_BOOL,
             .help = "Also match values that did not survive."},
            {.name = "sort",
             .type = FIELD_TEXT,
             .default_json = "\"uri\"",
             .help = "The path to order by."},
            {.name = "descending", .type = FIELD_BOOL, .help = "Reverse the order."},
            {.name = "limit",
             .type = FIELD_INTEGER,
             .help = "The most to give. Without it, 10,000 matches or more are an error."},
            {0},
        },
    .safety = SAFETY_READ,
    .open = web_open,
    .footprint = reltio_reads_all,
    .preview = reltio_preview_all,
    .run = run_search,
};

static status fetch_changes(context *ctx, value inputs, overlap_query query, value *records,
                            error *err)
{
    arena *mem = ctx->mem;
    search_page page = {.view = view_for_search(mem, inputs, inputs),
                        .sort = query.tie ? TEXT("uri") : TEXT("updatedTime"),
                        .offset = query.offset,
                        .size = RELTIO_SEARCH_PAGE};
    const char *window = string_format(mem, "%s(updatedTime,%" PRId64 ")",
                                       query.tie ? "equals" : "gte", query.from_ms);
    TRY(reltio_filter(mem, RELTIO_ENTITIES, inputs, window, &page.filter, err));
    return fetch_page(ctx, page, records, err);
}

static status open_changes(context *ctx, value state, value cursor, source **out, error *err)
{
    static const overlap_search CHANGES = {.page_size = RELTIO_SEARCH_PAGE,
                                           .id_field = "uri",
                                           .time_field = "updatedTime",
                                           .fetch = fetch_changes};
    return overlap_open(&CHANGES, state, cursor, out, err);
}

const action_spec RELTIO_CHANGES = {
    .name = "changes",
    .summary = "Gives entities as they are created or changed. Only events show deletions and "
               "merge losers.",
    .batching = "200 entities a call.",
    .example = "- id: changed\n  reltio.changes: { type: Organization, since: 2025-01-01 }\n",
    .inputs = (const field_spec[]){SEARCH_INPUTS, OVERLAP_INPUTS, {0}},
    .outputs = RELTIO_OBJECT_OUTPUTS,
    .safety = SAFETY_READ,
    .open = web_open,
    .footprint = reltio_reads_all,
    .run = overlap_run,
    .open_stream = open_changes,
    .polls = true,
};
