/* dict.h: a hash table from bytes to pointers, in an arena. A zeroed one is empty. */
#pragma once

#include "base/text.h"

typedef struct dict_entry {
    text key; /* `ptr` is NULL in an unused entry. */
    uint64_t hash;
    void *item;
} dict_entry;

typedef struct dict {
    dict_entry *entries;
    size_t count, capacity;
} dict;

/* NULL if absent. */
void *dict_get(const dict *table, text key);

/* Where the key's item is kept, NULL at first. Copies a new key. Valid until the next call. */
void **dict_slot(dict *table, arena *mem, text key);
