/* throttle.h: slows the guessing of passwords, in a fixed amount of memory.
 *
 * Failures are counted for a name from one address, for the address, and for the name. Past each
 * one's allowance, the wait doubles with every failure. Any thread may call these.
 */
#pragma once

#include <pthread.h>

#include "base/text.h"

enum {
    THROTTLE_SLOTS = 4096
};

typedef struct throttle_slot {
    int64_t last_us;
    int failures;
} throttle_slot;

typedef struct throttle {
    pthread_mutex_t lock;
    uint64_t seed;
    throttle_slot slots[THROTTLE_SLOTS]; /* Those that share one are only the stricter for it. */
} throttle;

void throttle_init(throttle *t);

/* How long to wait; or 0, and then the attempt counts as failed until throttle_forgive. */
int64_t throttle_attempt(throttle *t, text name, text address, int64_t now_us);
void throttle_forgive(throttle *t, text name, text address);
