/* throttle.c: slows the guessing of passwords. */
#include "server/throttle.h"

#include <sodium.h>

#include "os/clock.h"

enum {
    BY_BOTH,
    BY_ADDRESS,
    BY_NAME,
    COUNTERS
};

/* A name's own allowance is large, so that a stranger cannot easily lock its owner out. */
static const int ALLOWANCES[COUNTERS] = {5, 30, 100};

#define FIRST_WAIT_US (15 * SECOND_US)
#define FORGET_US (3600 * SECOND_US)
enum {
    DOUBLINGS_MAX = 6 /* 16 minutes. */
};

void throttle_init(throttle *t)
{
    pthread_mutex_init(&t->lock, NULL);
    randombytes_buf(&t->seed, sizeof t->seed);
}

static throttle_slot *slot_of(throttle *t, int counter, text name, text address)
{
    uint64_t hash = text_hash(counter == BY_ADDRESS ? TEXT("") : name, t->seed + (uint64_t)counter);
    hash = text_hash(counter == BY_NAME ? TEXT("") : address, hash);
    size_t share = THROTTLE_SLOTS / COUNTERS;
    return &t->slots[(size_t)counter * share + hash % share];
}

int64_t throttle_attempt(throttle *t, text name, text address, int64_t now_us)
{
    int64_t wait_us = 0;
    pthread_mutex_lock(&t->lock);
    for (int counter = 0; counter < COUNTERS; counter++) {
        throttle_slot *slot = slot_of(t, counter, name, address);
        if (now_us - slot->last_us > FORGET_US)
            slot->failures = 0;
        int excess = slot->failures - ALLOWANCES[counter];
        if (excess < 0)
            continue;
        int64_t pause_us = FIRST_WAIT_US << (excess < DOUBLINGS_MAX ? excess : DOUBLINGS_MAX);
        if (slot->last_us + pause_us - now_us > wait_us)
            wait_us = slot->last_us + pause_us - now_us;
    }
    for (int counter = 0; counter < COUNTERS && wait_us == 0; counter++) {
        throttle_slot *slot = slot_of(t, counter, name, address);
        *slot = (throttle_slot){.last_us = now_us, .failures = slot->failures + 1};
    }
    pthread_mutex_unlock(&t->lock);
    return wait_us;
}

void throttle_forgive(throttle *t, text name, text address)
{
    pthread_mutex_lock(&t->lock);
    for (int counter = 0; counter < COUNTERS; counter++) {
        throttle_slot *slot = slot_of(t, counter, name, address);
        slot->failures = counter == BY_BOTH || slot->failures == 0 ? 0 : slot->failures - 1;
    }
    pthread_mutex_unlock(&t->lock);
}
