/* outlet.h: a step's opened target, and the lanes queued for it. */
#pragma once

#include "engine/digest.h"
#include "engine/lane.h"

enum {
    OBSTACLE_BYTES = 200
};

struct outlet {
    target target;
    const step *step;
    connection *connection;
    uint64_t system;
    output *output;     /* Of an output action. */
    bool one_at_a_time; /* Its batches must arrive in the order queued. */
    files_seen seen;    /* While it was opened, if the recipe caches anything. */
    arena mem;
    outlet *next;
    const error *failed; /* Why it could not be opened... */
    unsigned failed_at;  /* ...after this many writes, any of which might mend that. */

    /* The scheduler's. */
    lane *first, *last;
    size_t queued, queued_bytes, on_wire;
    bool is_busy;
    bool is_draining;              /* Too few came for a bulk batch. */
    char obstacle[OBSTACLE_BYTES]; /* Why a lane could not join the queue in the last sweep. */
    uint32_t obstacle_epoch;
    size_t hindered_batches;
};

typedef struct outlets {
    pthread_mutex_t lock; /* Held while one is opened, so that it is opened once. */
    arena mem;
    dict by_inputs;
    outlet *first;
    size_t count;
    unsigned refreshed_at;

    /* The scheduler's: those with lanes queued or on the wire. */
    outlet **busy;
    size_t busy_count;
} outlets;

/* The outlet that the chunk last used for `s`, or NULL. */
static inline outlet *outlet_at_hand(const chunk *c, const step *s)
{
    return c->last_outlets[s->index];
}

/* Opens it if need be. Any thread may call this for a chunk that it owns. */
status outlet_find(chunk *c, const step *s, value batch_wide, outlet **out, error *err);

/* An item's inputs with the batch-wide ones, for a dry run to show. */
value outlet_all_inputs(arena *mem, const outlet *into, value inputs);

/* After a write, which may have changed a schema, has targets opened anew. No lane may be waiting.
 */
void outlets_refresh(job *j);
void outlets_free(job *j);
