/* methods_general.c: methods that work on every kind of value. */
#include "formula/method.h"
#include "formula/unicode.h"

bool value_is_blank(value v)
{
    switch (v.kind) {
    case VALUE_NULL:
        return true;
    case VALUE_BOOL:
        return !v.truth;
    case VALUE_TEXT:
        return unicode_trim_start(value_as_text(v)).len == 0;
    default:
        return v.kind != VALUE_TIME && v.len == 0;
    }
}

bool value_as_truth(value v, bool *out)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes", "n",   "y",
                                        "f",     "t",    "0",  "1",   "off", "on"};
    if (v.kind == VALUE_BOOL) {
        *out = v.truth;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (text_equal_nocase(text_trim(value_as_text(v)), text_of(WORDS[i]))) {
            *out = i % 2;
            return true;
        }
    }
    return false;
}

static value blank(call *c)
{
    return value_bool(value_is_blank(c->self) == call_variant(c));
}

static value presence(call *c)
{
    return value_is_blank(c->self) ? VALUE_NIL : c->self;
}

static value is_true(call *c)
{
    bool truth = false;
    if (!value_as_truth(c->self, &truth))
        return call_fail(c,
                         "%s is neither true nor false; %s() reads true, yes, y, t, on, 1 and "
                         "their opposites",
                         run_describe(c->run, c->self), call_name(c));
    return value_bool(truth == call_variant(c));
}

static value to_s(call *c)
{
    if (c->self.kind != VALUE_BYTES)
        return run_to_text(c->run, c->node, c->self);
    text bytes = value_as_text(c->self);
    if (text_utf8_prefix(bytes) != bytes.len)
        return call_fail(
            c, "these bytes are not UTF-8 text; write them with encode_base64() or encode_hex()");
    return value_text(bytes);
}

static value type(call *c)
{
    static const char *const NAMES[] = {
        [VALUE_BOOL] = "boolean", [VALUE_NUMBER] = "number", [VALUE_TEXT] = "text",
        [VALUE_BYTES] = "bytes",  [VALUE_TIME] = "time",     [VALUE_LIST] = "list",
        [VALUE_MAP] = "map",
    };
    bool is_date = c->self.kind == VALUE_TIME && (c->self.flags & VALUE_DATE_ONLY);
    return value_string(is_date ? "date" : NAMES[c->self.kind]);
}

static value to_a(call *c)
{
    if (c->self.kind == VALUE_LIST)
        return c->self;
    return value_list(arena_copy(c->mem, &c->self, sizeof c->self), 1);
}

static value then(call *c)
{
    return call_apply(c, 0, c->self, VALUE_NIL);
}

static value dig(call *c)
{
    value found = c->self;
    for (size_t i = 0; i < c->args[0].len; i++) {
        value step = c->args[0].items[i];
        const value *inner = map_find(found, value_as_text(step));
        int64_t index = step.kind == VALUE_NUMBER ? value_as_int(step, INT64_MAX) : INT64_MAX;
        if (index < 0)
            index += (int64_t)list_count(found);
        if (index >= 0 && (size_t)index < list_count(found))
            inner = &found.items[index];
        found = inner ? *inner : VALUE_NIL;
    }
    return found;
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "blank", .run = blank, .variant = true, .receivers = IS_ANY, .is_instant = true,
     .help = "True for null, false, an empty list or map, and a text that is empty or only spaces.",
     .example = "\"  \".blank()", .result = "true"},
    {.name = "present", .run = blank, .variant = false, .receivers = IS_ANY, .is_instant = true,
     .help = "The opposite of `blank()`.",
     .example = "0.present()", .result = "true"},
    {.name = "presence", .run = presence, .receivers = IS_VALUE, .is_instant = true,
     .help = "The value, or null if it is blank. It turns an empty cell into null.",
     .example = "\"\".presence() ?? \"unknown\"", .result = "\"unknown\""},
    {.name = "is_true", .run = is_true, .variant = true, .receivers = IS_BOOL | IS_TEXT | IS_NUMBER,
     .help = "Reads true, yes, y, t, on, 1 and their opposites, in any letter case. Anything else fails.",
     .example = "\"Yes\".is_true()", .result = "true"},
    {.name = "is_not_true", .run = is_true, .variant = false, .receivers = IS_BOOL | IS_TEXT | IS_NUMBER,
     .help = "The opposite of `is_true()`.",
     .example = "\"0\".is_not_true()", .result = "true"},
    {.name = "to_s", .run = to_s, .receivers = IS_VALUE,
     .help = "As text. A time is ISO 8601, a list or a map is JSON, and bytes must be UTF-8.",
     .example = "12.50.to_s()", .result = "\"12.50\""},
    {.name = "to_a", .run = to_a, .receivers = IS_VALUE, .is_instant = true,
     .help = "A list as it is, and anything else as a list of one: for fields that hold one value or several.",
     .example = "\"a\".to_a()", .result = "[\"a\"]"},
    {.name = "type", .run = type, .receivers = IS_VALUE, .is_instant = true,
     .help = "One of boolean, number, text, bytes, date, time, list and map.",
     .example = "[1].type()", .result = "\"list\""},
    {.name = "then", .run = then, .receivers = IS_VALUE, .is_instant = true,
     .parameters = {NEEDS("function", IS_FUNCTION)},
     .help = "Gives the value to a function, so that it is worked out once and used twice.",
     .example = "(1 + 2).then(n => n * n)", .result = "9"},
    {.name = "dig", .run = dig, .receivers = IS_VALUE, .is_instant = true, .parameters = {MANY("steps")},
     .help = "Follows keys and indexes, and gives null wherever the path ends, even at a missing column.",
     .example = "{a: [{b: 1}]}.dig(\"a\", 0, \"b\")", .result = "1"},
};
/* clang-format on */

const method_family GENERAL_METHODS = {"Any value", METHODS, COUNT_OF(METHODS)};
