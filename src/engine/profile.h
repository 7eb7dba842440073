/* profile.h: where a job's time goes. Threads add to it side by side, so the parts can come to more
 * than the time that passed. Without a profile, a span costs two tests of a null pointer. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

typedef enum profile_part {
    PROFILE_OWN,     /* A step's formulas and local work. */
    PROFILE_READING, /* Fetching and parsing a loop's items. */
    PROFILE_BATCHES, /* A remote step's, from sending to the answer. */
    PROFILE_PARTS
} profile_part;

typedef struct profile {
    _Atomic int64_t *spent_ns; /* PROFILE_PARTS for each step. */
    _Atomic int64_t publishing_ns;
} profile;

profile *profile_make(arena *mem, size_t step_count);

static inline _Atomic int64_t *profile_counter(profile *p, size_t step_index, profile_part part)
{
    return &p->spent_ns[step_index * PROFILE_PARTS + part];
}

/* This thread's clock, which leaves out the spans that have ended. So a span around others counts
 * only its own time. */
int64_t profile_clock_ns(void);
void profile_add(_Atomic int64_t *counter, int64_t began_ns);

static inline int64_t profile_begin(const profile *p)
{
    return p ? profile_clock_ns() : 0;
}

static inline void profile_end(profile *p, size_t step_index, profile_part part, int64_t began_ns)
{
    if (p)
        profile_add(profile_counter(p, step_index, part), began_ns);
}
