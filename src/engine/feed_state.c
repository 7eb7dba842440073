/* feed_state.c: how far a feed has got, as a note of the job. */
#include "engine/feed.h"

#include "engine/job.h"
#include "value/map.h"

static text note_name(arena *mem, const feed *f)
{
    buf name = buf_make(f->path.len + KIB);
    buf_add_string(&name, "loop:");
    buf_add(&name, f->path);
    return buf_take(&name, mem);
}

static value outer_values_of(arena *mem, const feed *f)
{
    value *items = arena_array(mem, value, f->outer_value_count);
    for (size_t i = 0; i < f->outer_value_count; i++) {
        const outer_value *assigned = &f->outer_values[i];
        items[i] = MAP_OF(mem, {"step", value_string(plan_of(f->job->plan, assigned->by)->path)},
                          {"assignment", value_int(mem, assigned->assignment)},
                          {"position", value_int(mem, (int64_t)assigned->position)},
                          {"value", assigned->value});
    }
    return value_list(items, f->outer_value_count);
}

void feed_save(feed *f)
{
    arena mem = {0};
    map_builder state = {.mem = &mem};
    map_put(&state, TEXT("cursor"), f->cursor);
    map_put(&state, TEXT("last_position"), value_int(&mem, (int64_t)f->last_position));
    map_put(&state, TEXT("read_through"), value_bool(f->is_read_through));
    map_put(&state, TEXT("ended_by"), value_int(&mem, f->ended_by));
    map_put(&state, TEXT("end_result"), f->end_result);
    map_put(&state, TEXT("assigned"), outer_values_of(&mem, f));
    for (int end = 0; end < OUTCOME_COUNT; end++)
        map_put(&state, text_of(outcome_name(end)), value_int(&mem, f->totals.counts[end]));
    ledger_put_note(f->job, note_name(&mem, f), value_encode(&mem, map_finish(&state)));
    arena_free(&mem);
}

static void load_outer_values(feed *f, value stored)
{
    for (size_t i = 0; i < list_count(stored); i++) {
        value item = stored.items[i];
        outer_value assigned = {.by = plan_find(f->job->plan, map_text(item, "step")),
                                .assignment = (uint32_t)map_int(item, "assignment", 0),
                                .position = (uint64_t)map_int(item, "position", 0),
                                .value = map_get(item, "value")};
        if (assigned.by && assigned.assignment < assigned.by->assignment_count)
            arena_push(&f->mem, f->outer_values, f->outer_value_count, assigned);
    }
}

status feed_load(feed *f, error *err)
{
    const job *j = f->job;
    text bytes = {0};
    status found =
        store_note_get(j->host->store, &f->mem, j->lease.job, note_name(&f->mem, f), &bytes, err);
    if (found != STATUS_OK)
        return found == STATUS_NOT_FOUND ? STATUS_OK : found;
    value state = VALUE_NIL;
    TRY(value_decode(&f->mem, bytes, &state, err));
    f->cursor = map_get(state, "cursor");
    f->last_position = (uint64_t)map_int(state, "last_position", 0);
    f->is_read_through = value_is_true(map_get(state, "read_through"));
    f->ended_by = (ending)map_int(state, "ended_by", ENDING_NORMAL);
    f->end_result = map_get(state, "end_result");
    load_outer_values(f, map_get(state, "assigned"));
    for (int end = 0; end < OUTCOME_COUNT; end++)
        f->totals.counts[end] = map_int(state, outcome_name(end), 0);
    f->intake.retrying = true;
    return STATUS_OK;
}
