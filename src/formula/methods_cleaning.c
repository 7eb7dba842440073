/* methods_cleaning.c: tidying what people type into cells. */
#include "formula/contact.h"
#include "formula/method.h"
#include "formula/unicode.h"

static value normalize_email(call *c)
{
    text address = {0};
    bool is_valid = email_normalize(c->mem, value_as_text(c->self), &address);
    if (call_variant(c))
        return value_bool(is_valid);
    if (!is_valid && !value_is_blank(c->self))
        return call_fail(
            c, "%s is not an e-mail address; to pass over such values, test is_email() first",
            run_describe(c->run, c->self));
    return is_valid ? value_text(address) : VALUE_NIL;
}

static value normalize_phone(call *c)
{
    if (value_is_blank(c->self))
        return call_variant(c) ? value_bool(false) : VALUE_NIL;
    text number = {0};
    status outcome =
        phone_normalize(c->mem, value_as_text(c->self), call_text(c, 0, ""), &number, c->run->err);
    if (call_variant(c) && outcome != STATUS_NOT_FOUND)
        return value_bool(outcome == STATUS_OK);
    return outcome == STATUS_OK ? value_text(number) : call_fail(c, "%s", c->run->err->message);
}

/* Takes one value from `rest`. A value that opens with a quote runs at least to the next one. */
static text take_value(text *rest, text separators)
{
    text whole = unicode_trim_start(*rest);
    const char *closer =
        text_starts_with(whole, TEXT("\"")) ? memchr(whole.ptr + 1, '"', whole.len - 1) : NULL;
    size_t end = closer ? (size_t)(closer - whole.ptr) : 0;
    size_t next = end;
    while (next < whole.len) {
        unicode_next(whole, &next);
        if (text_find(separators, text_slice(whole, end, next)) != TEXT_ABSENT)
            break;
        end = next;
    }
    *rest = text_slice(whole, next, whole.len);
    text found = unicode_trim_end(text_slice(whole, 0, end));
    return closer && closer == found.ptr + found.len - 1 ? text_slice(found, 1, found.len - 1)
                                                         : found;
}

static value split_values(call *c)
{
    text separators = call_text(c, 0, ",;|\n");
    if (!run_spend(c->run, c->node, (size_t)c->self.len * (1 + separators.len / 64)))
        return FAILED;
    value *items = NULL;
    size_t count = 0;
    for (text rest = value_as_text(c->self); rest.len;) {
        text found = take_value(&rest, separators);
        if (found.len)
            arena_push(c->mem, items, count, value_text(found));
    }
    return value_list(items, count);
}

static value digits(call *c)
{
    char *kept = arena_alloc(c->mem, c->self.len);
    size_t len = 0;
    for (size_t i = 0; i < c->self.len; i++)
        if (c->self.ptr[i] >= '0' && c->self.ptr[i] <= '9')
            kept[len++] = c->self.ptr[i];
    return value_text((text){kept, len});
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "split_values", .run = split_values, .receivers = IS_TEXT, .is_shallow = true,
     .parameters = {MAY_TAKE("separators", IS_TEXT)},
     .help = "The values in a cell, cut at any of the given characters: by default commas, semicolons, "
             "bars and line breaks. Each is stripped, empty ones are dropped, and one in double quotes stays whole.",
     .example = "'red; green,, \"a, b\" '.split_values()", .result = "[\"red\",\"green\",\"a, b\"]"},
    {.name = "normalize_email", .alias = "normalise_email", .run = normalize_email, .receivers = IS_TEXT,
     .help = "The address alone, in lower case. A blank text gives null, and anything else that is "
             "not one address fails.",
     .example = "\"Ann Lee <Ann@Example.COM> \".normalize_email()", .result = "\"ann@example.com\""},
    {.name = "is_email", .run = normalize_email, .variant = true, .receivers = IS_TEXT,
     .help = "Whether it has the form of one address.",
     .example = "\"ann@example\".is_email()", .result = "false"},
    {.name = "normalize_phone", .alias = "normalise_phone", .run = normalize_phone,
     .receivers = IS_TEXT | IS_NUMBER, .parameters = {MAY_TAKE("country", IS_TEXT)},
     .help = "In international form (E.164), with any extension as `;ext=12`. The country is for "
             "numbers that do not give theirs. A blank text gives null, and what cannot be a number fails. "
             "It checks the count of digits, not that the number exists.",
     .example = "\"020 7946 0958\".normalize_phone(\"GB\")", .result = "\"+442079460958\""},
    {.name = "is_phone", .run = normalize_phone, .variant = true, .receivers = IS_TEXT | IS_NUMBER,
     .parameters = {MAY_TAKE("country", IS_TEXT)},
     .help = "Whether `normalize_phone()` gives a number for it.",
     .example = "\"555-0100\".is_phone(\"US\")", .result = "false"},
    {.name = "digits", .run = digits, .receivers = IS_TEXT,
     .help = "Only its digits.",
     .example = "\"(415) 555-0100\".digits()", .result = "\"4155550100\""},
};
/* clang-format on */

const method_family CLEANING_METHODS = {"Cleaning", METHODS, COUNT_OF(METHODS)};
