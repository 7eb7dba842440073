/* tally.c: what each recipe has spent since the hub started. */
#include "hub/tally.h"

#include <stdlib.h>

#include "value/map.h"

typedef struct recipe_tally {
    const char *name;
    cost spent;
    int64_t succeeded, failed, paused;
    struct recipe_tally *next;
} recipe_tally;

typedef struct tally {
    pthread_mutex_t lock;
    arena mem;
    dict by_name;
    recipe_tally *first;
} tally;

static status start(hub *h, void **state, error *err)
{
    tally *t = *state = heap_zeroed(sizeof *t);
    pthread_mutex_init(&t->lock, NULL);
    return STATUS_OK;
}

static void stop(void *state)
{
    tally *t = state;
    pthread_mutex_destroy(&t->lock);
    arena_free(&t->mem);
    free(t);
}

static void count_attempt(void *state, const hub_work *work, const job_result *result)
{
    tally *t = state;
    pthread_mutex_lock(&t->lock);
    void **slot = dict_slot(&t->by_name, &t->mem, text_of(work->recipe));
    recipe_tally *row = *slot;
    if (!row) {
        row = *slot = arena_new(&t->mem, recipe_tally);
        row->name = text_string(&t->mem, text_of(work->recipe));
        row->next = t->first;
        t->first = row;
    }
    row->spent.tasks += result->cost.tasks;
    row->spent.tasks_as_written += result->cost.tasks_as_written;
    row->spent.calls += result->cost.calls;
    row->succeeded += result->status == JOB_SUCCEEDED;
    row->failed += result->status == JOB_FAILED || result->status == JOB_PARTIAL;
    row->paused += result->status == JOB_PAUSED && !result->wake_us;
    pthread_mutex_unlock(&t->lock);
}

const hub_duty TALLY_DUTY = {.start = start, .stop = stop, .attempt_ended = count_attempt};

value tally_json(void *state, arena *mem)
{
    tally *t = state;
    value *items = NULL;
    size_t count = 0;
    pthread_mutex_lock(&t->lock);
    for (const recipe_tally *row = t->first; row; row = row->next)
        arena_push(mem, items, count,
                   MAP_OF(mem, {"name", value_string(row->name)},
                          {"tasks", value_int(mem, row->spent.tasks)},
                          {"tasks_as_written", value_int(mem, row->spent.tasks_as_written)},
                          {"calls", value_int(mem, row->spent.calls)},
                          {"attempts_succeeded", value_int(mem, row->succeeded)},
                          {"attempts_failed", value_int(mem, row->failed)},
                          {"attempts_paused", value_int(mem, row->paused)}));
    pthread_mutex_unlock(&t->lock);
    return value_list(items, count);
}
