/* cache.h: results kept from one job to the next, encrypted. The oldest give way to new ones. */
#pragma once

#include "store/store.h"

/* What a result was read from is a hash of that system's address, or one of these. */
enum {
    CACHE_NO_SYSTEM,
    CACHE_SEVERAL_SYSTEMS
};

typedef struct cache_row {
    text key;
    text bytes; /* `ptr` is NULL if there is none. */
    uint64_t system;
    int64_t stored_us;
} cache_row;

/* Fills in each row whose key has a result younger than `age_max_us`. */
status store_cache_get(store *db, arena *mem, cache_row *rows, size_t count, int64_t age_max_us,
                       error *err);

/* Passes over rows without bytes. Not durable. */
status store_cache_put(store *db, const cache_row *rows, size_t count, error *err);

/* Removes what may have been read from this system. */
status store_cache_forget(store *db, uint64_t system, error *err);
