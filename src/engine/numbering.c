/* numbering.c: the memo keeps one hash for each position given out. */
#include "engine/numbering.h"

#include <sodium.h>
#include <stdlib.h>

#include "engine/job.h"
#include "engine/path.h"

enum {
    HASH_BYTES = 16
};

/* A position of an earlier attempt that no item has taken again yet. */
typedef struct vacancy {
    uint64_t position;
    struct vacancy *next;
} vacancy;

static void hash_item(value item, buf *encoded, char hash[HASH_BYTES])
{
    buf_truncate(encoded, 0);
    codec_put_value(encoded, item);
    crypto_generichash((uint8_t *)hash, HASH_BYTES, (const uint8_t *)encoded->bytes, encoded->len,
                       NULL, 0);
}

static int by_position(const void *a, const void *b)
{
    uint64_t first = ((const source_item *)a)->position;
    uint64_t second = ((const source_item *)b)->position;
    return (first > second) - (first < second);
}

/* Gives the hashes of all positions so far. */
static text renumber(arena *mem, source_item *items, size_t count, text old_hashes)
{
    arena scratch = {0};
    dict vacancies = {0};
    for (size_t position = old_hashes.len / HASH_BYTES; position > 0; position--) {
        text hash = {old_hashes.ptr + (position - 1) * HASH_BYTES, HASH_BYTES};
        void **first = dict_slot(&vacancies, &scratch, hash);
        *first = arena_copy(&scratch, &(vacancy){position, *first}, sizeof(vacancy));
    }

    buf hashes = buf_make(old_hashes.len + count * HASH_BYTES);
    buf encoded = buf_make(SIZE_MAX / 2);
    buf_add(&hashes, old_hashes);
    for (size_t i = 0; i < count; i++) {
        char bytes[HASH_BYTES];
        hash_item(items[i].value, &encoded, bytes);
        text hash = {bytes, sizeof bytes};
        const vacancy *same = dict_get(&vacancies, hash);
        if (same)
            *dict_slot(&vacancies, &scratch, hash) = same->next;
        else
            buf_add(&hashes, hash);
        items[i].position = same ? same->position : hashes.len / HASH_BYTES;
    }
    qsort(items, count, sizeof *items, by_position);
    buf_free(&encoded);
    arena_free(&scratch);
    return buf_take(&hashes, mem);
}

source_item *numbering_for_loop(lane *l, value list, bool always_note)
{
    job *j = l->chunk->job;
    arena *mem = &l->chunk->mem;
    size_t count = list_count(list);
    source_item *items = arena_alloc(mem, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (source_item){.position = i + 1, .value = list.items[i]};

    bool may_change =
        plan_of(j->plan, l->at)->list_may_change || atomic_load(&j->has_read_live_stream);
    if (!may_change && !always_note)
        return items;
    memo *m = &l->record->memo;
    memo_entry begun = {
        .kind = MEMO_LOOP, .path = path_of_step(mem, l->at, l->slots), .unsaved = true};
    memo_entry *before = memo_find(m, mem, begun.path, MEMO_LOOP);
    if (before)
        before->dropped = true;
    if (may_change)
        begun.value = value_bytes(
            renumber(mem, items, count, value_as_text(before ? before->value : VALUE_NIL)));
    memo_add(m, mem, begun);
    return items;
}
