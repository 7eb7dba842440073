/* methods_iteration.c: methods that put each item through a function or take one field of it. */
#include <stdlib.h>

#include "formula/method.h"

static value map(call *c)
{
    value *items = arena_alloc(c->mem, c->self.len * sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < c->self.len; i++) {
        LET(item, call_apply_at(c, 0, i));
        items[count] = item;
        count += item.kind != VALUE_OMIT;
    }
    return value_list(items, count);
}

/* What the selector gives for each item, at the item's own index. */
static value keys_of(call *c)
{
    LET(keys, map(c));
    return keys.len == c->self.len ? keys : call_fail(c, "%s() cannot use omit()", call_name(c));
}

static value flat_map(call *c)
{
    LET(parts, map(c));
    size_t count = 0;
    for (size_t i = 0; i < parts.len; i++)
        count += parts.items[i].kind == VALUE_LIST ? parts.items[i].len
                                                   : parts.items[i].kind != VALUE_NULL;
    value *items = call_items(c, count);
    if (!items)
        return FAILED;
    value *next = items;
    for (const value *part = parts.items; part < parts.items + parts.len; part++) {
        for (size_t i = 0; i < list_count(*part); i++)
            *next++ = part->items[i];
        if (part->kind != VALUE_LIST && part->kind != VALUE_NULL)
            *next++ = *part;
    }
    return value_list(items, count);
}

static value test_at(call *c, size_t index)
{
    return run_condition(c->run, c->arg_nodes[0], call_apply_at(c, 0, index));
}

static value select_items(call *c)
{
    bool is_map = c->self.kind == VALUE_MAP;
    value *items = arena_alloc(c->mem, c->self.len * sizeof *items);
    map_builder entries = {.mem = c->mem};
    size_t count = 0;
    for (size_t i = 0; i < c->self.len; i++) {
        LET(passes, test_at(c, i));
        if (passes.truth == call_variant(c) && is_map)
            map_put(&entries, map_key(c->self, i), map_item(c->self, i));
        else if (passes.truth == call_variant(c))
            items[count++] = c->self.items[i];
    }
    return is_map ? map_finish(&entries) : value_list(items, count);
}

/* The index of the first item whose test gives `wanted`, or the length. */
static bool find_first(call *c, bool wanted, size_t *index)
{
    for (*index = 0; *index < c->self.len; ++*index) {
        value passes = test_at(c, *index);
        if (value_failed(passes) || passes.truth == wanted)
            return !value_failed(passes);
    }
    return true;
}

enum {
    FIND_ITEM,
    FIND_INDEX,
    FIND_ANY,
    FIND_NONE,
    FIND_ALL
};

static value find(call *c)
{
    size_t index = 0;
    if (!find_first(c, call_variant(c) != FIND_ALL, &index))
        return FAILED;
    bool found = index < c->self.len;
    if (call_variant(c) >= FIND_ANY)
        return value_bool(found == (call_variant(c) == FIND_ANY));
    if (!found)
        return VALUE_NIL;
    return call_variant(c) == FIND_ITEM ? c->self.items[index] : value_int(c->mem, (int64_t)index);
}

static value count(call *c)
{
    LET(passed, call_has(c, 0) ? select_items(c) : c->self);
    return value_int(c->mem, passed.len);
}

static value reduce(call *c)
{
    value total = c->args[0];
    for (size_t i = 0; i < c->self.len && !value_failed(total); i++) {
        total = call_apply(c, 1, total, c->self.items[i]);
        if (total.kind == VALUE_OMIT)
            return call_fail(c, "reduce() cannot use omit()");
    }
    return total;
}

typedef struct group {
    text key;
    value *items;
    size_t count;
} group;

enum {
    GROUP_ITEMS,
    GROUP_LAST,
    GROUP_COUNT
};

static value group_by(call *c)
{
    LET(keys, keys_of(c));
    dict by_key = {0};
    group **groups = NULL;
    size_t group_count = 0;
    for (size_t i = 0; i < keys.len; i++) {
        value key = keys.items[i];
        LET(written, key.kind == VALUE_NULL ? key : run_map_key(c->run, c->arg_nodes[0], key));
        void **slot = dict_slot(&by_key, c->mem, value_as_text(written));
        group *g = *slot;
        if (!g) {
            g = *slot = arena_copy(c->mem, &(group){.key = value_as_text(written)}, sizeof *g);
            arena_push(c->mem, groups, group_count, g);
        }
        arena_push(c->mem, g->items, g->count, c->self.items[i]);
    }
    map_builder result = {.mem = c->mem};
    for (size_t i = 0; i < group_count; i++) {
        const group *g = groups[i];
        value item =
            call_variant(c) == GROUP_LAST ? g->items[g->count - 1] : value_list(g->items, g->count);
        map_put(&result, g->key,
                call_variant(c) == GROUP_COUNT ? value_int(c->mem, item.len) : item);
    }
    return map_finish(&result);
}

static value uniq(call *c)
{
    LET(keys, keys_of(c));
    dict seen = {0};
    value *items = arena_alloc(c->mem, keys.len * sizeof *items);
    size_t kept = 0;
    for (size_t i = 0; i < keys.len; i++) {
        LET(key, run_key(c->run, c->node, keys.items[i]));
        void **mark = dict_slot(&seen, c->mem, value_as_text(key));
        if (!*mark)
            items[kept++] = c->self.items[i];
        *mark = &seen;
    }
    return value_list(items, kept);
}

typedef struct sorting {
    call *call;
    const value *keys;
    bool failed;
} sorting;

/* Nulls come last. A list is several keys, of which the first counts most. */
static int compare_keys(sorting *s, value a, value b, bool may_be_several)
{
    int order = 0;
    if (a.kind == VALUE_NULL || b.kind == VALUE_NULL)
        return (a.kind == VALUE_NULL) - (b.kind == VALUE_NULL);
    if (may_be_several && a.kind == VALUE_LIST && b.kind == VALUE_LIST) {
        for (size_t i = 0; order == 0 && i < a.len && i < b.len; i++)
            order = compare_keys(s, a.items[i], b.items[i], false);
        return order ? order : (a.len > b.len) - (a.len < b.len);
    }
    s->failed = s->failed || !run_spend(s->call->run, s->call->node, 1) ||
                !run_compare(s->call->run, s->call->node, a, b, &order);
    return order;
}

static int compare_indexes(const void *a, const void *b, void *state)
{
    sorting *s = state;
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    int order = compare_keys(s, s->keys[left], s->keys[right], true);
    return order ? order : (left > right) - (left < right);
}

static value sort(call *c)
{
    LET(keys, keys_of(c));
    uint32_t *order = arena_alloc(c->mem, keys.len * sizeof *order);
    for (uint32_t i = 0; i < keys.len; i++)
        order[i] = i;
    sorting s = {.call = c, .keys = keys.items};
    qsort_r(order, keys.len, sizeof *order, compare_indexes, &s);
    value *items = arena_alloc(c->mem, keys.len * sizeof *items);
    for (size_t i = 0; i < keys.len; i++)
        items[i] = c->self.items[order[i]];
    return s.failed ? FAILED : value_list(items, keys.len);
}

static value extreme(call *c)
{
    LET(keys, keys_of(c));
    sorting s = {.call = c};
    size_t best = TEXT_ABSENT;
    for (size_t i = 0; i < keys.len; i++)
        if (keys.items[i].kind != VALUE_NULL &&
            (best == TEXT_ABSENT ||
             compare_keys(&s, keys.items[i], keys.items[best], true) * call_variant(c) > 0))
            best = i;
    if (s.failed)
        return FAILED;
    return best == TEXT_ABSENT ? VALUE_NIL : c->self.items[best];
}

static value sum(call *c)
{
    LET(terms, map(c));
    value total = value_number(TEXT("0"));
    for (size_t i = 0; i < terms.len && !value_failed(total); i++)
        total = run_operation(c->run, c->node, OP_ADD, total, terms.items[i]);
    if (!call_variant(c) || value_failed(total))
        return total;
    return terms.len
               ? run_operation(c->run, c->node, OP_DIVIDE, total, value_int(c->mem, terms.len))
               : VALUE_NIL;
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "map", .run = map, .receivers = IS_LIST | IS_MAP, .is_shallow = true,
     .parameters = {NEEDS("function", IS_SELECTOR)},
     .help = "A list of what the function gives for each item. Here and below, a function may also "
             "take the index, as `(item, index) => …`; on a map it takes `(key, value)`; and a text "
             "in its place names a field.",
     .example = "[1, 2, 3].map(n => n * 2)", .result = "[2,4,6]"},
    {.name = "flat_map", .run = flat_map, .receivers = IS_LIST | IS_MAP,
     .parameters = {NEEDS("function", IS_SELECTOR)},
     .help = "As `map()`, with the lists that it gives joined into one. Null adds nothing.",
     .example = "[{tags: [1, 2]}, {}, {tags: [3]}].flat_map(\"tags\")", .result = "[1,2,3]"},
    {.name = "select", .alias = "filter", .run = select_items, .variant = true,
     .receivers = IS_LIST | IS_MAP, .parameters = {NEEDS("test", IS_SELECTOR)},
     .help = "The items or entries that pass the test.",
     .example = "[1, 2, 3].select(n => n > 1)", .result = "[2,3]"},
    {.name = "reject", .run = select_items, .variant = false, .receivers = IS_LIST | IS_MAP,
     .parameters = {NEEDS("test", IS_SELECTOR)},
     .help = "Those that do not.",
     .example = "{a: 1, b: \"\"}.reject((key, value) => value.blank())", .result = "{\"a\":1}"},
    {.name = "find", .run = find, .variant = FIND_ITEM, .receivers = IS_LIST, .is_instant = true,
     .parameters = {NEEDS("test", IS_FUNCTION)},
     .help = "The first item that passes, or null.",
     .example = "[1, 2, 3].find(n => n > 1)", .result = "2"},
    {.name = "find_index", .run = find, .variant = FIND_INDEX, .receivers = IS_LIST, .is_instant = true,
     .parameters = {NEEDS("test", IS_FUNCTION)},
     .help = "Its index, or null.",
     .example = "[1, 2, 3].find_index(n => n > 1)", .result = "1"},
    {.name = "any", .run = find, .variant = FIND_ANY, .receivers = IS_LIST | IS_MAP,
     .parameters = {MAY_TAKE("test", IS_SELECTOR)},
     .help = "Whether at least one passes.",
     .example = "[1, 2].any(n => n > 1)", .result = "true"},
    {.name = "all", .run = find, .variant = FIND_ALL, .receivers = IS_LIST | IS_MAP,
     .parameters = {MAY_TAKE("test", IS_SELECTOR)},
     .help = "Whether every one passes.",
     .example = "[1, 2].all(n => n > 1)", .result = "false"},
    {.name = "none", .run = find, .variant = FIND_NONE, .receivers = IS_LIST | IS_MAP,
     .parameters = {MAY_TAKE("test", IS_SELECTOR)},
     .help = "Whether none passes.",
     .example = "[1, 2].none(n => n > 2)", .result = "true"},
    {.name = "count", .run = count, .variant = true, .receivers = IS_LIST | IS_MAP, .is_instant = true,
     .parameters = {MAY_TAKE("test", IS_FUNCTION)},
     .help = "How many pass, or how many there are.",
     .example = "[1, 2, 3].count(n => n > 1)", .result = "2"},
    {.name = "reduce", .run = reduce, .receivers = IS_LIST,
     .parameters = {NEEDS("start", IS_ANY), NEEDS("function", IS_FUNCTION)},
     .help = "Carries a value through the items.",
     .example = "[2, 3, 4].reduce(1, (product, n) => product * n)", .result = "24"},
    {.name = "group_by", .run = group_by, .variant = GROUP_ITEMS, .receivers = IS_LIST,
     .parameters = {NEEDS("key", IS_SELECTOR)},
     .help = "A map from each key, as text, to the list of its items. A null key is the empty text.",
     .example = "[1, 2, 3].group_by(n => n % 2)", .result = "{\"1\":[1,3],\"0\":[2]}"},
    {.name = "index_by", .run = group_by, .variant = GROUP_LAST, .receivers = IS_LIST,
     .parameters = {NEEDS("key", IS_SELECTOR)},
     .help = "A map from each key to the last item that has it.",
     .example = "[{id: \"a\", n: 1}].index_by(\"id\").a.n", .result = "1"},
    {.name = "tally", .alias = "count_by", .run = group_by, .variant = GROUP_COUNT, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("key", IS_SELECTOR)},
     .help = "A map from each item, or key, to how often it occurs.",
     .example = "[\"a\", \"b\", \"a\"].tally()", .result = "{\"a\":2,\"b\":1}"},
    {.name = "uniq", .alias = "uniq_by", .run = uniq, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("key", IS_SELECTOR)},
     .help = "The first of the items that are equal, or have equal keys.",
     .example = "[1, 2, 1.0].uniq()", .result = "[1,2]"},
    {.name = "sort", .alias = "sort_by", .run = sort, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("key", IS_SELECTOR)},
     .help = "In rising order, with nulls last and ties as they were. Texts go by character code. "
             "To sort by several keys, give a list of them.",
     .example = "[\"b\", \"C\", \"a\"].sort_by(s => s.downcase())", .result = "[\"a\",\"b\",\"C\"]"},
    {.name = "min", .alias = "min_by", .run = extreme, .variant = -1, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("key", IS_SELECTOR)},
     .help = "The least item, or the one with the least key. Nulls are passed over.",
     .example = "[10, null, 9].min()", .result = "9"},
    {.name = "max", .alias = "max_by", .run = extreme, .variant = 1, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("key", IS_SELECTOR)},
     .help = "The greatest.",
     .example = "[{n: 1}, {n: 5}].max_by(\"n\")", .result = "{\"n\":5}"},
    {.name = "sum", .run = sum, .variant = false, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("function", IS_SELECTOR)},
     .help = "The total of the numbers, or of what the function gives.",
     .example = "[0.1, 0.2].sum()", .result = "0.3"},
    {.name = "average", .run = sum, .variant = true, .receivers = IS_LIST,
     .parameters = {MAY_TAKE("function", IS_SELECTOR)},
     .help = "Their mean, or null if there are none.",
     .example = "[{n: 1}, {n: 2}].average(\"n\")", .result = "1.5"},
};
/* clang-format on */

const method_family ITERATION_METHODS = {"Going through a list", METHODS, COUNT_OF(METHODS)};
