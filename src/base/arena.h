/* arena.h: memory that is released all at once.
 *
 * Allocation cannot fail. Every input has a stated limit, so running out means that the machine
 * is too small: the process ends with a message, and the journal lets the job resume.
 * An arena belongs to one thread at a time. A zeroed one is ready to use.
 */
#pragma once

#include <stddef.h>
#include <string.h>

typedef struct arena_block arena_block;

typedef struct arena {
    char *next, *end;     /* The free part of the current block. */
    arena_block *current; /* Links back to those filled before it. */
    arena_block *spare;   /* Kept by a rewind, for reuse. */
    size_t held_bytes;    /* In blocks that are in use. */
} arena;

typedef struct arena_mark {
    arena_block *block;
    char *next;
} arena_mark;

enum {
    ARENA_ALIGNMENT = 8
};

void *arena_alloc_block(arena *mem, size_t size_bytes) __attribute__((returns_nonnull));

/* Uninitialised memory; never NULL. */
static inline void *arena_alloc(arena *mem, size_t size_bytes)
{
    size_bytes = (size_bytes + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (size_bytes >= (size_t)(mem->end - mem->next))
        return arena_alloc_block(mem, size_bytes);
    void *start = mem->next;
    mem->next += size_bytes;
    return start;
}

static inline void *arena_zeroed(arena *mem, size_t size_bytes)
{
    return memset(arena_alloc(mem, size_bytes), 0, size_bytes);
}

#define arena_new(mem, type) ((type *)arena_zeroed((mem), sizeof(type)))
#define arena_array(mem, type, count) ((type *)arena_zeroed((mem), sizeof(type) * (count)))

void *arena_copy(arena *mem, const void *bytes, size_t size_bytes);
void *arena_grow(arena *mem, void *items, size_t count, size_t item_bytes);

/* Appends to an array that only this macro has filled, starting from NULL and 0. */
#define arena_push(mem, items, count, ...)                                                         \
    do {                                                                                           \
        (items) = arena_grow((mem), (items), (count), sizeof(__typeof__(*(items))));               \
        (items)[count] = (__VA_ARGS__);                                                            \
        (count)++;                                                                                 \
    } while (0)

static inline arena_mark arena_here(const arena *mem)
{
    return (arena_mark){.block = mem->current, .next = mem->next};
}

/* Forgets what was allocated since `mark`, or ever, but keeps the memory for reuse. */
void arena_rewind(arena *mem, arena_mark mark);
void arena_reset(arena *mem);
void arena_free(arena *mem);

/* The heap under the same rule, for what has a lifetime of its own. Release with free(). */
void *heap_zeroed(size_t size_bytes) __attribute__((returns_nonnull));
void *heap_resize(void *bytes, size_t size_bytes) __attribute__((returns_nonnull));
