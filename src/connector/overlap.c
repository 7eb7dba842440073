/* overlap.c: polls a search that is ordered by time of change. The cursor is a map:
 *
 *   floor                  changes before this time are not looked for again
 *   seen                   [time, id] of what was given from `floor` on
 *   started, from          during a poll: when it began, and the time of its next page
 *   tie, after, offset     while one time is walked by id
 */
#include "connector/overlap.h"

#include <inttypes.h>
#include <stdlib.h>

#include "format/json.h"
#include "formula/calendar.h"
#include "value/map.h"

/* Every page stores the cursor, so it must stay small. Past this the overlap shortens. */
enum {
    SEEN_MAX = 2000
};

typedef struct poll_source {
    source base;
    const overlap_search *search;
    arena mem, cursor_mem;
    value inputs, cursor;
    int64_t since_ms, overlap_ms;
} poll_source;

typedef struct change {
    int64_t time_ms;
    text id;
} change;

typedef struct change_list {
    change *items;
    size_t count;
    dict index;
} change_list;

bool overlap_time_ms(value given, int64_t *out_ms)
{
    if (text_to_int(value_as_text(given), out_ms))
        return true;
    if (given.kind == VALUE_TEXT) {
        arena scratch = {0};
        error ignored;
        (void)time_read(&scratch, value_as_text(given), (time_reading){0}, &given, &ignored);
        arena_free(&scratch);
    }
    if (given.kind != VALUE_TIME)
        return false;
    *out_ms = given.time_us / MILLISECOND_US;
    return true;
}

/* False if the list had it already. */
static bool remember(arena *mem, change_list *seen, change made)
{
    const char *key = string_format(mem, "%" PRId64 " %.*s", made.time_ms, TEXT_ARGS(made.id));
    void **slot = dict_slot(&seen->index, mem, text_of(key));
    if (*slot)
        return false;
    *slot = seen;
    arena_push(mem, seen->items, seen->count, made);
    return true;
}

static change_list recall(arena *mem, value cursor)
{
    change_list seen = {0};
    value pairs = map_get(cursor, "seen");
    for (size_t i = 0; i < list_count(pairs); i++) {
        const value *pair = pairs.items[i].items;
        remember(mem, &seen, (change){value_as_int(pair[0], 0), value_as_text(pair[1])});
    }
    return seen;
}

static int compare_times(const void *left, const void *right)
{
    const change *a = left;
    const change *b = right;
    return (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
}

/* Raises the floor as far as `settled_ms`, and further if too much lies above it. It never passes
 * the newest change, so a clock that runs ahead of the vendor's skips nothing newer. */
static void put_window(map_builder *cursor, change_list *seen, int64_t floor_ms, int64_t settled_ms)
{
    arena *mem = cursor->mem;
    if (seen->count > 0) {
        qsort(seen->items, seen->count, sizeof *seen->items, compare_times);
        int64_t newest_ms = seen->items[seen->count - 1].time_ms;
        if (settled_ms > floor_ms)
            floor_ms = settled_ms <= newest_ms ? settled_ms : newest_ms + 1;
    }
    if (seen->count > SEEN_MAX && seen->items[seen->count - SEEN_MAX - 1].time_ms >= floor_ms)
        floor_ms = seen->items[seen->count - SEEN_MAX - 1].time_ms + 1;

    value *pairs = arena_array(mem, value, seen->count);
    size_t count = 0;
    for (size_t i = 0; i < seen->count; i++) {
        if (seen->items[i].time_ms < floor_ms)
            continue;
        value pair[] = {value_int(mem, seen->items[i].time_ms), value_text(seen->items[i].id)};
        pairs[count++] = value_list(arena_copy(mem, pair, sizeof pair), COUNT_OF(pair));
    }
    map_put(cursor, TEXT("floor"), value_int(mem, floor_ms));
    map_put(cursor, TEXT("seen"), value_list(pairs, count));
}

static status read_changes(arena *mem, const overlap_search *search, value records, change **out,
                           error *err)
{
    *out = arena_array(mem, change, list_count(records));
    for (size_t i = 0; i < list_count(records); i++) {
        change *made = &(*out)[i];
        made->id = map_text(records.items[i], search->id_field);
        if (!overlap_time_ms(map_get(records.items[i], search->time_field), &made->time_ms))
            return error_set(err, STATUS_CONNECTION, "the search gave a record with no %s: %s",
                             search->time_field, json_excerpt(mem, records.items[i], 200));
    }
    return STATUS_OK;
}

/* Moves `query` past a full page, and gives how many of its records are dealt with. Those of the
 * last time are not, since more of that time may follow, in any order. */
static size_t pass_full_page(overlap_query *query, const change *changes, size_t count)
{
    const change *last = &changes[count - 1];
    if (query->tie) {
        query->after_id = last->id;
        query->offset += (int64_t)count;
        return count;
    }
    while (count > 0 && changes[count - 1].time_ms == last->time_ms)
        count--;
    *query = (overlap_query){.from_ms = last->time_ms, .tie = count == 0, .after_id = TEXT("")};
    return count;
}

static void put_query(map_builder *cursor, overlap_query query, int64_t started_ms)
{
    arena *mem = cursor->mem;
    map_put_all(cursor,
                MAP_OF(mem, {"started", value_int(mem, started_ms)},
                       {"from", value_int(mem, query.from_ms)}, {"tie", value_bool(query.tie)},
                       {"after", value_text(query.after_id)},
                       {"offset", value_int(mem, query.offset)}));
}

static status next_page(source *base, context *ctx, source_page *page, error *err)
{
    poll_source *self = (poll_source *)base;
    arena *mem = ctx->mem;
    value before = value_copy(mem, self->cursor);
    int64_t floor_ms = map_int(before, "floor", self->since_ms);
    int64_t started_ms = map_int(before, "started", clock_now_us() / MILLISECOND_US);
    overlap_query query = {.from_ms = map_int(before, "from", floor_ms),
                           .tie = value_is_true(map_get(before, "tie")),
                           .after_id = map_text(before, "after"),
                           .offset = map_int(before, "offset", 0)};
    value records = VALUE_NIL;
    change *changes = NULL;
    TRY(self->search->fetch(ctx, self->inputs, query, &records, err));
    TRY(read_changes(mem, self->search, records, &changes, err));

    size_t count = list_count(records);
    if (count > 0 && count >= self->search->page_size)
        count = pass_full_page(&query, changes, count);
    else if (query.tie)
        query = (overlap_query){.from_ms = query.from_ms + 1, .after_id = TEXT("")};
    else
        page->last = true;

    change_list seen = recall(mem, before);
    for (size_t i = 0; i < count; i++)
        if (remember(mem, &seen, changes[i]))
            arena_push(mem, page->items, page->count, (source_item){.value = records.items[i]});

    map_builder cursor = {.mem = mem};
    put_window(&cursor, &seen, floor_ms, page->last ? started_ms - self->overlap_ms : floor_ms);
    if (!page->last)
        put_query(&cursor, query, started_ms);
    page->cursor = map_finish(&cursor);
    arena_reset(&self->cursor_mem);
    self->cursor = value_copy(&self->cursor_mem, page->cursor);
    return STATUS_OK;
}

static void close_source(source *base)
{
    poll_source *self = (poll_source *)base;
    arena_free(&self->mem);
    arena_free(&self->cursor_mem);
    free(self);
}

status overlap_open(const overlap_search *search, value inputs, value cursor, source **out,
                    error *err)
{
    int64_t since_ms = 0;
    int64_t overlap_us = 0;
    value since = map_get(inputs, "since");
    if (since.kind != VALUE_NULL && !overlap_time_ms(since, &since_ms))
        return error_set(err, STATUS_INVALID,
                         "`since` must be a time such as 2025-01-31T08:00:00Z");
    duration_parse(map_get(inputs, "overlap"), &overlap_us);

    poll_source *self = heap_zeroed(sizeof *self);
    self->base = (source){.next = next_page, .close = close_source};
    self->search = search;
    self->inputs = value_copy(&self->mem, inputs);
    self->cursor = value_copy(&self->cursor_mem, cursor);
    self->since_ms = since_ms;
    self->overlap_ms = overlap_us / MILLISECOND_US;
    *out = &self->base;
    return STATUS_OK;
}

status overlap_run(context *ctx, batch *work, error *err)
{
    for (size_t i = 0; i < work->count; i++) {
        map_builder inputs = {.mem = ctx->mem};
        map_put_all(&inputs, work->target->inputs);
        map_put_all(&inputs, work->items[i].inputs);
        item_done(&work->items[i], context_stream(ctx, map_finish(&inputs)));
    }
    return STATUS_OK;
}
