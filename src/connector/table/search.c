/* search.c: answers a batch of searches in one pass over the table.
 *
 * Values rest encrypted, so the store cannot index them. The searches are indexed instead, by
 * their first condition, and each entry is checked against only those that it could meet.
 */
#include "connector/table/search.h"

#include "base/limits.h"
#include "connector/table/table.h"
#include "value/map.h"

enum {
    MATCHES_MAX = 10000
};

typedef struct search {
    value where;
    value *matches;
    size_t match_count;
    struct search *next; /* With the same first condition. */
} search;

typedef struct field_index {
    text field;
    dict searches; /* By the value that they want. */
} field_index;

typedef struct scan {
    arena *mem;
    arena scratch;
    field_index *fields;
    size_t field_count;
    search *unconditional;
} scan;

/* As keys are compared. */
static text spell(arena *mem, value v)
{
    text spelt = {0};
    return value_scalar_text(mem, v, &spelt) ? spelt : TEXT("\xff");
}

static text spell_field(arena *mem, value kept, text field)
{
    const value *found = map_find(kept, field);
    return spell(mem, found ? *found : VALUE_NIL);
}

static void add_search(scan *s, search *added)
{
    search **first = &s->unconditional;
    if (map_count(added->where) > 0) {
        text field = map_key(added->where, 0);
        size_t i = 0;
        while (i < s->field_count && !text_equal(s->fields[i].field, field))
            i++;
        if (i == s->field_count)
            arena_push(s->mem, s->fields, s->field_count, (field_index){.field = field});
        first = (search **)dict_slot(&s->fields[i].searches, s->mem,
                                     spell(s->mem, map_item(added->where, 0)));
    }
    added->next = *first;
    *first = added;
}

/* `*copy` is the entry in lasting memory, once a search has wanted it. */
static void offer(scan *s, search *first, value entry, value *copy)
{
    value kept = map_get(entry, "value");
    for (search *each = first; each; each = each->next) {
        bool fits = each->match_count <= MATCHES_MAX;
        for (size_t i = 1; fits && i < map_count(each->where); i++)
            fits = text_equal(spell_field(&s->scratch, kept, map_key(each->where, i)),
                              spell(&s->scratch, map_item(each->where, i)));
        if (fits && copy->kind == VALUE_NULL)
            *copy = value_copy(s->mem, entry);
        if (fits)
            arena_push(s->mem, each->matches, each->match_count, *copy);
    }
}

static status visit(void *self, value entry, error *err)
{
    scan *s = self;
    value copy = VALUE_NIL;
    arena_reset(&s->scratch);
    offer(s, s->unconditional, entry, &copy);
    for (size_t i = 0; i < s->field_count; i++) {
        text held = spell_field(&s->scratch, map_get(entry, "value"), s->fields[i].field);
        offer(s, dict_get(&s->fields[i].searches, held), entry, &copy);
    }
    if (s->mem->held_bytes > LIMIT_DOCUMENT_BYTES)
        return error_set(err, STATUS_TOO_LARGE,
                         "the matches take more than %zu MiB; narrow `where`",
                         LIMIT_DOCUMENT_BYTES / MIB);
    return STATUS_OK;
}

static bool has_only_scalars(arena *mem, value where)
{
    text spelt = {0};
    for (size_t i = 0; i < map_count(where); i++)
        if (!value_scalar_text(mem, map_item(where, i), &spelt))
            return false;
    return true;
}

status table_search_run(context *ctx, batch *work, error *err)
{
    scan s = {.mem = ctx->mem};
    search *all = arena_array(ctx->mem, search, work->count);
    for (size_t i = 0; i < work->count; i++) {
        all[i].where = map_get(work->items[i].inputs, "where");
        if (has_only_scalars(ctx->mem, all[i].where))
            add_search(&s, &all[i]);
        else
            item_fail(ctx, &work->items[i], TEXT("invalid"),
                      TEXT("`where` compares texts, numbers and the like, but no list or map"));
    }
    status outcome =
        ctx->services->table_each(ctx->services, ctx, work->target->state, visit, &s, err);
    arena_free(&s.scratch);
    TRY(outcome);
    for (size_t i = 0; i < work->count; i++) {
        if (all[i].match_count > MATCHES_MAX)
            item_fail(ctx, &work->items[i], TEXT("too_large"),
                      TEXT("more than the limit of 10,000 entries match; narrow `where`"));
        if (work->items[i].state == ITEM_FAILED)
            continue;
        table_entries_sort(ctx->mem, all[i].matches, all[i].match_count);
        item_done(&work->items[i], value_list(all[i].matches, all[i].match_count));
    }
    return STATUS_OK;
}
