/* retention.h: removes old history, a little at a time, so that other writers never wait long.
 *
 * A job goes only if it has ended and has nothing left to retry, and no open event. An event goes
 * only if it is closed and its job may go. Usage is never removed.
 */
#pragma once

#include "store/jobs.h"

/* Start with only `before_us`: what ended before this goes. */
typedef struct pruning {
    int64_t before_us;
    int64_t event_count, job_count; /* Removed so far. */
    bool is_done;

    int64_t last_event, last_job;
    bool has_done_events;
} pruning;

status store_prune_some(store *db, pruning *pass, error *err);
