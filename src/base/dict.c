/* dict.c: open addressing, at most half full. Keys often come from outside, so they are hashed
 * under a random key and nobody can prepare a set that collides. */
#include "base/dict.h"

#include <pthread.h>
#include <sodium.h>

enum {
    FIRST_CAPACITY = 8
};

static unsigned char hash_key[crypto_shorthash_KEYBYTES];
static pthread_once_t hash_key_once = PTHREAD_ONCE_INIT;

static void choose_hash_key(void)
{
    randombytes_buf(hash_key, sizeof hash_key);
}

static uint64_t hash_of(text key)
{
    pthread_once(&hash_key_once, choose_hash_key);
    uint64_t hash = 0;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)(key.len ? key.ptr : ""),
                     key.len, hash_key);
    return hash;
}

static dict_entry *probe(const dict *table, text key, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        dict_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->key.ptr || (entry->hash == hash && text_equal(entry->key, key)))
            return entry;
    }
}

static void grow(dict *table, arena *mem)
{
    dict old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    table->entries = arena_array(mem, dict_entry, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key.ptr)
            *probe(table, old.entries[i].key, old.entries[i].hash) = old.entries[i];
}

void *dict_get(const dict *table, text key)
{
    return table->count ? probe(table, key, hash_of(key))->item : NULL;
}

void **dict_slot(dict *table, arena *mem, text key)
{
    if (table->count * 2 >= table->capacity)
        grow(table, mem);
    uint64_t hash = hash_of(key);
    dict_entry *entry = probe(table, key, hash);
    if (!entry->key.ptr) {
        *entry = (dict_entry){.key = text_copy(mem, key), .hash = hash};
        table->count++;
    }
    return &entry->item;
}
