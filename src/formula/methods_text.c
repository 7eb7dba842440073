/* methods_text.c: letter case, spaces and padding. */
#include <unicode/uchar.h>

#include "formula/method.h"
#include "formula/unicode.h"

enum {
    AT_START = 1,
    AT_END = 2
};

static value downcase(call *c)
{
    return value_text(unicode_lower(c->mem, value_as_text(c->self)));
}

static value upcase(call *c)
{
    return value_text(unicode_upper(c->mem, value_as_text(c->self)));
}

static value capitalize(call *c)
{
    text whole = value_as_text(c->self);
    size_t cut = unicode_offset(whole, 1);
    writer out = {.mem = c->mem};
    writer_add(&out, unicode_upper(c->mem, text_slice(whole, 0, cut)));
    writer_add(&out, unicode_lower(c->mem, text_slice(whole, cut, whole.len)));
    return call_finish(c, &out);
}

static value titleize(call *c)
{
    text lower = unicode_lower(c->mem, value_as_text(c->self));
    writer out = {.mem = c->mem};
    bool in_word = false;
    for (size_t at = 0; at < lower.len;) {
        size_t start = at;
        int32_t point = unicode_next(lower, &at);
        text character = point == '_' ? TEXT(" ") : text_slice(lower, start, at);
        writer_add(&out, in_word ? character : unicode_upper(c->mem, character));
        bool continues = point == '\'' || point == 0x2019 || (U_GET_GC_MASK(point) & U_GC_M_MASK);
        in_word = u_isalnum(point) || (in_word && continues);
    }
    return call_finish(c, &out);
}

static value strip(call *c)
{
    text whole = value_as_text(c->self);
    if (call_variant(c) & AT_START)
        whole = unicode_trim_start(whole);
    return value_text(call_variant(c) & AT_END ? unicode_trim_end(whole) : whole);
}

static value squish(call *c)
{
    text whole = unicode_trim(value_as_text(c->self));
    writer out = {.mem = c->mem};
    bool after_space = false;
    for (size_t at = 0; at < whole.len;) {
        size_t start = at;
        bool is_space = unicode_is_space(unicode_next(whole, &at));
        if (!is_space || !after_space)
            writer_add(&out, is_space ? TEXT(" ") : text_slice(whole, start, at));
        after_space = is_space;
    }
    return call_finish(c, &out);
}

static bool has_affix(const call *c, text whole, text affix)
{
    return call_variant(c) == AT_START ? text_starts_with(whole, affix)
                                       : text_ends_with(whole, affix);
}

static value starts_with(call *c)
{
    return value_bool(has_affix(c, value_as_text(c->self), call_text(c, 0, "")));
}

static value delete_prefix(call *c)
{
    text whole = value_as_text(c->self);
    text affix = call_text(c, 0, "");
    if (!has_affix(c, whole, affix))
        return c->self;
    size_t from = call_variant(c) == AT_START ? affix.len : 0;
    return value_text(text_slice(whole, from, from + whole.len - affix.len));
}

static value pad(call *c)
{
    text whole = value_as_text(c->self);
    text filler = call_text(c, 1, " ");
    int64_t missing = call_int(c, 0, 0) - (int64_t)unicode_length(whole);
    size_t filler_length = unicode_length(filler);
    if (filler_length == 0)
        return call_fail(c, "%s() cannot pad with an empty text", call_name(c));
    if (missing <= 0)
        return c->self;
    writer out = {.mem = c->mem};
    writer_add(&out, call_variant(c) == AT_END ? whole : TEXT(""));
    writer_repeat(&out, filler, (size_t)missing / filler_length);
    writer_add(&out,
               text_slice(filler, 0, unicode_offset(filler, (size_t)missing % filler_length)));
    writer_add(&out, call_variant(c) == AT_START ? whole : TEXT(""));
    return call_finish(c, &out);
}

static value truncate_text(call *c)
{
    text whole = value_as_text(c->self);
    text ending = call_text(c, 1, "...");
    int64_t length = call_int(c, 0, 0);
    if ((int64_t)unicode_length(whole) <= length)
        return c->self;
    int64_t kept = length - (int64_t)unicode_length(ending);
    if (kept < 0)
        return call_fail(c,
                         "the ending of truncate() is longer than the length; give \"\" for none");
    writer out = {.mem = c->mem};
    writer_add(&out, text_slice(whole, 0, unicode_offset(whole, (size_t)kept)));
    writer_add(&out, ending);
    return call_finish(c, &out);
}

static value repeat(call *c)
{
    int64_t times = call_int(c, 0, 0);
    writer out = {.mem = c->mem};
    writer_repeat(&out, value_as_text(c->self), times > 0 ? (size_t)times : 0);
    return call_finish(c, &out);
}

static value unaccent(call *c)
{
    return value_text(unicode_without_accents(c->mem, value_as_text(c->self)));
}

static value parameterize(call *c)
{
    text plain = unicode_lower(c->mem, unicode_without_accents(c->mem, value_as_text(c->self)));
    writer out = {.mem = c->mem};
    bool after_gap = false;
    for (size_t at = 0; at < plain.len;) {
        size_t start = at;
        bool is_kept = u_isalnum(unicode_next(plain, &at));
        if (is_kept && after_gap && out.len)
            writer_add(&out, call_text(c, 0, "-"));
        if (is_kept)
            writer_add(&out, text_slice(plain, start, at));
        after_gap = !is_kept;
    }
    return call_finish(c, &out);
}

static value strip_tags(call *c)
{
    text rest = value_as_text(c->self);
    writer out = {.mem = c->mem};
    for (size_t at = 0; at + 1 < rest.len; at++) {
        char next = rest.ptr[at + 1];
        bool is_letter = (next | 0x20) >= 'a' && (next | 0x20) <= 'z';
        if (rest.ptr[at] != '<' || !(is_letter || next == '/' || next == '!'))
            continue;
        size_t end = text_find(text_slice(rest, at, rest.len), TEXT(">"));
        if (end == TEXT_ABSENT)
            break;
        writer_add(&out, text_slice(rest, 0, at));
        rest = text_slice(rest, at + end + 1, rest.len);
        at = SIZE_MAX; /* Starts again at 0. */
    }
    writer_add(&out, rest);
    return call_finish(c, &out);
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "downcase", .run = downcase, .receivers = IS_TEXT,
     .help = "In lower case.",
     .example = "\"ÉCOLE 42\".downcase()", .result = "\"école 42\""},
    {.name = "upcase", .run = upcase, .receivers = IS_TEXT,
     .help = "In upper case.",
     .example = "\"straße\".upcase()", .result = "\"STRASSE\""},
    {.name = "capitalize", .run = capitalize, .receivers = IS_TEXT,
     .help = "The first letter in upper case and the rest in lower.",
     .example = "\"new YORK\".capitalize()", .result = "\"New york\""},
    {.name = "titleize", .run = titleize, .receivers = IS_TEXT,
     .help = "Each word capitalized, and underscores as spaces.",
     .example = "\"jean-luc's FIRST_car\".titleize()", .result = "\"Jean-Luc's First Car\""},
    {.name = "strip", .run = strip, .variant = AT_START | AT_END, .receivers = IS_TEXT,
     .help = "Without white space at either end. No-break and zero-width spaces count.",
     .example = "\"  a b \".strip()", .result = "\"a b\""},
    {.name = "lstrip", .run = strip, .variant = AT_START, .receivers = IS_TEXT,
     .help = "Without white space at the start.",
     .example = "\" a \".lstrip()", .result = "\"a \""},
    {.name = "rstrip", .run = strip, .variant = AT_END, .receivers = IS_TEXT,
     .help = "Without white space at the end.",
     .example = "\" a \".rstrip()", .result = "\" a\""},
    {.name = "squish", .run = squish, .receivers = IS_TEXT,
     .help = "Stripped, and with each run of white space as one space.",
     .example = "\" a \\n  b\".squish()", .result = "\"a b\""},
    {.name = "starts_with", .alias = "start_with", .run = starts_with, .variant = AT_START,
     .receivers = IS_TEXT, .is_instant = true, .parameters = {NEEDS("prefix", IS_TEXT)},
     .help = "Whether it begins so.",
     .example = "\"entities/1\".starts_with(\"entities/\")", .result = "true"},
    {.name = "ends_with", .alias = "end_with", .run = starts_with, .variant = AT_END,
     .receivers = IS_TEXT, .is_instant = true, .parameters = {NEEDS("suffix", IS_TEXT)},
     .help = "Whether it ends so.",
     .example = "\"a.csv\".ends_with(\".json\")", .result = "false"},
    {.name = "delete_prefix", .run = delete_prefix, .variant = AT_START, .receivers = IS_TEXT,
     .parameters = {NEEDS("prefix", IS_TEXT)},
     .help = "Without that beginning, if it has it.",
     .example = "\"entities/1\".delete_prefix(\"entities/\")", .result = "\"1\""},
    {.name = "delete_suffix", .run = delete_prefix, .variant = AT_END, .receivers = IS_TEXT,
     .parameters = {NEEDS("suffix", IS_TEXT)},
     .help = "Without that ending, if it has it.",
     .example = "\"a.csv\".delete_suffix(\".csv\")", .result = "\"a\""},
    {.name = "rjust", .run = pad, .variant = AT_START, .receivers = IS_TEXT,
     .parameters = {NEEDS("length", IS_INTEGER), MAY_TAKE("padding", IS_TEXT)},
     .help = "Padded on the left, by default with spaces.",
     .example = "\"42\".rjust(5, \"0\")", .result = "\"00042\""},
    {.name = "ljust", .run = pad, .variant = AT_END, .receivers = IS_TEXT,
     .parameters = {NEEDS("length", IS_INTEGER), MAY_TAKE("padding", IS_TEXT)},
     .help = "Padded on the right.",
     .example = "\"é\".ljust(3, \".\")", .result = "\"é..\""},
    {.name = "truncate", .run = truncate_text, .receivers = IS_TEXT,
     .parameters = {NEEDS("length", IS_INTEGER), MAY_TAKE("ending", IS_TEXT)},
     .help = "At most that many characters. If it is cut, it ends in `...` or the given ending.",
     .example = "\"A long description\".truncate(9)", .result = "\"A long...\""},
    {.name = "repeat", .run = repeat, .receivers = IS_TEXT, .parameters = {NEEDS("times", IS_INTEGER)},
     .help = "That many copies, joined.",
     .example = "\"ab\".repeat(2)", .result = "\"abab\""},
    {.name = "unaccent", .run = unaccent, .receivers = IS_TEXT,
     .help = "Without accents.",
     .example = "\"Zoë Müller\".unaccent()", .result = "\"Zoe Muller\""},
    {.name = "parameterize", .run = parameterize, .receivers = IS_TEXT,
     .parameters = {MAY_TAKE("separator", IS_TEXT)},
     .help = "Its words in lower case and without accents, joined by hyphens or the separator.",
     .example = "\"Café & Bar!\".parameterize()", .result = "\"cafe-bar\""},
    {.name = "strip_tags", .run = strip_tags, .receivers = IS_TEXT,
     .help = "Without HTML tags. To make a text safe for a page, use `escape_html()`.",
     .example = "\"<p>1 < 2</p>\".strip_tags()", .result = "\"1 < 2\""},
};
/* clang-format on */

const method_family TEXT_METHODS = {"Text", METHODS, COUNT_OF(METHODS)};
