/* eval.c: walks a compiled formula. This runs for every record, so it allocates only its result. */
#include "formula/method.h"
#include "value/decimal.h"

enum {
    COLUMNS_LISTED_MAX = 30
};

static value eval_local(run *r, const node *n)
{
    return r->locals[n->slot];
}

static bool has_cell(run *r, value row, text loose_name)
{
    for (size_t i = 0; loose_name.len > 0 && i < row.len; i++)
        if (text_equal(key_loosen(r->mem, value_as_text(row.map->items[i])), loose_name))
            return true;
    return false;
}

static value fail_for_column(run *r, const node *at, value row, text name)
{
    const shape *header = row.map->shape;
    suggestion search = {.typed = key_loosen(r->mem, name)};
    writer listed = {.mem = r->mem};
    text closest = {0};
    for (size_t i = 0; i < header->count; i++) {
        suggestion_offer(&search, header->loose_keys[i]);
        if (search.best.len && search.best.ptr == header->loose_keys[i].ptr)
            closest = header->keys[i];
        if (i <= COLUMNS_LISTED_MAX) {
            writer_add(&listed, i ? TEXT(", ") : TEXT(""));
            writer_add(&listed, i < COLUMNS_LISTED_MAX ? header->keys[i] : TEXT("…"));
        }
    }
    text columns = {listed.bytes, listed.len};
    if (closest.len && search.distance == 0)
        return run_fail(r, at, "several columns could be \"%.*s\"; write one exactly: %.*s",
                        TEXT_ARGS(name), TEXT_ARGS(columns));
    if (has_cell(r, row, search.typed))
        return run_fail(r, at,
                        "there is no column \"%.*s\", but this row holds that name and looks like "
                        "the header; give its line as `header_line`. The columns are %.*s",
                        TEXT_ARGS(name), TEXT_ARGS(columns));
    if (closest.len)
        return run_fail(r, at, "there is no column \"%.*s\"; did you mean \"%.*s\"?",
                        TEXT_ARGS(name), TEXT_ARGS(closest));
    return run_fail(r, at, "there is no column \"%.*s\"; the columns are %.*s", TEXT_ARGS(name),
                    TEXT_ARGS(columns));
}

value run_field(run *r, const node *at, value base, text name)
{
    if (base.kind == VALUE_NULL || value_failed(base))
        return base;
    if (base.kind == VALUE_MAP) {
        const value *item = map_find(base, name);
        if (!item && base.map->shape->loose_keys)
            return fail_for_column(r, at, base, name);
        return item ? *item : VALUE_NIL;
    }
    const char *advice = "";
    if (method_find(name, true))
        advice = string_format(r->mem, "; for the method, write %.*s()", TEXT_ARGS(name));
    else if (base.kind == VALUE_LIST || base.kind == VALUE_STREAM)
        advice = "; take one item with [0], or the field of each with pluck()";
    else if (base.kind == VALUE_TEXT)
        advice = "; if it holds JSON, use parse_json() first";
    return run_fail(r, at, "%s has no field \"%.*s\"%s", run_describe(r, base), TEXT_ARGS(name),
                    advice);
}

static value eval_field_slowly(run *r, const node *n, value base)
{
    size_t index =
        base.kind == VALUE_MAP ? shape_find(base.map->shape, n->field.name) : TEXT_ABSENT;
    if (index == TEXT_ABSENT)
        return run_field(r, n, base, n->field.name);
    if (atomic_load_explicit(n->field.hint, memory_order_relaxed) != index)
        atomic_store_explicit(n->field.hint, (unsigned)index, memory_order_relaxed);
    return map_item(base, index);
}

static value eval_field(run *r, const node *n)
{
    value base = run_node(r, n->items[0]);
    unsigned hint = atomic_load_explicit(n->field.hint, memory_order_relaxed);
    if (base.kind == VALUE_MAP && hint < base.len) {
        const shape *keys = base.map->shape;
        if (keys->loose_keys_differ ? text_equal(keys->loose_keys[hint], n->field.loose_name)
                                    : text_equal(keys->keys[hint], n->field.name))
            return map_item(base, hint);
    }
    return eval_field_slowly(r, n, base);
}

static value eval_index(run *r, const node *n)
{
    LET(base, run_operand(r, n->items[0]));
    LET(index, run_operand(r, n->items[1]));
    if (base.kind == VALUE_NULL || index.kind == VALUE_NULL)
        return VALUE_NIL;
    if (index.kind == VALUE_TEXT || (index.kind == VALUE_NUMBER && base.kind == VALUE_MAP))
        return run_spend(r, n, map_count(base) / 4) ? run_field(r, n, base, value_as_text(index))
                                                    : FAILED;
    int64_t at = 0;
    if (base.kind != VALUE_LIST || index.kind != VALUE_NUMBER ||
        !decimal_to_int(value_as_text(index), &at))
        return run_fail(r, n, "%s cannot be indexed by %s%s", run_describe(r, base),
                        run_describe(r, index),
                        base.kind == VALUE_TEXT ? "; for part of a text, use slice()" : "");
    if (at < 0)
        at += base.len;
    return at >= 0 && at < base.len ? base.items[at] : VALUE_NIL;
}

/* An item of a list or a map that is written out. It may be omit() or a failure. */
static inline value eval_item(run *r, const node *n)
{
    value item = run_operand(r, n);
    if (!n->is_shallow && value_is_collection(item))
        r->must_measure = true;
    return item;
}

static value eval_list(run *r, const node *n)
{
    value *items = arena_alloc(r->mem, n->count * sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < n->count; i++) {
        LET(item, eval_item(r, n->items[i]));
        items[count] = item;
        count += item.kind != VALUE_OMIT;
    }
    return value_list(items, count);
}

value map_without_omitted(arena *mem, value map)
{
    text *keys = arena_alloc(mem, map.len * sizeof *keys);
    shape *kept = arena_new(mem, shape);
    kept->keys = keys;
    for (size_t i = 0; i < map.len; i++)
        if (map_item(map, i).kind != VALUE_OMIT)
            keys[kept->count++] = map_key(map, i);
    value *items = NULL;
    value result = map_make(mem, kept, &items);
    for (size_t i = 0; i < map.len; i++)
        if (map_item(map, i).kind != VALUE_OMIT)
            *items++ = map_item(map, i);
    return result;
}

static inline value fill_map(run *r, const node *n, value (*eval)(run *r, const node *n))
{
    value *items = NULL;
    value map = map_make(r->mem, n->keys, &items);
    bool omits = false;
    for (size_t i = 0; i < n->count; i++) {
        LET(item, eval(r, n->items[i]));
        items[i] = item;
        omits |= item.kind == VALUE_OMIT;
    }
    return omits ? map_without_omitted(r->mem, map) : map;
}

static value eval_map(run *r, const node *n)
{
    return fill_map(r, n, eval_item);
}

static value eval_entries(run *r, const node *n)
{
    return fill_map(r, n, run_whole);
}

value run_map_key(run *r, const node *at, value key)
{
    if (key.kind == VALUE_NULL || key.kind >= VALUE_LIST)
        return run_fail(r, at, "%s cannot be a map's key", value_kind_name(key));
    return run_to_text(r, at, key);
}

static value eval_pairs(run *r, const node *n)
{
    map_builder map = {.mem = r->mem};
    for (size_t i = 0; i < n->count; i += 2) {
        LET(written, run_node(r, n->items[i]));
        LET(key, run_map_key(r, n->items[i], written));
        LET(item, eval_item(r, n->items[i + 1]));
        map_put(&map, value_as_text(key), item);
    }
    return map_finish(&map);
}

static value eval_template(run *r, const node *n)
{
    writer out = {.mem = r->mem};
    for (size_t i = 0; i < n->count; i++) {
        LET(part, run_operand(r, n->items[i]));
        LET(written, part.kind == VALUE_TEXT ? part : run_to_text(r, n->items[i], part));
        writer_add(&out, value_as_text(written));
    }
    return writer_finish(&out, r, n);
}

static value eval_filter(run *r, const node *n)
{
    LET(item, run_node(r, n->items[0]));
    error refusal;
    if (n->filter.apply(n->filter.data, r->mem, &item, &refusal) != STATUS_OK)
        return run_fail(r, n, "%s", refusal.message);
    return item;
}

value run_condition(run *r, const node *at, value v)
{
    if (v.kind == VALUE_BOOL || value_failed(v))
        return v;
    if (v.kind == VALUE_NULL)
        return value_bool(false);
    return run_fail(r, at,
                    "a condition must be true, false or null, but this is %s; compare it, test it "
                    "with present(), or give a default with ??",
                    run_describe(r, v));
}

static value eval_condition(run *r, const node *n)
{
    return run_condition(r, n, run_node(r, n));
}

static value eval_not(run *r, const node *n)
{
    LET(operand, eval_condition(r, n->items[0]));
    return value_bool(!operand.truth);
}

static value eval_negate(run *r, const node *n)
{
    LET(operand, run_node(r, n->items[0]));
    if (operand.kind != VALUE_NUMBER)
        return run_fail(r, n, "- needs a number, but this is %s", run_describe(r, operand));
    return value_number(decimal_negate(r->mem, value_as_text(operand)));
}

static value eval_and_or(run *r, const node *n)
{
    LET(left, eval_condition(r, n->items[0]));
    return left.truth == (n->kind == NODE_OR) ? left : eval_condition(r, n->items[1]);
}

static value eval_default(run *r, const node *n)
{
    value left = run_node(r, n->items[0]);
    return left.kind == VALUE_NULL ? run_node(r, n->items[1]) : left;
}

static value eval_if(run *r, const node *n)
{
    LET(condition, eval_condition(r, n->items[0]));
    return run_node(r, n->items[condition.truth ? 1 : 2]);
}

static value eval_operator(run *r, const node *n)
{
    LET(left, run_operand(r, n->items[0]));
    LET(right, run_operand(r, n->items[1]));
    return run_operation(r, n, n->operation, left, right);
}

static value eval_pattern(run *r, const node *n)
{
    return run_node(r, n->items[0]);
}

value (*const NODE_EVALUATORS[])(run *r, const node *n) = {
    [NODE_LOCAL] = eval_local,       [NODE_FIELD] = eval_field,
    [NODE_INDEX] = eval_index,       [NODE_LIST] = eval_list,
    [NODE_MAP] = eval_map,           [NODE_ENTRIES] = eval_entries,
    [NODE_PAIRS] = eval_pairs,       [NODE_TEMPLATE] = eval_template,
    [NODE_NOT] = eval_not,           [NODE_NEGATE] = eval_negate,
    [NODE_AND] = eval_and_or,        [NODE_OR] = eval_and_or,
    [NODE_DEFAULT] = eval_default,   [NODE_IF] = eval_if,
    [NODE_OPERATOR] = eval_operator, [NODE_CALL] = call_eval,
    [NODE_PATTERN] = eval_pattern,   [NODE_FILTER] = eval_filter,
};

value run_whole(run *r, const node *n)
{
    value result = run_node(r, n);
    if (!r->must_measure)
        return result;
    r->must_measure = false;
    return value_failed(result) ? result : run_measure(r, n, result);
}

status formula_eval(const formula *f, const formula_env *env, value *out, error *err)
{
    run r;
    run_start(&r, env, err);
    value result = run_whole(&r, f->root);
    if (value_failed(result))
        return err->status;
    *out = result;
    return STATUS_OK;
}

status formula_test(const formula *f, const formula_env *env, bool *out, error *err)
{
    run r;
    run_start(&r, env, err);
    value result = eval_condition(&r, f->root);
    if (value_failed(result))
        return err->status;
    *out = result.truth;
    return STATUS_OK;
}
