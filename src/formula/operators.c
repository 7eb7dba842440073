/* operators.c: arithmetic and comparison. Kinds that do not belong together fail, and the message
 * says how to convert one. */
#include <stdlib.h>

#include "formula/calendar.h"
#include "formula/node.h"
#include "value/decimal.h"

static const char *advice_for(value a, value b)
{
    unsigned kinds = 1U << a.kind | 1U << b.kind;
    if (kinds & 1U << VALUE_NULL)
        return "; give the missing value a default with ??";
    if (!(kinds & 1U << VALUE_TEXT))
        return "";
    if (kinds & 1U << VALUE_TIME)
        return "; convert the text with to_time() or to_date()";
    if (kinds & 1U << VALUE_BOOL)
        return "; convert the text with is_true()";
    if (kinds & 1U << VALUE_NUMBER)
        return "; convert one with to_number() or to_s()";
    return a.kind == b.kind ? "; convert them with to_number()" : "";
}

static value fail_to_compare(run *r, const node *at, value a, value b)
{
    return run_fail(r, at, "cannot compare %s with %s%s", run_describe(r, a), run_describe(r, b),
                    advice_for(a, b));
}

bool run_compare(run *r, const node *at, value a, value b, int *order)
{
    uint8_t kind = a.kind == b.kind ? a.kind : VALUE_NULL;
    if (kind == VALUE_NUMBER)
        *order = decimal_compare(value_as_text(a), value_as_text(b));
    else if (kind == VALUE_TEXT || kind == VALUE_BYTES)
        *order = text_compare(value_as_text(a), value_as_text(b));
    else if (kind == VALUE_TIME)
        *order = (a.time_us > b.time_us) - (a.time_us < b.time_us);
    else if (kind == VALUE_BOOL)
        *order = a.truth - b.truth;
    else
        return !value_failed(fail_to_compare(r, at, a, b));
    return run_spend(r, at, value_as_text(a).len / KIB);
}

static bool is_scalar(value v)
{
    return v.kind > VALUE_NULL && v.kind < VALUE_LIST;
}

/* Maps are equal whatever the order of their keys. */
static const value *counterpart(value a, value b, size_t index)
{
    if (a.kind == VALUE_LIST)
        return &b.items[index];
    if (text_equal(map_key(a, index), map_key(b, index)))
        return &b.map->items[index];
    return map_find(b, map_key(a, index));
}

static value are_equal(run *r, const node *at, value a, value b)
{
    int order = 0;
    if (is_scalar(a) && is_scalar(b))
        return run_compare(r, at, a, b, &order) ? value_bool(order == 0) : FAILED;
    if (a.kind != b.kind || a.len != b.len || !value_is_collection(a))
        return value_bool(a.kind == b.kind && !value_is_collection(a));
    for (size_t i = 0; i < a.len; i++) {
        const value *other = counterpart(a, b, i);
        if (!other)
            return value_bool(false);
        LET(equal, are_equal(r, at, a.kind == VALUE_LIST ? a.items[i] : map_item(a, i), *other));
        if (!equal.truth)
            return equal;
    }
    return value_bool(true);
}

value run_equal(run *r, const node *at, value a, value b)
{
    if (a.kind == VALUE_TEXT && b.kind == VALUE_TEXT && a.len < KIB)
        return value_bool(text_equal(value_as_text(a), value_as_text(b)));
    if (value_is_collection(a) && a.kind == b.kind && a.len == b.len &&
        value_failed(run_measure(r, at, a)))
        return FAILED;
    return are_equal(r, at, a, b);
}

static int compare_keys(const void *a, const void *b, void *keys)
{
    return text_compare(((const text *)keys)[*(const size_t *)a],
                        ((const text *)keys)[*(const size_t *)b]);
}

static void write_counted(writer *out, text bytes)
{
    uint32_t len = (uint32_t)bytes.len;
    writer_add(out, (text){(const char *)&len, sizeof len});
    writer_add(out, bytes);
}

static void write_key(writer *out, value v)
{
    writer_add_byte(out, (char)v.kind);
    if (v.kind == VALUE_NUMBER)
        write_counted(out, decimal_key(out->mem, value_as_text(v)));
    else if (v.kind == VALUE_TIME)
        writer_add(out, (text){(const char *)&v.time_us, sizeof v.time_us});
    else if (v.kind == VALUE_BOOL)
        writer_add_byte(out, (char)v.truth);
    else if (value_is_collection(v))
        writer_add(out, (text){(const char *)&v.len, sizeof v.len});
    else
        write_counted(out, value_as_text(v));
    for (size_t i = 0; i < list_count(v); i++)
        write_key(out, v.items[i]);
    if (v.kind != VALUE_MAP || v.len == 0)
        return;
    size_t *order = arena_alloc(out->mem, v.len * sizeof *order);
    for (size_t i = 0; i < v.len; i++)
        order[i] = i;
    qsort_r(order, v.len, sizeof *order, compare_keys, (void *)v.map->shape->keys);
    for (size_t i = 0; i < v.len; i++) {
        write_counted(out, map_key(v, order[i]));
        write_key(out, map_item(v, order[i]));
    }
}

value run_key(run *r, const node *at, value v)
{
    if (value_failed(run_measure(r, at, v)))
        return FAILED;
    writer out = {.mem = r->mem};
    write_key(&out, v);
    return writer_finish(&out, r, at);
}

static value is_in(run *r, const node *at, value part, value whole)
{
    if (whole.kind == VALUE_NULL || (part.kind == VALUE_NULL && whole.kind != VALUE_LIST))
        return value_bool(false);
    if (!run_spend(r, at, whole.kind == VALUE_TEXT ? whole.len / 64 : list_count(whole)))
        return FAILED;
    if (whole.kind == VALUE_MAP && (part.kind == VALUE_TEXT || part.kind == VALUE_NUMBER))
        return run_spend(r, at, whole.len / 4)
                   ? value_bool(map_find(whole, value_as_text(part)) != NULL)
                   : FAILED;
    if (whole.kind == VALUE_TEXT && part.kind == VALUE_TEXT)
        return value_bool(text_find(value_as_text(whole), value_as_text(part)) != TEXT_ABSENT);
    if (whole.kind != VALUE_LIST)
        return run_fail(r, at, "cannot look for %s in %s", run_describe(r, part),
                        run_describe(r, whole));
    for (size_t i = 0; i < whole.len; i++) {
        LET(equal, run_equal(r, at, part, whole.items[i]));
        if (equal.truth)
            return equal;
    }
    return value_bool(false);
}

static value calculate(run *r, const node *at, operation op, text a, text b)
{
    static bool (*const OPERATIONS[])(arena *, text, text, text *) = {
        [OP_ADD] = decimal_add,           [OP_SUBTRACT] = decimal_subtract,
        [OP_MULTIPLY] = decimal_multiply, [OP_DIVIDE] = decimal_divide,
        [OP_MODULO] = decimal_modulo,
    };
    if (op >= OP_DIVIDE && decimal_sign(b) == 0)
        return run_fail(r, at, "cannot divide %.*s by zero", TEXT_ARGS(a));
    text result = {0};
    if (!OPERATIONS[op](r->mem, a, b, &result))
        return run_fail(r, at, "this needs a number of more than %d digits", DECIMAL_DIGITS_MAX);
    return run_spend(r, at, a.len + b.len + result.len) ? value_number(result) : FAILED;
}

static value join_texts(run *r, const node *at, value a, value b)
{
    writer out = {.mem = r->mem};
    writer_add(&out, value_as_text(a));
    writer_add(&out, value_as_text(b));
    LET(joined, writer_finish(&out, r, at));
    joined.kind = a.kind;
    return joined;
}

static value join_lists(run *r, const node *at, value a, value b)
{
    size_t count = (size_t)a.len + b.len;
    if (!run_spend(r, at, count))
        return FAILED;
    value *items = arena_alloc(r->mem, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = i < a.len ? a.items[i] : b.items[i - a.len];
    r->must_measure = true;
    return value_list(items, count);
}

static value subtract_lists(run *r, const node *at, value a, value b)
{
    dict unwanted = {0};
    for (size_t i = 0; i < b.len; i++) {
        LET(key, run_key(r, at, b.items[i]));
        *dict_slot(&unwanted, r->mem, value_as_text(key)) = &unwanted;
    }
    value *items = arena_alloc(r->mem, a.len * sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < a.len; i++) {
        LET(key, run_key(r, at, a.items[i]));
        if (!dict_get(&unwanted, value_as_text(key)))
            items[count++] = a.items[i];
    }
    return value_list(items, count);
}

static value do_arithmetic(run *r, const node *at, operation op, value a, value b)
{
    uint8_t kind = a.kind == b.kind ? a.kind : VALUE_NULL;
    if (kind == VALUE_NUMBER)
        return calculate(r, at, op, value_as_text(a), value_as_text(b));
    if (op == OP_ADD && (kind == VALUE_TEXT || kind == VALUE_BYTES))
        return join_texts(r, at, a, b);
    if (op <= OP_SUBTRACT && kind == VALUE_LIST)
        return op == OP_ADD ? join_lists(r, at, a, b) : subtract_lists(r, at, a, b);
    if (op == OP_SUBTRACT && kind == VALUE_TIME)
        return time_difference(r->mem, a, b);
    if (op <= OP_SUBTRACT && a.kind == VALUE_TIME &&
        (b.kind == VALUE_NUMBER || b.kind == VALUE_MAP))
        return time_shift(r, at, a, b, op == OP_ADD ? 1 : -1);
    return run_fail(r, at, "cannot work out %s %c %s%s", run_describe(r, a), "+-*/%"[op],
                    run_describe(r, b), advice_for(a, b));
}

value run_operation(run *r, const node *at, operation op, value a, value b)
{
    if (op <= OP_MODULO)
        return do_arithmetic(r, at, op, a, b);
    if (op == OP_IN)
        return is_in(r, at, a, b);
    if (op == OP_EQUAL || op == OP_UNEQUAL) {
        LET(equal, run_equal(r, at, a, b));
        return value_bool(equal.truth == (op == OP_EQUAL));
    }
    int order = 0;
    if (!run_compare(r, at, a, b, &order))
        return FAILED;
    if (order == 0)
        return value_bool(op == OP_AT_MOST || op == OP_AT_LEAST);
    return value_bool((order < 0) == (op == OP_LESS || op == OP_AT_MOST));
}
