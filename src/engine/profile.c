/* profile.c: times spans in nanoseconds, since a local step takes less than a microsecond. */
#include "engine/profile.h"

#include <time.h>

#define SECOND_NS INT64_C(1000000000)

static _Thread_local int64_t counted_ns;

profile *profile_make(arena *mem, size_t step_count)
{
    profile *made = arena_new(mem, profile);
    made->spent_ns = arena_zeroed(mem, step_count * PROFILE_PARTS * sizeof *made->spent_ns);
    return made;
}

int64_t profile_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec - counted_ns;
}

void profile_add(_Atomic int64_t *counter, int64_t began_ns)
{
    int64_t own_ns = profile_clock_ns() - began_ns;
    counted_ns += own_ns;
    atomic_fetch_add_explicit(counter, own_ns, memory_order_relaxed);
}
