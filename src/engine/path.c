/* path.c: each number is one byte if small, else a length byte and its bytes, high ones first. */
#include "engine/path.h"

#include <inttypes.h>

enum {
    SMALL_END = 0xf0
};

static size_t number_size(uint64_t number)
{
    return number < SMALL_END ? 1 : 1 + (size_t)(71 - __builtin_clzll(number)) / 8;
}

/* Writes so that the number ends at `end`, and gives where it starts. */
static char *put_before(char *end, uint64_t number)
{
    size_t size = number_size(number);
    for (size_t i = 1; i < size; i++, number >>= 8)
        *--end = (char)number;
    *--end = (char)(size == 1 ? number : SMALL_END + size - 1);
    return end;
}

static uint64_t take_number(text *path)
{
    uint64_t number = (uint8_t)path->ptr[0];
    size_t size = number < SMALL_END ? 1 : 1 + number - SMALL_END;
    size = size < path->len ? size : path->len;
    for (size_t i = 1; i < size; i++)
        number = (i == 1 ? 0 : number << 8) | (uint8_t)path->ptr[i];
    *path = text_slice(*path, size, path->len);
    return number;
}

static bool repeats(const step *s)
{
    return s->kind == STEP_FOR || s->kind == STEP_WHILE;
}

static uint64_t way_to(const step *s, const value *slots)
{
    return repeats(s->parent) ? slot_as_number(slots[s->parent->state_slot]) : s->branch;
}

text path_of_step(arena *mem, const step *s, const value *slots)
{
    size_t len = 0;
    for (const step *at = s; at; at = at->parent)
        len += number_size(at->position) + (at->parent ? number_size(way_to(at, slots)) : 0);
    char *start = (char *)arena_alloc(mem, len) + len;
    for (const step *at = s; at; at = at->parent) {
        start = put_before(start, at->position);
        if (at->parent)
            start = put_before(start, way_to(at, slots));
    }
    return (text){start, len};
}

text path_of_item(arena *mem, text loop_path, uint64_t position)
{
    size_t len = loop_path.len + number_size(position);
    char *path = memcpy(arena_alloc(mem, len), loop_path.ptr, loop_path.len);
    put_before(path + len, position);
    return (text){path, len};
}

text path_after_loop(arena *mem, text loop_path)
{
    char *path = memcpy(arena_alloc(mem, loop_path.len + 1), loop_path.ptr, loop_path.len);
    path[loop_path.len] = (char)UINT8_MAX;
    return (text){path, loop_path.len + 1};
}

uint64_t path_position(text item_path, text loop_path)
{
    text rest = text_slice(item_path, loop_path.len, item_path.len);
    return take_number(&rest);
}

const step *path_step(const plan *p, text path)
{
    const step *found = NULL;
    const block *within = &p->recipe->steps;
    while (path.len > 0) {
        uint64_t position = take_number(&path);
        if (position >= within->count)
            return NULL;
        found = &within->steps[position];
        uint64_t way = path.len > 0 ? take_number(&path) : 0;
        if (!repeats(found) && way >= COUNT_OF(found->blocks))
            return NULL;
        within = &found->blocks[repeats(found) ? 0 : way];
    }
    return found;
}

const char *path_label(arena *mem, const step *loop, const value *slots)
{
    while (loop && loop->kind != STEP_FOR)
        loop = loop->parent;
    if (!loop)
        return "";
    const char *outer = path_label(mem, loop->parent, slots);
    return string_format(mem, "%s%s%" PRIu64, outer, outer[0] ? "." : "",
                         slot_as_number(slots[loop->state_slot]));
}
