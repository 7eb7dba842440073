/* partial.c: evaluates what can be known before the steps that a formula waits for have run. */
#include "formula/node.h"

typedef struct waiting {
    bool found;
    uint32_t origin;
} waiting;

static void note_unknown(waiting *w, value v)
{
    if (v.kind != VALUE_UNKNOWN)
        return;
    w->found = true;
    if (v.origin > w->origin)
        w->origin = v.origin;
}

static bool is_field_of_slot(const node *n)
{
    return n->kind == NODE_FIELD && n->items[0]->kind == NODE_SLOT;
}

static void find_unknowns(const run *r, const node *n, waiting *w)
{
    if (is_field_of_slot(n)) {
        value base = r->slots[n->items[0]->slot];
        const value *entry = base.kind == VALUE_MAP ? map_find(base, n->field.name) : NULL;
        note_unknown(w, entry ? *entry : base);
    } else if (n->kind == NODE_SLOT) {
        value held = r->slots[n->slot];
        note_unknown(w, held);
        for (size_t i = 0; i < map_count(held); i++)
            note_unknown(w, map_item(held, i));
    } else {
        for (size_t i = 0; i < n->count; i++)
            find_unknowns(r, n->items[i], w);
    }
}

static value give_up(run *r, bool *failed)
{
    if (!r->wanted_host)
        *failed = true;
    r->wanted_host = false;
    return value_unknown(0);
}

static value eval_if_known(run *r, const node *n, bool *failed)
{
    waiting w = {0};
    find_unknowns(r, n, &w);
    if (w.found)
        return value_unknown(w.origin);
    value result = run_whole(r, n);
    return value_failed(result) ? give_up(r, failed) : result;
}

static value eval_partial(run *r, const node *n, bool *failed);

static value eval_written_out(run *r, const node *n, bool *failed)
{
    value *items = NULL;
    value map = VALUE_NIL;
    if (n->kind == NODE_LIST)
        items = arena_alloc(r->mem, n->count * sizeof *items);
    else
        map = map_make(r->mem, n->keys, &items);
    size_t count = 0;
    bool omits = false;
    for (size_t i = 0; i < n->count; i++) {
        value item = eval_partial(r, n->items[i], failed);
        bool needs_reading = item.kind == VALUE_STREAM && n->kind != NODE_ENTRIES;
        items[count] = needs_reading ? value_unknown(0) : item;
        omits |= item.kind == VALUE_OMIT;
        count += item.kind != VALUE_OMIT || n->kind != NODE_LIST;
    }
    if (n->kind == NODE_LIST)
        return value_list(items, count);
    return omits ? map_without_omitted(r->mem, map) : map;
}

static value eval_field_of_slot(run *r, const node *n, bool *failed)
{
    value base = r->slots[n->items[0]->slot];
    if (base.kind == VALUE_UNKNOWN) {
        base.field = base.field ? NULL : &n->field.name; /* A field of a field is no longer one. */
        return base;
    }
    value item = run_node(r, n);
    return value_failed(item) ? give_up(r, failed) : item;
}

static value eval_partial(run *r, const node *n, bool *failed)
{
    if (n->kind == NODE_CONSTANT)
        return n->constant;
    if (n->kind == NODE_LIST || n->kind == NODE_MAP || n->kind == NODE_ENTRIES)
        return eval_written_out(r, n, failed);
    if (n->kind == NODE_SLOT && r->slots[n->slot].kind == VALUE_UNKNOWN)
        return r->slots[n->slot];
    if (is_field_of_slot(n))
        return eval_field_of_slot(r, n, failed);
    return eval_if_known(r, n, failed);
}

value formula_eval_partial(const formula *f, const formula_env *env, bool *failed)
{
    error ignored;
    run r;
    run_start(&r, env, &ignored);
    r.looks_ahead = true;
    return eval_partial(&r, f->root, failed);
}
