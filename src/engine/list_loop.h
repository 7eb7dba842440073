/* list_loop.h: a `for` over a list inside a record, and what every loop does when it ends. */
#pragma once

#include "engine/lane.h"

/* How a loop's items have ended so far. */
typedef struct loop_totals {
    int64_t counts[OUTCOME_COUNT];
    value *errors; /* The first few. */
    size_t error_count;
    const failure *first_failure;

    /* Of the item that ended the loop early, if one did. */
    bool cut_short;
    ending ending;
    const failure *failure;
    value result;
} loop_totals;

struct list_loop {
    lane *lanes;
    const source_item *items;
    size_t count, begun, retired;
    value *collected;
    size_t collected_count;
    loop_totals totals;
};

/* Starts the loop `s`, or leaves the lane wanting a feed. */
status list_loop_start(lane *l, const step *s);

/* Retires the items that have ended, begins those that may, and lets the lane go on if all have. */
void list_loop_advance(lane *l);

void list_loop_cancel(list_loop *items);

/* Notes the errors of an item that has ended, copying into `mem`. Counts are the caller's. */
void loop_totals_add(loop_totals *totals, arena *mem, const lane *item, uint64_t position);

/* Lets the lane go on from its loop. What `totals` points to must be in the lane's chunk. */
void loop_conclude(lane *l, const loop_totals *totals, value collected);
