/* yaml_traps.c: reads one line as a person would, where brackets and quotes inside a formula hold
 * it together, and quotes each value that YAML would cut somewhere else. */
#include "format/yaml_traps.h"

#include <ctype.h>

#include "base/limits.h"

enum {
    BRACKETS_MAX = 256
};

typedef struct reading {
    text line, key;
    size_t at;
    char brackets[BRACKETS_MAX]; /* YAML's own, open at `at`. */
    size_t depth;
    buf corrected; /* The line up to `copied`. */
    size_t copied;
    const char *reason; /* For the first value that needs quotes, which trips at `reason_at`. */
    size_t reason_at;
} reading;

/* How far inside a formula's quotes and brackets we are. Plain text has none outside ${…}. */
typedef struct nesting {
    bool is_formula;
    size_t depth;
    char quote;
} nesting;

static char byte_at(text line, size_t at)
{
    return at < line.len ? line.ptr[at] : (char)0;
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool is_gap(char byte)
{
    return !byte || is_one_of(byte, " \t\r\n");
}

static size_t skip_spaces(text line, size_t at)
{
    while (is_one_of(byte_at(line, at), " \t"))
        at++;
    return at;
}

static bool is_open(const nesting *inside)
{
    return inside->depth > 0 || inside->quote;
}

/* Takes in the byte at `at`, and gives the offset of the next. */
static size_t nesting_step(nesting *inside, text line, size_t at)
{
    char byte = line.ptr[at];
    if (inside->quote) {
        if (byte == inside->quote)
            inside->quote = 0;
        return byte == '\\' && at + 1 < line.len ? at + 2 : at + 1;
    }
    if (!inside->is_formula && inside->depth == 0) {
        inside->depth = byte == '$' && byte_at(line, at + 1) == '{';
        return at + 1 + inside->depth;
    }
    if (is_one_of(byte, "\"'"))
        inside->quote = byte;
    else if (is_one_of(byte, "([{"))
        inside->depth++;
    else if (is_one_of(byte, ")]}") && inside->depth > 0)
        inside->depth--;
    return at + 1;
}

static bool ends_open(text written)
{
    nesting inside = {.is_formula = byte_at(written, 0) == '='};
    for (size_t at = 0; at < written.len;)
        at = nesting_step(&inside, written, at);
    return is_open(&inside);
}

bool yaml_traps_suspect(const yaml_node *scalar)
{
    text source = scalar->place.file->source;
    if (byte_at(source, skip_spaces(source, scalar->end_offset)) == '#')
        return true;
    /* In `{ a: one, two }`, `two` is a key with no colon and an empty value. */
    if (scalar->scalar.len == 0)
        return scalar->place.offset > 0 && !is_one_of(source.ptr[scalar->place.offset - 1], ":-");
    return ends_open(scalar->scalar);
}

static size_t quoted_end(text line, size_t at)
{
    char quote = line.ptr[at++];
    for (; at < line.len; at++) {
        bool escapes = quote == '"' ? line.ptr[at] == '\\'
                                    : line.ptr[at] == quote && byte_at(line, at + 1) == quote;
        if (escapes)
            at++;
        else if (line.ptr[at] == quote)
            return at + 1;
    }
    return line.len;
}

/* The offset of the colon, if a key starts at `at`; else TEXT_ABSENT. */
static size_t key_end(const reading *r, size_t at)
{
    if (is_one_of(byte_at(r->line, at), "\"'")) {
        at = skip_spaces(r->line, quoted_end(r->line, at));
        return byte_at(r->line, at) == ':' ? at : TEXT_ABSENT;
    }
    if (is_one_of(byte_at(r->line, at), "=[{"))
        return TEXT_ABSENT;
    for (size_t start = at; at < r->line.len; at++) {
        if (r->line.ptr[at] == ':' && is_gap(byte_at(r->line, at + 1)))
            return ends_open(text_slice(r->line, start, at)) ? TEXT_ABSENT : at;
        if (r->depth > 0 && is_one_of(r->line.ptr[at], ",[]{}"))
            break;
        if (r->line.ptr[at] == '#' && at > 0 && is_gap(r->line.ptr[at - 1]))
            break;
    }
    return TEXT_ABSENT;
}

/* Whether the `#` at `at`, in a value that starts at `start`, is more likely text than comment. */
static bool hash_is_text(const reading *r, size_t start, size_t at)
{
    static const char *const SENTENCE_KEYS[] = {"fail", "skip", "stop", "log"};
    char next = byte_at(r->line, at + 1);
    if (at == start)
        return r->key.len > 0 && !is_gap(next) && next != '#';
    if (r->line.ptr[start] == '=' || is_gap(r->line.ptr[at - 2]))
        return false;
    if (isdigit((unsigned char)next) ||
        text_starts_with(text_slice(r->line, skip_spaces(r->line, at + 1), r->line.len),
                         TEXT("${")))
        return true;
    for (size_t i = 0; i < COUNT_OF(SENTENCE_KEYS); i++)
        if (text_is(r->key, SENTENCE_KEYS[i]))
            return !is_gap(next);
    return false;
}

/* In a map, a comma in text ends it only where another key follows. */
static bool comma_ends_value(const reading *r, const nesting *inside, size_t at)
{
    size_t next = skip_spaces(r->line, at + 1);
    return inside->is_formula || r->brackets[r->depth - 1] == '[' || r->key.len == 0 ||
           next == r->line.len || is_one_of(r->line.ptr[next], "}#") ||
           key_end(r, next) != TEXT_ABSENT;
}

static size_t intended_end(const reading *r, size_t start)
{
    nesting inside = {.is_formula = r->line.ptr[start] == '='};
    size_t at = start;
    for (; at < r->line.len; at = nesting_step(&inside, r->line, at)) {
        char byte = r->line.ptr[at];
        if (is_open(&inside))
            continue;
        if (byte == '#' && (at == start || is_gap(r->line.ptr[at - 1])) &&
            !hash_is_text(r, start, at))
            break;
        if (r->depth == 0)
            continue;
        if (byte == (r->brackets[r->depth - 1] == '{' ? '}' : ']') ||
            (byte == ',' && comma_ends_value(r, &inside, at)))
            break;
    }
    /* What never closes is a mistake in the formula, or goes on in the next line. */
    return is_open(&inside) ? TEXT_ABSENT : at;
}

/* Why YAML would not read `written` whole, or NULL. */
static const char *find_trap(const reading *r, text written, size_t *at)
{
    *at = 0;
    if (is_one_of(written.ptr[0], "\"'"))
        return "YAML ends this text at its closing quote";
    if (is_one_of(written.ptr[0], "@`%"))
        return "unquoted text cannot start with this character";
    for (; *at < written.len; ++*at) {
        char byte = written.ptr[*at];
        if (byte == '#' && (*at == 0 || is_gap(written.ptr[*at - 1])))
            return "YAML takes ` #` for the start of a comment and would drop the rest (if it is "
                   "a comment, put two spaces before the `#` and one after)";
        if (byte == ':' && is_gap(byte_at(written, *at + 1)))
            return "YAML takes `: ` in unquoted text for the end of a key";
        if (r->depth > 0 && is_one_of(byte, ",[]{}"))
            return "inside { } and [ ], YAML ends unquoted text at a comma or a bracket";
    }
    return NULL;
}

static void quote_value(reading *r, size_t start, text written)
{
    buf_add(&r->corrected, text_slice(r->line, r->copied, start));
    buf_add_byte(&r->corrected, '\'');
    for (size_t i = 0; i < written.len; i++) {
        buf_add_byte(&r->corrected, written.ptr[i]);
        if (written.ptr[i] == '\'')
            buf_add_byte(&r->corrected, '\'');
    }
    buf_add_byte(&r->corrected, '\'');
    r->copied = start + written.len;
}

static void read_scalar(reading *r)
{
    size_t start = r->at;
    if (is_one_of(r->line.ptr[start], "\"'")) {
        r->at = skip_spaces(r->line, quoted_end(r->line, start));
        if (r->depth > 0 || r->at == r->line.len || r->line.ptr[r->at] == '#')
            return;
    }
    size_t end = intended_end(r, start);
    if (end == TEXT_ABSENT || end == start) {
        r->at = r->line.len;
        return;
    }
    text written = text_trim(text_slice(r->line, start, end));
    size_t trap_at = 0;
    const char *reason = written.len ? find_trap(r, written, &trap_at) : NULL;
    if (reason)
        quote_value(r, start, written);
    if (reason && !r->reason) {
        r->reason = reason;
        r->reason_at = start + trap_at;
    }
    r->at = end;
}

static void read_token(reading *r)
{
    char byte = r->line.ptr[r->at];
    size_t colon = r->key.len ? TEXT_ABSENT : key_end(r, r->at);
    if (byte == '-' && r->depth == 0 && r->key.len == 0 && is_gap(byte_at(r->line, r->at + 1))) {
        r->at++;
    } else if (is_one_of(byte, "{[") && r->depth < BRACKETS_MAX) {
        r->brackets[r->depth++] = r->line.ptr[r->at++];
        r->key = TEXT("");
    } else if (is_one_of(byte, "}],") && r->depth > 0) {
        r->depth -= byte != ',';
        r->key = TEXT("");
        r->at++;
    } else if (byte == '&') {
        while (!is_gap(byte_at(r->line, r->at)))
            r->at++;
    } else if (colon != TEXT_ABSENT && byte != '#') {
        r->key = text_slice(r->line, r->at, colon);
        r->at = colon + 1;
    } else {
        read_scalar(r);
        r->key = TEXT("");
    }
}

status yaml_traps_examine(yaml_place place, text brackets, error *err)
{
    reading r = {.line = yaml_line(place), .corrected = buf_make(KIB), .depth = brackets.len};
    memcpy(r.brackets, brackets.ptr, brackets.len);
    while ((r.at = skip_spaces(r.line, r.at)) < r.line.len)
        read_token(&r);
    if (!r.reason)
        return STATUS_OK;

    buf_add(&r.corrected, text_slice(r.line, r.copied, r.line.len));
    size_t line_offset = (size_t)(r.line.ptr - place.file->source.ptr);
    error_format(err, STATUS_INVALID, "%s; put the value in quotes", r.reason);
    yaml_locate(err, yaml_place_of(place.file, line_offset + r.reason_at));
    if (!buf_failed(&r.corrected))
        error_append(err, "\n  write it as:\n    %.*s", TEXT_ARGS(buf_text(&r.corrected)));
    buf_free(&r.corrected);
    return STATUS_INVALID;
}
