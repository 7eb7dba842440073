/* keyset.h: a set of hashes, none of them 0. Zeroed, it is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct keyset {
    uint64_t *keys;
    size_t count, capacity;
} keyset;

void keyset_add(keyset *set, uint64_t key);
bool keyset_has(const keyset *set, uint64_t key);
void keyset_free(keyset *set);
