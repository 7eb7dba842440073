/* json_parse.c: strict JSON to values, in one pass.
 *
 * Numbers and texts without escapes point into the source. The items of unfinished lists and maps
 * wait on one stack, so each is allocated once, at its final size. Each function takes a place in
 * the source and gives the place after what it read, or NULL after noting a problem.
 */
#include "format/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "base/limits.h"
#include "format/scan.h"
#include "value/map.h"

enum {
    FIRST_STACK_VALUES = 128,
    HEX_DIGITS = 4,
    ESCAPE_BYTES = 2 + HEX_DIGITS,
    EXCERPT_BYTES = 24,
};

typedef struct parser {
    json_series *series;
    arena *mem;
    const char *end;
    value *stack;
    size_t top, capacity;
    int depth;
    const char *problem, *problem_at;
} parser;

static const char *parse_value(parser *p, const char *at, value *out);

static const char *fail(parser *p, const char *at, const char *problem)
{
    p->problem = problem;
    p->problem_at = at;
    return NULL;
}

static inline char peek(const parser *p, const char *at)
{
    return (char)(at < p->end ? *at : 0);
}

static inline const char *skip_space(const parser *p, const char *at)
{
    while (at < p->end && (unsigned char)*at <= ' ' &&
           (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

static void grow_stack(parser *p)
{
    bool on_heap = p->capacity > FIRST_STACK_VALUES;
    value *larger = heap_resize(on_heap ? p->stack : NULL, 2 * p->capacity * sizeof(value));
    if (!on_heap)
        memcpy(larger, p->stack, p->capacity * sizeof(value));
    p->stack = larger;
    p->capacity *= 2;
}

static inline void push(parser *p, value item)
{
    if (p->top == p->capacity)
        grow_stack(p);
    p->stack[p->top++] = item;
}

/* The UTF-16 unit that "\uXXXX" at `at` stands for, or -1. */
static int32_t escaped_unit(const char *at, const char *end)
{
    if (end - at < ESCAPE_BYTES || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < ESCAPE_BYTES; i++) {
        int lower = at[i] | ('a' - 'A');
        if (at[i] >= '0' && at[i] <= '9')
            unit = unit * 16 + (at[i] - '0');
        else if (lower >= 'a' && lower <= 'f')
            unit = unit * 16 + (lower - 'a' + 10);
        else
            return -1;
    }
    return unit;
}

static const char *unescape_character(parser *p, const char *at, char *into, size_t *len)
{
    int32_t character = escaped_unit(at, p->end);
    if (character < 0)
        return fail(p, at, "expected an escape such as \\n or \\u00e9 (a backslash is \\\\)");
    if (U16_IS_SURROGATE(character)) {
        int32_t trail = escaped_unit(at + ESCAPE_BYTES, p->end);
        if (!U16_IS_LEAD(character) || !U16_IS_TRAIL(trail))
            return fail(p, at, "expected both halves of a surrogate pair");
        character = U16_GET_SUPPLEMENTARY(character, trail);
        at += ESCAPE_BYTES;
    }
    U8_APPEND_UNSAFE(into, *len, character);
    return at + ESCAPE_BYTES;
}

static bool unescape(parser *p, const char *at, const char *close, value *out)
{
    static const char MEANINGS[UINT8_MAX + 1] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    char *bytes = arena_alloc(p->mem, (size_t)(close - at));
    size_t len = 0;
    while (at && at < close) {
        if (*at != '\\') {
            bytes[len++] = *at++;
        } else if (MEANINGS[(uint8_t)at[1]]) {
            bytes[len++] = MEANINGS[(uint8_t)at[1]];
            at += 2;
        } else {
            at = unescape_character(p, at, bytes, &len);
        }
    }
    *out = value_text((text){bytes, len});
    return at != NULL;
}

/* Any text at all. `start` is after the opening quote. */
static const char *parse_text_fully(parser *p, const char *start, value *out)
{
    bool escaped = false;
    const char *at = start;
    for (;;) {
        if (at >= p->end)
            return fail(p, start - 1, "expected a closing quote for this text");
        uint32_t special = scan_json_special(scan_load_before(at, p->end));
        at += special ? __builtin_ctz(special) : SCAN_BYTES;
        if (!special)
            continue;
        if (*at == '"')
            break;
        if (*at != '\\')
            return fail(p, at, "expected a closing quote (in a text, write \\n or \\t)");
        escaped = true;
        at += 2;
    }
    text body = {start, (size_t)(at - start)};
    size_t valid = text_utf8_prefix(body);
    if (valid < body.len)
        return fail(p, start + valid, "expected text in UTF-8");
    *out = value_text(body);
    return !escaped || unescape(p, start, at, out) ? at + 1 : NULL;
}

/* Most texts are ASCII and have no escape. */
static inline const char *parse_text(parser *p, const char *start, value *out)
{
    for (const char *at = start; at < p->end; at += SCAN_BYTES) {
        scan_block block = scan_load_before(at, p->end);
        uint32_t stops = scan_json_special(block) | scan_not_ascii(block);
        if (!stops)
            continue;
        at += __builtin_ctz(stops);
        if (*at != '"')
            break;
        *out = value_text((text){start, (size_t)(at - start)});
        return at + 1;
    }
    return parse_text_fully(p, start, out);
}

static const char *parse_number(parser *p, const char *start, value *out)
{
    const char *at = start;
    while (at < p->end && *at >= '0' && *at <= '9')
        at++;
    const char *after_digits = at;
    while (at < p->end && ((*at >= '0' && *at <= '9') || *at == '-' || *at == '+' || *at == '.' ||
                           *at == 'e' || *at == 'E'))
        at++;
    text digits = {start, (size_t)(at - start)};
    if ((at != after_digits || *start == '0') && !number_is_valid(digits))
        return fail(p, start, "expected a number such as 7, -0.5 or 1e3, or a text in quotes");
    *out = value_number(digits);
    return at;
}

static inline const char *parse_word(parser *p, const char *at, text word)
{
    if ((size_t)(p->end - at) < word.len || memcmp(at, word.ptr, word.len) != 0)
        return fail(p, at, "expected a value (a text needs double quotes)");
    return at + word.len;
}

static const char *parse_list(parser *p, const char *at, value *out)
{
    size_t base = p->top;
    at = skip_space(p, at);
    for (bool more = peek(p, at) != ']'; more; at += more) {
        value item;
        at = parse_value(p, at, &item);
        if (!at)
            return NULL;
        push(p, item);
        at = skip_space(p, at);
        more = peek(p, at) == ',';
    }
    if (peek(p, at) != ']')
        return fail(p, at, "expected a comma or ]");
    size_t count = p->top - base;
    value *items = arena_alloc(p->mem, count * sizeof(value));
    for (size_t i = 0; i < count; i++)
        items[i] = p->stack[base + i];
    *out = value_list(items, count);
    p->top = base;
    return at + 1;
}

static bool has_keys(const shape *known, const value *pairs, size_t count)
{
    if (!known || known->count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!text_equal(known->keys[i], (text){pairs[2 * i].ptr, pairs[2 * i].len}))
            return false;
    return true;
}

/* `pairs` holds keys and items in turn. Only a new shape need be searched for repeated keys. */
static value make_map(parser *p, const value *pairs, size_t count, uint32_t keys_hash)
{
    const shape **known = &p->series->shapes[(keys_hash >> 16) % JSON_SHAPES_KEPT];
    if (has_keys(*known, pairs, count)) {
        value *items = NULL;
        value map = map_make(p->mem, *known, &items);
        for (size_t i = 0; i < count; i++)
            items[i] = pairs[2 * i + 1];
        return map;
    }
    map_builder builder = {.mem = p->mem};
    for (size_t i = 0; i < count; i++)
        map_put(&builder, (text){pairs[2 * i].ptr, pairs[2 * i].len}, pairs[2 * i + 1]);
    value map = map_finish(&builder);
    *known = map.map->shape;
    return map;
}

static const char *parse_map(parser *p, const char *at, value *out)
{
    size_t base = p->top;
    uint32_t keys_hash = 0;
    at = skip_space(p, at);
    for (bool more = peek(p, at) != '}'; more; at += more) {
        value key;
        value item;
        at = skip_space(p, at);
        if (peek(p, at) != '"')
            return fail(p, at, "expected a key in double quotes");
        keys_hash += (uint8_t)peek(p, at + 1);
        at = parse_text(p, at + 1, &key);
        if (!at)
            return NULL;
        keys_hash = (keys_hash + (key.len << 8)) * 0x9e3779b1U;
        push(p, key);
        at = skip_space(p, at);
        if (peek(p, at) != ':')
            return fail(p, at, "expected a colon after the key");
        at = parse_value(p, at + 1, &item);
        if (!at)
            return NULL;
        push(p, item);
        at = skip_space(p, at);
        more = peek(p, at) == ',';
    }
    if (peek(p, at) != '}')
        return fail(p, at, "expected a comma or }");
    *out = make_map(p, p->stack + base, (p->top - base) / 2, keys_hash);
    p->top = base;
    return at + 1;
}

static inline const char *parse_value(parser *p, const char *at, value *out)
{
    at = skip_space(p, at);
    char first = peek(p, at);
    if (first == '"')
        return parse_text(p, at + 1, out);
    if (first == '{' || first == '[') {
        if (++p->depth > LIMIT_NESTING)
            return fail(p, at, NULL);
        at = first == '{' ? parse_map(p, at + 1, out) : parse_list(p, at + 1, out);
        p->depth--;
        return at;
    }
    if (first == '-' || (first >= '0' && first <= '9'))
        return parse_number(p, at, out);
    if (first == 'n') {
        *out = VALUE_NIL;
        return parse_word(p, at, TEXT("null"));
    }
    *out = value_bool(first == 't');
    return parse_word(p, at, first == 't' ? TEXT("true") : TEXT("false"));
}

/* Names what people write that is nearly JSON. */
static void add_hint(text found, char before, error *err)
{
    static const char *const HINTS[][2] = {
        {"//", "JSON has no comments"},
        {"/*", "JSON has no comments"},
        {"```", "remove the Markdown code fence"},
        {"'", "JSON takes only double quotes"},
        {"NaN", "JSON has no such number, so write null"},
        {"Infinity", "JSON has no such number, so write null"},
    };
    for (size_t i = 0; i < COUNT_OF(HINTS); i++)
        if (text_starts_with(found, text_of(HINTS[i][0])))
            error_append(err, "; %s", HINTS[i][1]);
    if (before == ',' && found.len > 0 && (found.ptr[0] == '}' || found.ptr[0] == ']'))
        error_append(err, "; remove the comma after the last item");
}

static status explain(const parser *p, const char *start, error *err)
{
    uint64_t line = p->series->lines_before + 1;
    size_t column = 1;
    for (const char *at = start; at < p->problem_at; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + !U8_IS_TRAIL(*at);
    }
    if (!p->problem)
        return error_set(err, STATUS_TOO_LARGE,
                         "line %" PRIu64 ", column %zu: the JSON is nested more than %d deep", line,
                         column, LIMIT_NESTING);
    error_format(err, STATUS_INVALID, "line %" PRIu64 ", column %zu: invalid JSON: %s", line,
                 column, p->problem);
    text found = text_clip((text){p->problem_at, (size_t)(p->end - p->problem_at)}, EXCERPT_BYTES);
    size_t valid = text_utf8_prefix(found);
    size_t shown = 0;
    while (shown < valid && (uint8_t)found.ptr[shown] >= ' ')
        shown++;
    if (p->problem_at == p->end)
        error_append(err, ", but it ends here");
    else if (shown > 0)
        error_append(err, ", found `%.*s`", (int)shown, found.ptr);
    else
        error_append(err, ", found the byte 0x%02X", (uint8_t)*p->problem_at);
    text read = text_trim((text){start, (size_t)(p->problem_at - start)});
    add_hint(found, (char)(read.len ? read.ptr[read.len - 1] : 0), err);
    error_code(err, "invalid_json");
    return STATUS_INVALID;
}

status json_parse_next(json_series *series, text source, value *out, error *err)
{
    if (source.len == 0)
        source = TEXT("");
    if (source.len >= 3 && memcmp(source.ptr, "\xEF\xBB\xBF", 3) == 0)
        source = text_slice(source, 3, source.len);
    value first_stack[FIRST_STACK_VALUES];
    parser p = {.series = series,
                .mem = series->mem,
                .end = source.ptr + source.len,
                .stack = first_stack,
                .capacity = FIRST_STACK_VALUES};
    value document = VALUE_NIL;
    const char *at = parse_value(&p, source.ptr, &document);
    if (p.stack != first_stack)
        free(p.stack);
    if (at && skip_space(&p, at) != p.end)
        at = fail(&p, skip_space(&p, at), "expected nothing after the value");
    if (!at)
        return explain(&p, source.ptr, err);
    *out = document;
    return STATUS_OK;
}

status json_parse(arena *mem, text source, value *out, error *err)
{
    json_series alone = {.mem = mem};
    return json_parse_next(&alone, source, out, err);
}
