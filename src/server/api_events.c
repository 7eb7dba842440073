/* api_events.c: /api/v1/events: finds an event by a value in it, and follows it into its job. */
#include "engine/summary.h"
#include "hub/trace.h"
#include "server/route.h"

enum {
    LOG_PAGE_LINES = 1000
};

static status search_events(api_call *call, error *err)
{
    event_filter filter = {.environment = hub_environment(call->hub),
                           .recipe = api_query(call, "recipe"),
                           .value = map_text(call->query, "value"),
                           .before = map_int(call->query, "before", 0)};
    value events;
    TRY(api_limit(call, &filter.limit, err));
    TRY(trace_events(call->db, call->mem, &filter, hub_mask(call->hub, call->mem), &events, err));
    call->reply.json = MAP_OF(call->mem, {"events", events});
    return STATUS_OK;
}

/* The lines of the record with this label, "17", and of the items inside it, "17.2". */
static status find_logs(api_call *call, job_id job, text label, value *out, error *err)
{
    arena page = {0};
    value *lines = NULL;
    size_t line_count = 0;
    status outcome = STATUS_OK;
    size_t count = 1;
    for (int64_t after = 0; outcome == STATUS_OK && count > 0; arena_reset(&page)) {
        log_row *rows;
        outcome = store_logs_list(call->db, &page, job, after, LOG_PAGE_LINES, &rows, &count, err);
        for (size_t i = 0; outcome == STATUS_OK && i < count; i++) {
            after = rows[i].sequence;
            text record = text_of(rows[i].record);
            if (text_equal(text_cut(&record, '.'), label) && line_count < API_LIMIT_MAX)
                arena_push(call->mem, lines, line_count,
                           value_copy(call->mem, summary_logs_json(&page, &rows[i], 1).items[0]));
        }
    }
    arena_free(&page);
    *out = value_list(lines, line_count);
    return outcome;
}

static status trace_event(api_call *call, error *err)
{
    int64_t id = map_int(call->path, "id", 0);
    value found = VALUE_NIL;
    if (id > 0 && id < INT64_MAX) {
        event_filter filter = {
            .environment = hub_environment(call->hub), .before = id + 1, .limit = 1};
        TRY(trace_events(call->db, call->mem, &filter, hub_mask(call->hub, call->mem), &found,
                         err));
    }
    if (list_count(found) == 0 || map_int(found.items[0], "id", 0) != id)
        return error_set(err, STATUS_NOT_FOUND, "there is no event %s; see /api/v1/events",
                         api_path(call, "id"));

    value event = found.items[0];
    value job = VALUE_NIL;
    value logs = value_list(NULL, 0);
    job_id claimed_by = map_int(event, "job_id", 0);
    if (claimed_by) {
        job_summary summary;
        TRY(summary_load(call->db, call->mem, claimed_by, &summary, err));
        TRY(find_logs(call, claimed_by, map_text(event, "label"), &logs, err));
        job = summary_json(call->mem, &summary);
    }
    event = map_with(call->mem, event, TEXT("job"), job);
    call->reply.json = map_with(call->mem, event, TEXT("logs"), logs);
    return STATUS_OK;
}

const route EVENT_ROUTES[] = {
    {"GET", "/api/v1/events", ROLE_VIEWER, "Find events by a value in them, newest first",
     .handle = search_events,
     .query =
         (const field_spec[]){
             {.name = "value", .type = FIELD_TEXT, .help = "A text or number anywhere in it."},
             {.name = "recipe", .type = FIELD_TEXT, .help = "Only this recipe's."},
             {.name = "before", .type = FIELD_INTEGER, .help = "Only those older than this event."},
             API_LIMIT_FIELD,
             {0},
         }},
    {"GET", "/api/v1/events/{id}", ROLE_VIEWER,
     "Trace an event: its job, its outcome and its lines of the log", .handle = trace_event},
    {0},
};
