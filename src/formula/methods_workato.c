/* methods_workato.c: Ruby's and Workato's looser rules, by name, so that an imported recipe keeps
 * its meaning and shows where it relies on them. */
#include "formula/calendar.h"
#include "formula/method.h"
#include "value/decimal.h"

enum {
    AS_RUBY,
    AS_CONDITION
};
enum {
    WHOLE,
    FRACTIONAL
};

static value truthy(call *c)
{
    value v = c->args[0];
    return value_bool(v.kind == VALUE_BOOL ? v.truth : v.kind != VALUE_NULL);
}

static value not_nil(call *c)
{
    if (c->args[0].kind == VALUE_NULL)
        return call_fail(c, "a method was called on null, which Workato does not allow");
    return c->args[0];
}

/* A condition reads a text as whatever it is compared with. */
static value convert_like(call *c, value v, value other)
{
    text digits = {0};
    value time = VALUE_NIL;
    error ignored;
    if (v.kind != VALUE_TEXT)
        return v;
    text written = value_as_text(v);
    if (other.kind == VALUE_NUMBER && decimal_parse(c->mem, written, &digits))
        return value_number(digits);
    if (other.kind == VALUE_BOOL && (text_is(written, "true") || text_is(written, "false")))
        return value_bool(written.ptr[0] == 't');
    if (other.kind == VALUE_TIME &&
        time_read(c->mem, written, (time_reading){0}, &time, &ignored) == STATUS_OK)
        return time;
    return v;
}

static value equal(call *c)
{
    value a = c->args[0];
    value b = c->args[1];
    if (call_variant(c) == AS_CONDITION) {
        a = convert_like(c, a, b);
        b = convert_like(c, b, a);
    }
    return a.kind == b.kind ? run_equal(c->run, c->node, a, b) : value_bool(false);
}

static value compare(call *c)
{
    value a = convert_like(c, c->args[0], c->args[1]);
    int order = 0;
    if (!run_compare(c->run, c->node, a, convert_like(c, c->args[1], a), &order))
        return FAILED;
    return value_int(c->mem, (order > 0) - (order < 0));
}

static value literal(call *c)
{
    value v = convert_like(c, c->args[0], value_number(TEXT("0")));
    return convert_like(c, convert_like(c, v, value_bool(true)), value_time(0, 0));
}

static value leading_number(call *c)
{
    value v = c->args[0];
    if (v.kind == VALUE_TIME)
        return value_int(c->mem, v.time_us / SECOND_US);
    text written = text_trim(value_as_text(v));
    text digits = TEXT("0");
    if (v.kind == VALUE_NUMBER) {
        digits = written;
    } else {
        size_t len = written.len && (written.ptr[0] == '-' || written.ptr[0] == '+');
        for (bool has_point = false; len < written.len; len++) {
            char next = written.ptr[len];
            if ((next < '0' || next > '9') && (next != '.' || has_point))
                break;
            has_point = has_point || next == '.';
        }
        if (!decimal_parse(c->mem, text_slice(written, 0, len), &digits))
            digits = TEXT("0");
    }
    bool fits = call_variant(c) == WHOLE
                    ? decimal_round(c->mem, digits, 0, ROUND_TOWARD_ZERO, &digits)
                    : text_find(digits, TEXT(".")) != TEXT_ABSENT ||
                          decimal_add(c->mem, digits, TEXT("0.0"), &digits);
    return fits ? value_number(digits) : call_fail(c, "the number has too many digits");
}

static value divide(call *c)
{
    value quotient = run_operation(c->run, c->node, OP_DIVIDE, c->args[0], c->args[1]);
    int64_t whole = 0;
    text digits = value_as_text(quotient);
    bool are_whole = text_to_int(value_as_text(c->args[0]), &whole) &&
                     text_to_int(value_as_text(c->args[1]), &whole);
    if (quotient.kind == VALUE_NUMBER && are_whole &&
        decimal_round(c->mem, digits, 0, ROUND_FLOOR, &digits))
        return value_number(digits);
    return quotient;
}

static value drop_trailing(call *c)
{
    value parts = c->self;
    while (parts.len > 0 && parts.items[parts.len - 1].kind == VALUE_TEXT &&
           parts.items[parts.len - 1].len == 0)
        parts.len--;
    return parts;
}

#define TWO_VALUES                                                                                 \
    {                                                                                              \
        NEEDS("a", IS_ANY), NEEDS("b", IS_ANY)                                                     \
    }
#define A_SCALAR                                                                                   \
    {                                                                                              \
        NEEDS("value", IS_NULL | IS_TEXT | IS_NUMBER | IS_TIME)                                    \
    }

/* clang-format off */
static const method METHODS[] = {
    {.name = "ruby_truthy", .run = truthy, .parameters = {NEEDS("value", IS_ANY)},
     .help = "False for null and false, and true for all else.",
     .example = "ruby_truthy(0)", .result = "true"},
    {.name = "ruby_not_nil", .run = not_nil, .parameters = {NEEDS("value", IS_ANY)},
     .help = "The value; fails on null, as calling a method on nil does.",
     .example = "ruby_not_nil(\"a\").upcase()", .result = "\"A\""},
    {.name = "ruby_equal", .run = equal, .variant = AS_RUBY, .parameters = TWO_VALUES,
     .help = "As `==`, but values of different kinds are simply unequal.",
     .example = "ruby_equal(\"1\", 1)", .result = "false"},
    {.name = "ruby_to_i", .run = leading_number, .variant = WHOLE, .parameters = A_SCALAR,
     .help = "The whole number that a text starts with, or 0; of a time, its seconds since 1970.",
     .example = "[ruby_to_i(\"-12.9 kg\"), ruby_to_i(null)]", .result = "[-12,0]"},
    {.name = "ruby_to_f", .run = leading_number, .variant = FRACTIONAL, .parameters = A_SCALAR,
     .help = "The same with its fraction, and at least one decimal place.",
     .example = "[ruby_to_f(\"12.5 kg\"), ruby_to_f(7)]", .result = "[12.5,7.0]"},
    {.name = "ruby_divide", .run = divide, .parameters = {NEEDS("a", IS_NUMBER), NEEDS("b", IS_NUMBER)},
     .help = "As `/`, but rounds down if neither has a decimal point.",
     .example = "[ruby_divide(-7, 2), ruby_divide(7.0, 2)]", .result = "[-4,3.5]"},
    {.name = "ruby_drop_trailing", .run = drop_trailing, .receivers = IS_LIST,
     .help = "Without the empty texts at its end, which Ruby's `split` leaves out.",
     .example = "\"a,,b,,\".split(\",\").ruby_drop_trailing()", .result = "[\"a\",\"\",\"b\"]"},
    {.name = "workato_equal", .run = equal, .variant = AS_CONDITION, .parameters = TWO_VALUES,
     .help = "A condition's \"equals\": a text is read as the number, time or truth beside it.",
     .example = "workato_equal(7, \"7.0\")", .result = "true"},
    {.name = "workato_compare", .run = compare, .parameters = TWO_VALUES,
     .help = "-1, 0 or 1, reading a text in the same way.",
     .example = "workato_compare(10, \"9\")", .result = "1"},
    {.name = "workato_literal", .run = literal, .parameters = {NEEDS("value", IS_ANY)},
     .help = "A text as the number, truth or time that it spells, for a query that had it unquoted.",
     .example = "workato_literal(\"12\")", .result = "12"},
};
/* clang-format on */

const method_family WORKATO_METHODS = {"For recipes imported from Workato", METHODS,
                                       COUNT_OF(METHODS)};
