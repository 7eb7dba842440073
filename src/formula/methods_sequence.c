/* methods_sequence.c: methods that treat a text as its characters and a list as its items. */
#include "formula/method.h"
#include "formula/unicode.h"

enum {
    IS_SEQUENCE = IS_TEXT | IS_LIST
};

static int64_t length_of(value v)
{
    return v.kind == VALUE_TEXT ? (int64_t)unicode_length(value_as_text(v)) : v.len;
}

/* These are instant on a list, but must walk a text. */
static bool spend_on_text(call *c)
{
    return run_spend(c->run, c->node, value_as_text(c->self).len / 8);
}

static value length(call *c)
{
    return spend_on_text(c) ? value_int(c->mem, length_of(c->self)) : FAILED;
}

/* Whatever part of the range exists. */
static value part_of(call *c, int64_t from, int64_t count)
{
    if (count < 0)
        return call_fail(c, "%s() cannot take a negative count", call_name(c));
    size_t start = from > 0 ? (size_t)from : 0;
    if (c->self.kind == VALUE_TEXT) {
        text whole = value_as_text(c->self);
        text rest = text_slice(whole, unicode_offset(whole, start), whole.len);
        rest.len = unicode_offset(rest, (size_t)count);
        return spend_on_text(c) ? value_text(rest) : FAILED;
    }
    if (start >= c->self.len)
        return value_list(NULL, 0);
    size_t left = c->self.len - start;
    return value_list(c->self.items + start, (size_t)count < left ? (size_t)count : left);
}

static value one_or_more(call *c, value part)
{
    if (call_has(c, 0) || part.kind != VALUE_LIST)
        return part;
    return part.len ? part.items[0] : VALUE_NIL;
}

static value first(call *c)
{
    return one_or_more(c, part_of(c, 0, call_int(c, 0, 1)));
}

static value last(call *c)
{
    int64_t count = call_int(c, 0, 1);
    return one_or_more(c, part_of(c, length_of(c->self) - count, count));
}

static value drop(call *c)
{
    int64_t count = call_int(c, 0, 0);
    return part_of(c, count, count < 0 ? count : INT64_MAX);
}

static value slice(call *c)
{
    int64_t total = length_of(c->self);
    int64_t from = call_int(c, 0, 0);
    if (from < -total || from > total)
        return VALUE_NIL;
    return part_of(c, from < 0 ? from + total : from, call_int(c, 1, INT64_MAX));
}

static value reverse(call *c)
{
    size_t len = c->self.len;
    if (c->self.kind == VALUE_LIST) {
        value *items = arena_alloc(c->mem, len * sizeof *items);
        for (size_t i = 0; i < len; i++)
            items[i] = c->self.items[len - 1 - i];
        return value_list(items, len);
    }
    char *bytes = arena_alloc(c->mem, len);
    for (size_t at = 0; at < len;) {
        size_t start = at;
        unicode_next(value_as_text(c->self), &at);
        memcpy(bytes + len - at, c->self.ptr + start, at - start);
    }
    return value_text((text){bytes, len});
}

static value include(call *c)
{
    LET(found, run_operation(c->run, c->node, OP_IN, c->args[0], c->self));
    return value_bool(found.truth == call_variant(c));
}

static value index_of(call *c)
{
    if (c->self.kind == VALUE_TEXT) {
        LET(found, run_operation(c->run, c->node, OP_IN, c->args[0], c->self));
        text before = value_as_text(c->self);
        before.len = text_find(before, value_as_text(c->args[0]));
        return found.truth ? value_int(c->mem, (int64_t)unicode_length(before)) : VALUE_NIL;
    }
    for (size_t i = 0; i < c->self.len; i++) {
        LET(equal, run_equal(c->run, c->node, c->self.items[i], c->args[0]));
        if (equal.truth)
            return value_int(c->mem, (int64_t)i);
    }
    return VALUE_NIL;
}

static value concat(call *c)
{
    return run_operation(c->run, c->node, OP_ADD, c->self, c->args[0]);
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "length", .alias = "size", .run = length, .is_instant = true,
     .receivers = IS_SEQUENCE | IS_MAP | IS_BYTES,
     .help = "The number of characters, items, entries or bytes.",
     .example = "\"Zoë\".length()", .result = "3"},
    {.name = "first", .alias = "take", .run = first, .receivers = IS_SEQUENCE, .is_instant = true,
     .parameters = {MAY_TAKE("count", IS_INTEGER)},
     .help = "The first item, or null if there is none. With a count, a list or a text of up to that many.",
     .example = "[7, 8, 9].first()", .result = "7"},
    {.name = "last", .run = last, .receivers = IS_SEQUENCE, .is_instant = true,
     .parameters = {MAY_TAKE("count", IS_INTEGER)},
     .help = "As `first()`, from the end.",
     .example = "\"4111-1234\".last(4)", .result = "\"1234\""},
    {.name = "drop", .run = drop, .receivers = IS_SEQUENCE, .is_instant = true,
     .parameters = {NEEDS("count", IS_INTEGER)},
     .help = "All but the first so many.",
     .example = "[7, 8, 9].drop(1)", .result = "[8,9]"},
    {.name = "slice", .run = slice, .receivers = IS_SEQUENCE, .is_instant = true,
     .parameters = {NEEDS("start", IS_INTEGER), MAY_TAKE("count", IS_INTEGER)},
     .help = "So many from `start`, or all the rest. The first is 0 and the last is -1. A start "
             "past the end gives null.",
     .example = "\"2024-03-09\".slice(5, 2)", .result = "\"03\""},
    {.name = "reverse", .run = reverse, .receivers = IS_SEQUENCE,
     .help = "In the opposite order.",
     .example = "\"Zoë\".reverse()", .result = "\"ëoZ\""},
    {.name = "include", .alias = "contains", .run = include, .variant = true, .is_instant = true,
     .receivers = IS_SEQUENCE | IS_MAP, .parameters = {NEEDS("part", IS_ANY)},
     .help = "Whether it holds that text, item or key, as `in` does.",
     .example = "\"a@example.com\".include(\"@\")", .result = "true"},
    {.name = "exclude", .run = include, .variant = false, .is_instant = true,
     .receivers = IS_SEQUENCE | IS_MAP, .parameters = {NEEDS("part", IS_ANY)},
     .help = "The opposite of `include()`.",
     .example = "[1, 2].exclude(3)", .result = "true"},
    {.name = "index", .run = index_of, .receivers = IS_SEQUENCE, .parameters = {NEEDS("part", IS_ANY)},
     .help = "Where that text or item first stands, or null.",
     .example = "\"Zoë K\".index(\"K\")", .result = "4"},
    {.name = "concat", .run = concat, .receivers = IS_SEQUENCE, .parameters = {NEEDS("other", IS_SEQUENCE)},
     .help = "Followed by the other, as `+` does.",
     .example = "[1].concat([2, 3])", .result = "[1,2,3]"},
};
/* clang-format on */

const method_family SEQUENCE_METHODS = {"Text and lists", METHODS, COUNT_OF(METHODS)};
