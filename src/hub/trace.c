/* trace.c: an event's outcome is its record's, so it is looked up and not kept twice. */
#include "hub/trace.h"

#include "engine/mask.h"
#include "engine/summary.h"
#include "value/map.h"

typedef struct record_search {
    arena *mem;
    value mask;
    const char *label;
    const char *state;
    value record;
} record_search;

static status match_record(void *self, arena *scratch, const record_row *row, error *err)
{
    record_search *search = self;
    if (strcmp(row->label, search->label) == 0) {
        search->state = outcome_name(row->outcome);
        record_row shown = mask_record(search->mask, scratch, row);
        search->record = value_copy(search->mem, summary_records_json(scratch, &shown, 1).items[0]);
    }
    return STATUS_OK;
}

static status trace_event(store *db, arena *mem, const event_row *event, value mask, value *out,
                          error *err)
{
    record_search search = {
        .mem = mem, .mask = mask, .state = event->is_open ? "waiting" : "skipped"};
    job_row job;
    if (event->job) {
        search.label = value_as_text(value_int(mem, event->position)).ptr;
        TRY(store_job_get(db, mem, event->job, &job, err));
        bool went_through = job.status == JOB_SUCCEEDED || job.status == JOB_PARTIAL;
        search.state = went_through ? "done" : job_status_name(job.status);
        TRY(summary_each_record(db, event->job, match_record, &search, err));
    }
    *out = MAP_OF(mem, {"id", summary_id_json(mem, event->sequence)},
                  {"recipe", value_string(event->recipe)},
                  {"received_at", value_time(event->received_us, 0)},
                  {"state", value_string(search.state)}, {"note", value_string(event->note)},
                  {"job_id", event->job ? summary_id_json(mem, event->job) : VALUE_NIL},
                  {"label", value_string(search.label)}, {"record", search.record},
                  {"event", mask_value(mask, mem, event->payload)});
    return STATUS_OK;
}

status trace_events(store *db, arena *mem, const event_filter *filter, value mask, value *out,
                    error *err)
{
    event_row *events = NULL;
    size_t count = 0;
    TRY(store_inbox_search(db, mem, filter, &events, &count, err));
    value *items = arena_array(mem, value, count);
    for (size_t i = 0; i < count; i++)
        TRY(trace_event(db, mem, &events[i], mask, &items[i], err));
    *out = value_list(items, count);
    return STATUS_OK;
}
