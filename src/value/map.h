/* map.h: reading and making maps. Reading anything that is not a map finds nothing. */
#pragma once

#include "base/dict.h"
#include "value/value.h"

static inline size_t map_count(value map)
{
    return map.kind == VALUE_MAP || map.kind == VALUE_STREAM ? map.len : 0;
}

static inline text map_key(value map, size_t index)
{
    return map.map->shape->keys[index];
}

static inline value map_item(value map, size_t index)
{
    return map.map->items[index];
}

/* A map over borrowed `keys`. Fill all of `*items` before using it. */
static inline value map_make(arena *mem, const shape *keys, value **items)
{
    map_body *body = arena_alloc(mem, sizeof *body + keys->count * sizeof(value));
    body->shape = keys;
    *items = body->items;
    return (value){.kind = VALUE_MAP, .len = keys->count, .map = body};
}

/* A header's name without ASCII letter case, spaces, hyphens or underscores. */
text key_loosen(arena *mem, text key);

/* The key's index, or TEXT_ABSENT. In a header, failing an exact match, the only loose one. */
size_t shape_find(const shape *keys, text key);

const value *map_find(value map, text key); /* NULL if absent. */
const value *map_find_nocase(value map, text key);

/* These give null, nothing or `fallback` for an absent key. */
value map_get(value map, const char *key);
text map_text(value map, const char *key);
int64_t map_int(value map, const char *key, int64_t fallback);

/* Follows "a.b.0.c" through maps and lists. The empty path gives `root`. */
value value_at_path(value root, text path);

/* Collects entries in order, borrowing keys and items. Start with `{.mem = mem}`. */
typedef struct map_builder {
    arena *mem;
    text *keys;
    value *items;
    size_t count;
    dict index; /* Only once there are too many keys to search. */
} map_builder;

/* A repeated key keeps its place and takes the new item. omit() adds nothing. */
void map_put(map_builder *builder, text key, value item);
/* Where the key's item is kept, null at first. Valid until the next change. */
value *map_slot(map_builder *builder, text key);
void map_put_all(map_builder *builder, value map);
value map_finish(map_builder *builder);

/* A copy with one entry added or replaced. */
value map_with(arena *mem, value map, text key, value item);

typedef struct map_entry {
    const char *key;
    value item;
} map_entry;

value map_of_entries(arena *mem, const map_entry *entries, size_t count);

/* MAP_OF(mem, {"id", id}, {"name", name}) */
#define MAP_OF(mem, ...)                                                                           \
    map_of_entries((mem), (const map_entry[]){__VA_ARGS__},                                        \
                   sizeof((const map_entry[]){__VA_ARGS__}) / sizeof(map_entry))

value map_empty(void);
