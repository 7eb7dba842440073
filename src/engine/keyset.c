/* keyset.c: open addressing, at most half full. */
#include "engine/keyset.h"

#include <stdlib.h>

#include "base/arena.h"

enum {
    FIRST_CAPACITY = 16
};

static uint64_t *probe(const keyset *set, uint64_t key)
{
    for (size_t at = key >> 8;; at++) {
        uint64_t *place = &set->keys[at & (set->capacity - 1)];
        if (*place == 0 || *place == key)
            return place;
    }
}

void keyset_add(keyset *set, uint64_t key)
{
    if (set->count * 2 >= set->capacity) {
        keyset old = *set;
        set->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
        set->keys = heap_zeroed(set->capacity * sizeof *set->keys);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.keys[i])
                *probe(set, old.keys[i]) = old.keys[i];
        free(old.keys);
    }
    uint64_t *place = probe(set, key);
    set->count += *place != key;
    *place = key;
}

bool keyset_has(const keyset *set, uint64_t key)
{
    return key && set->count && *probe(set, key) == key;
}

void keyset_free(keyset *set)
{
    free(set->keys);
}
