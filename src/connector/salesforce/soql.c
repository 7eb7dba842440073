/* soql.c: puts values into SOQL so that they stay values, and finds a statement's clauses. */
#include "connector/salesforce/soql.h"

#include <ctype.h>

#include "base/limits.h"
#include "connector/salesforce/scalar.h"
#include "value/map.h"

/* Salesforce refuses any escape beyond its own short list, and so a doubled quote too. */
static void add_quoted(buf *out, text utf8)
{
    static const char SPECIAL[] = "'\\\n\r\t\b\f";
    static const char ESCAPED[] = "'\\nrtbf";
    buf_add_byte(out, '\'');
    for (size_t i = 0; i < utf8.len; i++) {
        unsigned char byte = (unsigned char)utf8.ptr[i];
        const char *special = byte ? strchr(SPECIAL, byte) : NULL;
        if (special)
            buf_format(out, "\\%c", ESCAPED[special - SPECIAL]);
        else if (byte < ' ')
            buf_format(out, "\\u%04X", byte);
        else
            buf_add_byte(out, utf8.ptr[i]);
    }
    buf_add_byte(out, '\'');
}

static status add_scalar(buf *out, arena *mem, value literal, error *err)
{
    text bytes = value_as_text(literal);
    switch (literal.kind) {
    case VALUE_NULL:
        buf_add_string(out, "null");
        return STATUS_OK;
    case VALUE_BOOL:
        buf_add_string(out, literal.truth ? "true" : "false");
        return STATUS_OK;
    case VALUE_NUMBER:
        if (memchr(bytes.ptr, 'e', bytes.len) || memchr(bytes.ptr, 'E', bytes.len))
            return error_set(err, STATUS_INVALID, "SOQL has no exponents; write %.*s out in full",
                             TEXT_ARGS(bytes));
        buf_add(out, bytes);
        return STATUS_OK;
    case VALUE_TEXT:
        add_quoted(out, bytes);
        return STATUS_OK;
    case VALUE_TIME:
        buf_add(out, literal.flags & VALUE_DATE_ONLY ? sf_date_text(mem, literal)
                                                     : sf_datetime_text(mem, literal));
        return STATUS_OK;
    default:
        return error_set(err, STATUS_INVALID,
                         "SOQL cannot hold %s; give text, a number, a time or a list of those",
                         value_kind_name(literal));
    }
}

status soql_add_literal(buf *out, arena *mem, value literal, error *err)
{
    if (literal.kind != VALUE_LIST)
        return add_scalar(out, mem, literal, err);
    if (literal.len == 0)
        return error_set(err, STATUS_INVALID,
                         "SOQL has no empty list; put the step under an `if:` that rules it out");
    for (size_t i = 0; i < literal.len; i++) {
        buf_add_byte(out, i ? ',' : '(');
        TRY(add_scalar(out, mem, literal.items[i], err));
    }
    buf_add_byte(out, ')');
    return STATUS_OK;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '.';
}

/* Takes a quoted string, a word, a word after a colon, or else one byte. */
static text next_token(text *rest)
{
    size_t len = 1;
    if (rest->ptr[0] == '\'') {
        while (len < rest->len && rest->ptr[len] != '\'')
            len += rest->ptr[len] == '\\' ? 2 : 1;
        len = len < rest->len ? len + 1 : rest->len;
    } else if (rest->ptr[0] == ':' || is_word_byte(rest->ptr[0])) {
        while (len < rest->len && is_word_byte(rest->ptr[len]))
            len++;
    }
    text token = text_slice(*rest, 0, len);
    *rest = text_slice(*rest, len, rest->len);
    return token;
}

static status bind_tokens(buf *out, arena *mem, text rest, value params, error *err)
{
    while (rest.len) {
        text token = next_token(&rest);
        /* A digit after the colon belongs to a time, or to LAST_N_DAYS:30. */
        if (token.len < 2 || token.ptr[0] != ':' || isdigit((unsigned char)token.ptr[1])) {
            buf_add(out, token);
            continue;
        }
        const value *param = map_find(params, text_slice(token, 1, token.len));
        if (!param)
            return error_set(err, STATUS_INVALID, "the query uses %.*s; add it to `params`",
                             TEXT_ARGS(token));
        if (soql_add_literal(out, mem, *param, err) != STATUS_OK)
            return error_prefix(err, "%.*s: ", TEXT_ARGS(token));
    }
    if (buf_failed(out))
        return error_set(err, STATUS_TOO_LARGE,
                         "the query is over Salesforce's %d characters; bind shorter lists",
                         SOQL_BYTES_MAX);
    return STATUS_OK;
}

status soql_bind(arena *mem, text soql, value params, text *out, error *err)
{
    buf bound = buf_make(SOQL_BYTES_MAX);
    status outcome = bind_tokens(&bound, mem, text_trim(soql), params, err);
    *out = buf_take(&bound, mem);
    return outcome;
}

static bool is_keyword(text token, const char *keyword)
{
    return text_equal_nocase(token, text_of(keyword));
}

static bool starts_tail(text token)
{
    static const char *const KEYWORDS[] = {"WITH", "GROUP", "ORDER", "LIMIT", "OFFSET", "FOR"};
    for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++)
        if (is_keyword(token, KEYWORDS[i]))
            return true;
    return false;
}

static bool ends_from(text token)
{
    return is_keyword(token, "WHERE") || starts_tail(token);
}

static bool ends_select(text token)
{
    return is_keyword(token, "FROM");
}

static bool is_comma(text token)
{
    return text_is(token, ",");
}

/* Takes what precedes the first token outside brackets that passes `ends`, and leaves that. */
static text take_until(text *rest, bool (*ends)(text token))
{
    const char *start = rest->ptr;
    for (int depth = 0; rest->len;) {
        text after = *rest;
        text token = next_token(&after);
        if (depth == 0 && ends(token))
            break;
        depth += text_is(token, "(") - text_is(token, ")");
        *rest = after;
    }
    return text_trim((text){start, (size_t)(rest->ptr - start)});
}

static text take_word(text *rest)
{
    *rest = text_trim(*rest);
    return rest->len ? next_token(rest) : *rest;
}

static void split_fields(arena *mem, soql_parts *parts)
{
    for (text rest = parts->select; rest.len; take_word(&rest)) {
        text field = take_until(&rest, is_comma);
        arena_push(mem, parts->fields, parts->field_count, value_text(field));
        if (text_starts_with(field, TEXT("(")))
            parts->has_subquery = true;
        else if (take_word(&field).len == 0 || field.len > 0)
            parts->has_function = true;
    }
}

status soql_split(arena *mem, text soql, soql_parts *out, error *err)
{
    soql_parts parts = {0};
    text rest = soql;
    bool selects = is_keyword(take_word(&rest), "SELECT");
    parts.select = take_until(&rest, ends_select);
    take_word(&rest);
    const char *from = text_trim(rest).ptr;
    parts.object = take_word(&rest); /* It may be called Order or Group. */
    if (!selects || parts.select.len == 0 || parts.object.len == 0)
        return error_set(err, STATUS_INVALID,
                         "a query reads SELECT fields FROM object, not \"%.*s\"",
                         TEXT_ARGS(text_clip(soql, 80)));
    take_until(&rest, ends_from);
    parts.from = text_trim((text){from, (size_t)(rest.ptr - from)});
    text after = rest;
    if (is_keyword(take_word(&after), "WHERE")) {
        parts.where = take_until(&after, starts_tail);
        rest = after;
    }
    parts.tail = text_trim(rest);
    split_fields(mem, &parts);
    *out = parts;
    return STATUS_OK;
}

const char *soql_field_list(arena *mem, value names)
{
    buf list = buf_make(LIMIT_RECORD_BYTES);
    for (size_t i = 0; i < list_count(names); i++)
        buf_format(&list, "%s%.*s", i ? "," : "", TEXT_ARGS(value_as_text(names.items[i])));
    return buf_take(&list, mem).ptr;
}

const char *soql_where(arena *mem, text first, text second)
{
    if (first.len && second.len)
        return string_format(mem, " WHERE (%.*s) AND (%.*s)", TEXT_ARGS(first), TEXT_ARGS(second));
    text only = first.len ? first : second;
    return only.len ? string_format(mem, " WHERE %.*s", TEXT_ARGS(only)) : "";
}
