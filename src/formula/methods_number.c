/* methods_number.c: reading, rounding and writing numbers. */
#include "formula/calendar.h"
#include "formula/locale.h"
#include "formula/method.h"
#include "formula/unicode.h"
#include "value/decimal.h"

static value fail_for_size(call *c)
{
    return call_fail(c, "%s() needs a number of more than %d digits", call_name(c),
                     DECIMAL_DIGITS_MAX);
}

static const locale *locale_at(call *c, size_t arg)
{
    const locale *style = NULL;
    if (locale_get(call_text(c, arg, "en"), &style, c->run->err) != STATUS_OK)
        run_report(c->run, c->node, "%s", c->run->err->message);
    return style;
}

static value to_number(call *c)
{
    if (c->self.kind == VALUE_TIME)
        return value_number(decimal_of_scaled(c->mem, c->self.time_us, 6));
    if (c->self.kind == VALUE_NUMBER)
        return c->self;
    text written = unicode_trim(value_as_text(c->self));
    if (written.len == 0)
        return call_fail(c, "%s() found an empty text; to get null for it, write presence().%s()",
                         call_name(c), call_name(c));
    text number = {0};
    if (!call_has(c, 0) && decimal_parse(c->mem, written, &number))
        return value_number(number);
    const char *described = run_describe(c->run, c->self);
    if (!call_has(c, 0) && strpbrk(text_string(c->mem, written), "0123456789"))
        return call_fail(c,
                         "%s is not a plain number; if it is written like 1,234.50 or 1.234,50, "
                         "say whose way that is: %s(\"en\") or %s(\"de\")",
                         described, call_name(c), call_name(c));
    if (!call_has(c, 0))
        return call_fail(c, "%s is not a number", described);
    const locale *style = locale_at(c, 0);
    if (!style)
        return FAILED;
    if (!locale_read_number(c->mem, style, written, &number))
        return call_fail(c, "%s is not a number in the locale %.*s, which writes 1%.*s234%.*s50",
                         described, TEXT_ARGS(call_text(c, 0, "")), TEXT_ARGS(style->group_mark),
                         TEXT_ARGS(style->decimal_mark));
    return value_number(number);
}

static value rounded(call *c, value number, int64_t places, rounding mode)
{
    text result = {0};
    if (places < -DECIMAL_DIGITS_MAX || places > DECIMAL_DIGITS_MAX ||
        !decimal_round(c->mem, value_as_text(number), (int)places, mode, &result))
        return fail_for_size(c);
    return value_number(result);
}

static value to_i(call *c)
{
    LET(number, to_number(c));
    return rounded(c, number, 0, c->self.kind == VALUE_TIME ? ROUND_FLOOR : ROUND_TOWARD_ZERO);
}

static value is_number(call *c)
{
    text number = value_as_text(c->self);
    return value_bool(
        c->self.kind == VALUE_NUMBER ||
        (c->self.kind == VALUE_TEXT && decimal_parse(c->mem, unicode_trim(number), &number)));
}

static value round_number(call *c)
{
    return rounded(c, c->self, call_int(c, 0, 0), (rounding)call_variant(c));
}

static value absolute(call *c)
{
    text number = value_as_text(c->self);
    return value_number(text_slice(number, number.ptr[0] == '-', number.len));
}

static value clamp(call *c)
{
    for (size_t i = 0; i < 2; i++)
        if (decimal_compare(value_as_text(c->self), value_as_text(c->args[i])) == (i ? 1 : -1))
            return c->args[i];
    return c->self;
}

static value power(call *c)
{
    int64_t exponent = call_int(c, 0, 0);
    text result = TEXT("1");
    text square = value_as_text(c->self);
    for (int64_t left = exponent < 0 ? -exponent : exponent; left > 0; left /= 2)
        if ((left % 2 && !decimal_multiply(c->mem, result, square, &result)) ||
            (left > 1 && !decimal_multiply(c->mem, square, square, &square)))
            return fail_for_size(c);
    return run_operation(c->run, c->node, exponent < 0 ? OP_DIVIDE : OP_MULTIPLY,
                         value_number(TEXT("1")), value_number(result));
}

/* With exactly `places` decimal places, or as many as it has if that is negative. */
static value write_number(call *c, int64_t places, text unit, text group_mark, text decimal_mark)
{
    LET(number, rounded(c, c->self, places < 0 ? DECIMAL_DIGITS_MAX : places, ROUND_NEAREST));
    text fraction = value_as_text(number);
    text whole = text_cut(&fraction, '.');
    size_t sign = whole.ptr[0] == '-';
    writer out = {.mem = c->mem};
    writer_add(&out, text_slice(whole, 0, sign));
    writer_add(&out, unit);
    for (size_t i = sign; i < whole.len; i++) {
        if (i > sign && (whole.len - i) % 3 == 0)
            writer_add(&out, group_mark);
        writer_add_byte(&out, whole.ptr[i]);
    }
    if (places > 0 || fraction.len)
        writer_add(&out, decimal_mark);
    writer_add(&out, fraction);
    writer_repeat(&out, TEXT("0"), places > 0 ? (size_t)places - fraction.len : 0);
    return call_finish(c, &out);
}

static value to_fixed(call *c)
{
    return write_number(c, call_int(c, 0, 0), TEXT(""), TEXT(""), TEXT("."));
}

static value format(call *c)
{
    const locale *style = locale_at(c, 1);
    if (!style)
        return FAILED;
    return write_number(c, call_int(c, 0, -1), TEXT(""), style->group_mark, style->decimal_mark);
}

static value to_currency(call *c)
{
    return write_number(c, call_int(c, 1, 2), call_text(c, 0, "$"), TEXT(","), TEXT("."));
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "to_number", .alias = "to_f", .run = to_number, .receivers = IS_TEXT | IS_NUMBER | IS_TIME,
     .parameters = {MAY_TAKE("locale", IS_TEXT)},
     .help = "The number in a text, exactly; anything else fails. With a locale, it reads that "
             "locale's separators, a currency sign, and brackets as a minus. A time gives its "
             "seconds since 1970.",
     .example = "\"1.234,50 €\".to_number(\"de\")", .result = "1234.50"},
    {.name = "to_i", .run = to_i, .receivers = IS_TEXT | IS_NUMBER | IS_TIME,
     .parameters = {MAY_TAKE("locale", IS_TEXT)},
     .help = "As `to_number()`, without the fraction.",
     .example = "\"007\".to_i()", .result = "7"},
    {.name = "is_number", .run = is_number, .receivers = IS_VALUE,
     .help = "Whether it is a number, or a text that holds a plain one.",
     .example = "\"n/a\".is_number()", .result = "false"},
    {.name = "round", .run = round_number, .variant = ROUND_NEAREST, .receivers = IS_NUMBER,
     .parameters = {MAY_TAKE("places", IS_INTEGER)},
     .help = "The nearest number with at most that many decimal places, by default none. A half "
             "goes away from zero.",
     .example = "2.675.round(2)", .result = "2.68"},
    {.name = "floor", .run = round_number, .variant = ROUND_FLOOR, .receivers = IS_NUMBER,
     .parameters = {MAY_TAKE("places", IS_INTEGER)},
     .help = "Rounded down.",
     .example = "(7 / 2).floor()", .result = "3"},
    {.name = "ceil", .run = round_number, .variant = ROUND_CEILING, .receivers = IS_NUMBER,
     .parameters = {MAY_TAKE("places", IS_INTEGER)},
     .help = "Rounded up.",
     .example = "1201.ceil(-2)", .result = "1300"},
    {.name = "abs", .run = absolute, .receivers = IS_NUMBER,
     .help = "Without its sign.",
     .example = "-4.5.abs()", .result = "4.5"},
    {.name = "clamp", .run = clamp, .receivers = IS_NUMBER,
     .parameters = {NEEDS("min", IS_NUMBER), NEEDS("max", IS_NUMBER)},
     .help = "The nearest number between the two.",
     .example = "120.clamp(0, 100)", .result = "100"},
    {.name = "pow", .run = power, .receivers = IS_NUMBER, .parameters = {NEEDS("exponent", IS_INTEGER)},
     .help = "Raised to a whole power.",
     .example = "1.05.pow(2)", .result = "1.1025"},
    {.name = "to_fixed", .run = to_fixed, .receivers = IS_NUMBER, .parameters = {NEEDS("places", IS_INTEGER)},
     .help = "As text with exactly that many decimal places.",
     .example = "1234.5.to_fixed(2)", .result = "\"1234.50\""},
    {.name = "format", .run = format, .receivers = IS_NUMBER,
     .parameters = {MAY_TAKE("places", IS_INTEGER), MAY_TAKE("locale", IS_TEXT)},
     .help = "As text in groups of three digits, with the separators of English or of the locale.",
     .example = "1234567.891.format(2, \"de\")", .result = "\"1.234.567,89\""},
    {.name = "to_currency", .run = to_currency, .receivers = IS_NUMBER,
     .parameters = {MAY_TAKE("unit", IS_TEXT), MAY_TAKE("precision", IS_INTEGER)},
     .help = "As an amount of money in English, by default in dollars to two places.",
     .example = "-1234.5.to_currency(\"£\")", .result = "\"-£1,234.50\""},
};
/* clang-format on */

const method_family NUMBER_METHODS = {"Numbers", METHODS, COUNT_OF(METHODS)};
