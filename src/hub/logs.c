/* logs.c: see logs.h. */
#include "hub/logs.h"

#include "engine/summary.h"
#include "hub/period.h"
#include "value/map.h"

static value line_json(arena *mem, const found_line *found)
{
    map_builder out = {.mem = mem};
    map_put_all(&out, summary_logs_json(mem, &found->line, 1).items[0]);
    map_put_all(&out, MAP_OF(mem, {"job_id", summary_id_json(mem, found->job)},
                             {"recipe", value_string(found->recipe)},
                             {"environment", value_string(found->environment)}));
    return map_finish(&out);
}

status logs_search(store *db, arena *mem, log_filter filter, const char *since, const char *until,
                   value *out, error *err)
{
    filter.until_us = INT64_MAX;
    if (since)
        TRY(period_parse_moment(since, clock_now_us(), false, &filter.since_us, err));
    if (until)
        TRY(period_parse_moment(until, clock_now_us(), true, &filter.until_us, err));
    found_line *lines = NULL;
    size_t count = 0;
    size_t limit = filter.limit++;
    TRY(store_logs_search(db, mem, &filter, &lines, &count, err));
    value next = count > limit ? summary_id_json(mem, lines[limit - 1].line.sequence) : VALUE_NIL;
    count -= count > limit;
    value *items = arena_array(mem, value, count);
    for (size_t i = 0; i < count; i++)
        items[i] = line_json(mem, &lines[i]);
    *out = MAP_OF(mem, {"logs", value_list(items, count)}, {"next", next});
    return STATUS_OK;
}
