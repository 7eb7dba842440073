/* scanner.c: the words of a formula: names, symbols, numbers, texts and patterns. */
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "base/encoding.h"
#include "formula/parser.h"
#include "formula/pattern.h"

static char byte_at(const parser *p, size_t at)
{
    return (char)(at < p->input.len ? p->input.ptr[at] : '\0');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Any character outside ASCII counts as a letter, except the punctuation from U+2000, where the
 * curly quotes of word processors are. */
static bool is_name_byte(const parser *p, size_t at)
{
    unsigned char c = (unsigned char)byte_at(p, at);
    if (c == 0xE2 && (unsigned char)byte_at(p, at + 1) == 0x80)
        return false;
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit((char)c) || c == '_' || c >= 0x80;
}

size_t parser_skip_space(parser *p)
{
    while (byte_at(p, p->at) && strchr(" \t\r\n", byte_at(p, p->at)))
        p->at++;
    return p->at;
}

char parser_peek(parser *p)
{
    return byte_at(p, parser_skip_space(p));
}

bool parser_take(parser *p, const char *symbol)
{
    if (!text_starts_with(text_slice(p->input, parser_skip_space(p), p->input.len),
                          text_of(symbol)))
        return false;
    p->at += strlen(symbol);
    return true;
}

text parser_take_name(parser *p)
{
    size_t start = parser_skip_space(p);
    while (!is_digit(byte_at(p, start)) && is_name_byte(p, p->at))
        p->at++;
    return text_slice(p->input, start, p->at);
}

bool parser_take_word(parser *p, const char *word)
{
    size_t start = p->at;
    if (text_is(parser_take_name(p), word))
        return true;
    p->at = start;
    return false;
}

const node *parser_expected(parser *p, const char *what)
{
    static const char *const HABITS[][2] = {
        {"?", "write if(condition, a, b) to choose, and a method as present(), not present?"},
        {"=>", "a function can only be the argument of a method such as map()"},
        {"=", "write == to compare"},
        {"&.", "write a plain dot: a method on null gives null"},
        {"&", "write && for \"and\", or + to join texts"},
        {"|", "write || for \"or\""},
        {"and ", "write &&"},
        {"or ", "write ||"},
        {"not ", "write !(a in b)"},
        {"“", "use straight quotes"},
        {"‘", "use straight quotes"},
        {"${", "inside a formula, write the name alone"},
    };
    size_t start = parser_skip_space(p);
    if (start == p->input.len)
        return parser_fail(p, start, "the formula ends where %s should be", what);
    text rest = text_slice(p->input, start, p->input.len);
    const char *advice = "";
    for (size_t i = 0; i < COUNT_OF(HABITS) && !*advice; i++)
        if (text_starts_with(rest, text_of(HABITS[i][0])))
            advice = HABITS[i][1];
    text found = parser_take_name(p);
    if (found.len == 0)
        found = text_slice(rest, 0, 1 + U8_COUNT_TRAIL_BYTES(rest.ptr[0]));
    return parser_fail(p, start, "expected %s, but found `%.*s`%s%s", what, TEXT_ARGS(found),
                       *advice ? "; " : "", advice);
}

static void skip_digits(parser *p)
{
    while (is_digit(byte_at(p, p->at)))
        p->at++;
}

const node *parse_number(parser *p)
{
    size_t start = p->at;
    skip_digits(p);
    if (byte_at(p, p->at) == '.' && is_digit(byte_at(p, p->at + 1))) {
        p->at++;
        skip_digits(p);
    }
    if ((byte_at(p, p->at) | 0x20) == 'e') {
        p->at += 1 + (byte_at(p, p->at + 1) == '-' || byte_at(p, p->at + 1) == '+');
        skip_digits(p);
    }
    text digits = text_slice(p->input, start, p->at);
    if (!number_is_valid(digits))
        return parser_fail(p, start, "%.*s is not a number; if it is a text, put it in quotes",
                           TEXT_ARGS(digits));
    return node_constant(p, start, value_number(digits));
}

/* The unit of a "\uXXXX" at `at`, or -1. */
static int32_t unit_at(parser *p, size_t at)
{
    text bytes = {0};
    if (at + 6 > p->input.len || byte_at(p, at) != '\\' || byte_at(p, at + 1) != 'u' ||
        !hex_decode(p->mem, text_slice(p->input, at + 2, at + 6), &bytes))
        return -1;
    return (unsigned char)bytes.ptr[0] << 8 | (unsigned char)bytes.ptr[1];
}

static bool scan_code_point(parser *p, writer *out)
{
    int32_t point = unit_at(p, p->at);
    if (U16_IS_LEAD(point) && U16_IS_TRAIL(unit_at(p, p->at + 6))) {
        p->at += 6;
        point = U16_GET_SUPPLEMENTARY(point, unit_at(p, p->at));
    }
    if (point < 0 || U_IS_SURROGATE(point)) {
        parser_report(p, p->at, "\\u must be followed by the four hex digits of a character");
        return false;
    }
    uint8_t bytes[U8_MAX_LENGTH];
    size_t len = 0;
    U8_APPEND_UNSAFE(bytes, len, point);
    writer_add(out, (text){(const char *)bytes, len});
    p->at += 6;
    return true;
}

/* A backslash that escapes nothing stays, so that "\d" and "\1" mean what they seem to. */
static bool scan_escape(parser *p, char quote, writer *out)
{
    static const char LETTERS[] = "nrt";
    char next = byte_at(p, p->at + 1);
    const char *letter = next && quote == '"' ? strchr(LETTERS, next) : NULL;
    if (next == 'u' && quote == '"')
        return scan_code_point(p, out);
    bool escapes = letter || next == quote || next == '\\';
    if (letter)
        writer_add_byte(out, "\n\r\t"[letter - LETTERS]);
    else
        writer_add_byte(out, byte_at(p, p->at + escapes));
    p->at += 1 + escapes;
    return true;
}

const node *parse_string(parser *p)
{
    size_t start = p->at;
    char quote = byte_at(p, p->at++);
    writer out = {.mem = p->mem};
    while (byte_at(p, p->at) != quote) {
        if (p->at >= p->input.len)
            return parser_fail(p, start, "this text has no closing %c", quote);
        if (byte_at(p, p->at) != '\\')
            writer_add_byte(&out, byte_at(p, p->at++));
        else if (!scan_escape(p, quote, &out))
            return NULL;
    }
    p->at++;
    return node_constant(p, start, value_text(out.len ? (text){out.bytes, out.len} : TEXT("")));
}

const node *parse_pattern(parser *p)
{
    size_t start = p->at++;
    for (bool in_class = false; in_class || byte_at(p, p->at) != '/'; p->at++) {
        char c = byte_at(p, p->at);
        if (p->at >= p->input.len)
            return parser_fail(p, start, "this pattern has no closing /");
        in_class = c == '[' || (in_class && c != ']');
        p->at += c == '\\';
    }
    text source = text_slice(p->input, start + 1, p->at++);
    text flags = is_name_byte(p, p->at) ? parser_take_name(p) : TEXT("");
    if (strspn(text_string(p->mem, flags), "imsx") != flags.len)
        return parser_fail(p, p->at - flags.len, "a pattern's flags are i, m, s and x");
    if (flags.len)
        source = text_of(string_format(p->mem, "(?%.*s)%.*s", TEXT_ARGS(flags), TEXT_ARGS(source)));
    pattern *compiled = NULL;
    if (pattern_get(source, &compiled, p->err) != STATUS_OK)
        return parser_fail(p, start, "%s", p->err->message);
    const node *written = node_constant(p, start, value_text(source));
    return node_make(p, start, (node){.kind = NODE_PATTERN}, &written, 1);
}
