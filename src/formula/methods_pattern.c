/* methods_pattern.c: searching, splitting and replacing, by plain text or by pattern. */
#include "formula/method.h"
#include "formula/pattern.h"
#include "formula/unicode.h"

enum {
    STEPS_PER_MATCH = 8,
};

/* Walks the matches of a call's first argument in its receiver. */
typedef struct search {
    call *call;
    text subject, plain;
    pattern *pattern;  /* NULL to look for `plain`. */
    size_t start, end; /* Of the last match. */
    size_t from, count;
    bool failed;
} search;

static void fail_search(search *s)
{
    run_report(s->call->run, s->call->node, "%s", s->call->run->err->message);
    s->failed = true;
}

static search search_start(call *c, text sought, bool is_pattern)
{
    search s = {.call = c, .subject = value_as_text(c->self), .plain = sought};
    if (is_pattern && pattern_get(sought, &s.pattern, c->run->err) != STATUS_OK)
        fail_search(&s);
    return s;
}

static bool find_plain(search *s)
{
    size_t at = text_find(text_slice(s->subject, s->from, s->subject.len), s->plain);
    if (at == TEXT_ABSENT)
        return false;
    s->start = s->from + at;
    s->end = s->start + s->plain.len;
    return true;
}

static bool find_pattern(search *s)
{
    bool found = false;
    if (pattern_search(s->pattern, s->subject, s->from, &found, s->call->run->err) != STATUS_OK)
        fail_search(s);
    if (!found)
        return false;
    text matched = pattern_group(s->pattern, 0);
    s->start = (size_t)(matched.ptr - s->subject.ptr);
    s->end = s->start + matched.len;
    return true;
}

static bool search_next(search *s)
{
    if (s->failed || s->from > s->subject.len || !(s->pattern ? find_pattern(s) : find_plain(s)))
        return false;
    s->from = s->end;
    if (s->start == s->end && s->end < s->subject.len)
        unicode_next(s->subject, &s->from);
    else if (s->start == s->end)
        s->from++;
    s->count++;
    s->failed = !run_spend(s->call->run, s->call->node, STEPS_PER_MATCH);
    return !s->failed;
}

static value group_value(const search *s, size_t number)
{
    text group = pattern_group(s->pattern, number);
    return group.ptr ? value_text(group) : VALUE_NIL;
}

/* The common case, and the one in every multi-valued cell. */
static value split_at_byte(call *c, text whole, char separator)
{
    while (whole.len && whole.ptr[whole.len - 1] == separator)
        whole.len--;
    const char *end = whole.ptr + whole.len;
    size_t count = whole.len > 0;
    for (const char *at = whole.ptr; (at = memchr(at, separator, (size_t)(end - at))); at++)
        count++;
    value *items = call_items(c, count);
    if (!items)
        return FAILED;
    for (size_t i = 0; i + 1 < count; i++)
        items[i] = value_text(text_cut(&whole, separator));
    if (count)
        items[count - 1] = value_text(whole);
    return value_list(items, count);
}

static value split(call *c)
{
    text whole = value_as_text(c->self);
    int64_t limit = call_int(c, 1, 0);
    if (c->args[0].len == 1 && limit == 0 && !call_has_pattern(c, 0))
        return split_at_byte(c, whole, c->args[0].ptr[0]);
    if (!call_has(c, 0))
        c->self = value_text(whole = unicode_trim_start(whole));
    search s = search_start(c, call_text(c, 0, "\\s+"), !call_has(c, 0) || call_has_pattern(c, 0));
    value *items = NULL;
    size_t count = 0;
    size_t rest = 0;
    while ((limit <= 0 || (int64_t)count + 1 < limit) && search_next(&s)) {
        if (s.start == s.end && (s.start == rest || s.start == whole.len))
            continue;
        arena_push(c->mem, items, count, value_text(text_slice(whole, rest, s.start)));
        rest = s.end;
    }
    if (whole.len)
        arena_push(c->mem, items, count, value_text(text_slice(whole, rest, whole.len)));
    while (limit == 0 && count > 0 && items[count - 1].len == 0)
        count--;
    return s.failed ? FAILED : value_list(items, count);
}

static value match(call *c)
{
    search s = search_start(c, call_text(c, 0, ""), true);
    bool found = search_next(&s);
    return s.failed ? FAILED : value_bool(found);
}

static value extract(call *c)
{
    search s = search_start(c, call_text(c, 0, ""), true);
    if (s.failed)
        return FAILED;
    size_t number = c->args[1].kind == VALUE_TEXT
                        ? pattern_group_number(s.pattern, text_string(c->mem, call_text(c, 1, "")))
                        : (size_t)call_int(c, 1, pattern_group_count(s.pattern) > 0);
    if (number > pattern_group_count(s.pattern))
        return call_fail(c, "the pattern has no group %.*s", TEXT_ARGS(call_text(c, 1, "")));
    if (search_next(&s))
        return group_value(&s, number);
    return s.failed ? FAILED : VALUE_NIL;
}

static value scan(call *c)
{
    search s = search_start(c, call_text(c, 0, ""), true);
    value *items = NULL;
    size_t count = 0;
    while (search_next(&s)) {
        size_t group_count = pattern_group_count(s.pattern);
        value *groups = arena_alloc(c->mem, group_count * sizeof *groups);
        for (size_t i = 0; i < group_count; i++)
            groups[i] = group_value(&s, i + 1);
        arena_push(c->mem, items, count,
                   group_count ? value_list(groups, group_count) : group_value(&s, 0));
    }
    return s.failed ? FAILED : value_list(items, count);
}

static void write_replacement(search *s, text replacement, writer *out)
{
    size_t rest = 0;
    for (size_t at = 0; s->pattern && at + 1 < replacement.len; at++) {
        char next = replacement.ptr[at + 1];
        if (replacement.ptr[at] != '\\' || (next != '\\' && (next < '0' || next > '9')))
            continue;
        size_t number = (size_t)(next - '0');
        if (next != '\\' && number > pattern_group_count(s->pattern)) {
            run_report(s->call->run, s->call->node, "the pattern has no group %zu", number);
            s->failed = true;
            return;
        }
        writer_add(out, text_slice(replacement, rest, at++));
        writer_add(out, next == '\\' ? TEXT("\\") : pattern_group(s->pattern, number));
        rest = at + 1;
    }
    writer_add(out, text_slice(replacement, rest, replacement.len));
}

static value substitute(call *c)
{
    search s = search_start(c, call_text(c, 0, ""), call_has_pattern(c, 0));
    writer out = {.mem = c->mem};
    size_t rest = 0;
    while ((call_variant(c) || s.count == 0) && !out.failed && search_next(&s)) {
        writer_add(&out, text_slice(s.subject, rest, s.start));
        write_replacement(&s, call_text(c, 1, ""), &out);
        rest = s.end;
    }
    if (s.failed || s.count == 0)
        return s.failed ? FAILED : c->self;
    writer_add(&out, text_slice(s.subject, rest, s.subject.len));
    return call_finish(c, &out);
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "split", .run = split, .receivers = IS_TEXT, .is_shallow = true,
     .parameters = {MAY_TAKE("separator", IS_TEXT | IS_PATTERN), MAY_TAKE("limit", IS_INTEGER)},
     .help = "Cuts at a text, a `/pattern/` or, by default, white space. Empty parts at the end are "
             "dropped, so an empty text gives an empty list. A limit gives at most that many parts, "
             "and -1 keeps them all.",
     .example = "\"a,b,,c,\".split(\",\")", .result = "[\"a\",\"b\",\"\",\"c\"]"},
    {.name = "gsub", .run = substitute, .variant = true, .receivers = IS_TEXT,
     .parameters = {NEEDS("sought", IS_TEXT | IS_PATTERN), NEEDS("replacement", IS_TEXT)},
     .help = "Replaces every occurrence of a text or a `/pattern/`. With a pattern, `\\1` in the "
             "replacement is its first group and `\\0` the whole match.",
     .example = "\"Doe, Jane\".gsub(/(\\w+), (\\w+)/, \"\\2 \\1\")", .result = "\"Jane Doe\""},
    {.name = "sub", .run = substitute, .variant = false, .receivers = IS_TEXT,
     .parameters = {NEEDS("sought", IS_TEXT | IS_PATTERN), NEEDS("replacement", IS_TEXT)},
     .help = "As `gsub()`, for the first occurrence only.",
     .example = "\"a.b.c\".sub(\".\", \"-\")", .result = "\"a-b.c\""},
    {.name = "match", .alias = "matches", .run = match, .receivers = IS_TEXT,
     .parameters = {NEEDS("pattern", IS_TEXT | IS_PATTERN)},
     .help = "Whether the pattern matches anywhere in it. Here and below, a text is read as a pattern.",
     .example = "\"ab-123\".match(/^[A-Z]+-\\d+$/i)", .result = "true"},
    {.name = "extract", .run = extract, .receivers = IS_TEXT,
     .parameters = {NEEDS("pattern", IS_TEXT | IS_PATTERN), MAY_TAKE("group", IS_INTEGER | IS_TEXT)},
     .help = "A group of the first match, by number or name, or null. By default it is the first "
             "group, or the whole match if there are none.",
     .example = "\"Order 1042 shipped\".extract(/Order (\\d+)/)", .result = "\"1042\""},
    {.name = "scan", .run = scan, .receivers = IS_TEXT, .parameters = {NEEDS("pattern", IS_TEXT | IS_PATTERN)},
     .help = "All matches. If the pattern has groups, each match is a list of them.",
     .example = "\"a1 b22\".scan(/\\d+/)", .result = "[\"1\",\"22\"]"},
};
/* clang-format on */

const method_family PATTERN_METHODS = {"Splitting, replacing and patterns", METHODS,
                                       COUNT_OF(METHODS)};
