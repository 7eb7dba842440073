/* map.c: maps are small and ordered, so finding a key is a scan. */
#include "value/map.h"

enum {
    KEYS_SCANNED_MAX = 32
};

/* The next byte that counts in a loose name, or -1 at the end. */
static int next_loose(text key, size_t *at)
{
    while (*at < key.len) {
        unsigned char c = (unsigned char)key.ptr[(*at)++];
        if (c != ' ' && c != '_' && c != '-' && c != '\t')
            return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
    }
    return -1;
}

text key_loosen(arena *mem, text key)
{
    char *loose = arena_alloc(mem, key.len);
    size_t len = 0;
    size_t at = 0;
    for (int c = next_loose(key, &at); c >= 0; c = next_loose(key, &at))
        loose[len++] = (char)c;
    return (text){loose, len};
}

static bool loosens_to(text key, text loose)
{
    size_t at = 0;
    for (size_t i = 0; i < loose.len; i++)
        if (next_loose(key, &at) != (unsigned char)loose.ptr[i])
            return false;
    return next_loose(key, &at) < 0;
}

size_t shape_find(const shape *keys, text key)
{
    for (size_t i = 0; i < keys->count; i++)
        if (text_equal(keys->keys[i], key))
            return i;
    size_t found = TEXT_ABSENT;
    for (size_t i = 0; keys->loose_keys && i < keys->count; i++) {
        if (!loosens_to(key, keys->loose_keys[i]))
            continue;
        if (found != TEXT_ABSENT)
            return TEXT_ABSENT;
        found = i;
    }
    return found;
}

const value *map_find(value map, text key)
{
    size_t index = map_count(map) ? shape_find(map.map->shape, key) : TEXT_ABSENT;
    return index == TEXT_ABSENT ? NULL : &map.map->items[index];
}

const value *map_find_nocase(value map, text key)
{
    const value *exact = map_find(map, key);
    for (size_t i = 0; !exact && i < map_count(map); i++)
        if (text_equal_nocase(map_key(map, i), key))
            return &map.map->items[i];
    return exact;
}

value map_get(value map, const char *key)
{
    const value *item = map_find(map, text_of(key));
    return item ? *item : VALUE_NIL;
}

text map_text(value map, const char *key)
{
    return value_as_text(map_get(map, key));
}

int64_t map_int(value map, const char *key, int64_t fallback)
{
    return value_as_int(map_get(map, key), fallback);
}

value value_at_path(value root, text path)
{
    while (path.len > 0) {
        text name = text_cut(&path, '.');
        const value *inner = map_find(root, name);
        int64_t index = 0;
        if (!inner && text_to_int(name, &index) && index >= 0 && (size_t)index < list_count(root))
            inner = &root.items[index];
        root = inner ? *inner : VALUE_NIL;
    }
    return root;
}

/* Where `key` stands, or `count` after noting that it will stand there. */
static size_t place_of(map_builder *builder, text key)
{
    if (builder->count < KEYS_SCANNED_MAX) {
        size_t at = 0;
        while (at < builder->count && !text_equal(builder->keys[at], key))
            at++;
        return at;
    }
    for (size_t at = builder->index.count; at <= builder->count; at++) {
        text indexed = at < builder->count ? builder->keys[at] : key;
        void **place = dict_slot(&builder->index, builder->mem, indexed);
        if (*place)
            return *(size_t *)*place;
        *place = arena_copy(builder->mem, &at, sizeof at);
    }
    return builder->count;
}

value *map_slot(map_builder *builder, text key)
{
    size_t at = place_of(builder, key);
    if (at == builder->count) {
        builder->keys = arena_grow(builder->mem, builder->keys, at, sizeof(text));
        builder->items = arena_grow(builder->mem, builder->items, at, sizeof(value));
        builder->keys[builder->count++] = key;
        builder->items[at] = VALUE_NIL;
    }
    return &builder->items[at];
}

void map_put(map_builder *builder, text key, value item)
{
    if (item.kind != VALUE_OMIT)
        *map_slot(builder, key) = item;
}

void map_put_all(map_builder *builder, value map)
{
    for (size_t i = 0; i < map_count(map); i++)
        map_put(builder, map_key(map, i), map_item(map, i));
}

value map_finish(map_builder *builder)
{
    shape *keys = arena_new(builder->mem, shape);
    *keys = (shape){.keys = builder->keys, .count = (uint32_t)builder->count};
    value *items = NULL;
    value map = map_make(builder->mem, keys, &items);
    for (size_t i = 0; i < builder->count; i++)
        items[i] = builder->items[i];
    return map;
}

value map_with(arena *mem, value map, text key, value item)
{
    map_builder builder = {.mem = mem};
    map_put_all(&builder, map);
    map_put(&builder, key, item);
    return map_finish(&builder);
}

value map_of_entries(arena *mem, const map_entry *entries, size_t count)
{
    map_builder builder = {.mem = mem};
    for (size_t i = 0; i < count; i++)
        map_put(&builder, text_of(entries[i].key), entries[i].item);
    return map_finish(&builder);
}

value map_empty(void)
{
    static const shape NO_KEYS = {0};
    static const map_body EMPTY = {.shape = &NO_KEYS};
    return (value){.kind = VALUE_MAP, .map = &EMPTY};
}
