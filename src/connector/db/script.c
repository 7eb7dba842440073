/* script.c: reads just enough of the user's SQL to find its parameters and tell if it writes. */
#include <ctype.h>

#include "connector/db/query.h"

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

static size_t word_length(text rest)
{
    size_t len = 0;
    while (len < rest.len && is_word_byte(rest.ptr[len]))
        len++;
    return len;
}

static size_t length_through(text rest, size_t from, text end)
{
    size_t at = text_find(text_slice(rest, from, rest.len), end);
    return at == TEXT_ABSENT ? rest.len : from + at + end.len;
}

static size_t quoted_length(text rest, bool backslash_escapes)
{
    size_t at = 1;
    while (at < rest.len && rest.ptr[at] != rest.ptr[0])
        at += backslash_escapes && rest.ptr[at] == '\\' ? 2 : 1;
    return at < rest.len ? at + 1 : rest.len;
}

/* A word, a quotation, a comment, a parameter, a cast or one other byte. */
static size_t token_length(const db_dialect *dialect, text rest)
{
    char first = rest.ptr[0];
    text after = text_slice(rest, 1, rest.len);
    if (first == '\'' || first == '"' || first == '`')
        return quoted_length(rest, dialect->backslash_escapes && first != '`');
    if ((first == 'E' || first == 'e') && text_starts_with(after, TEXT("'")))
        return 1 + quoted_length(after, true);
    if (text_starts_with(rest, TEXT("--")) || (first == '#' && dialect->backslash_escapes))
        return length_through(rest, 1, TEXT("\n"));
    if (text_starts_with(rest, TEXT("/*")))
        return length_through(rest, 2, TEXT("*/"));
    if (text_starts_with(rest, TEXT("::")))
        return 2;
    size_t len = 1 + word_length(after);
    if (first == '$' && len < rest.len && rest.ptr[len] == '$')
        return length_through(rest, len + 1, text_slice(rest, 0, len + 1));
    return first == '$' || first == ':' || is_word_byte(first) ? len : 1;
}

bool db_is_one_of(text word, const char *words)
{
    for (text rest = text_of(words); rest.len;)
        if (text_equal_nocase(word, text_cut(&rest, ' ')))
            return true;
    return false;
}

static bool is_param(text token, char mark, bool numbered)
{
    return token.len > 1 && token.ptr[0] == mark && token.ptr[token.len - 1] != '$' &&
           is_word_byte(token.ptr[1]) && (isdigit((unsigned char)token.ptr[1]) != 0) == numbered;
}

/* Where $1 or :name is used, a question mark is left alone: PostgreSQL has such operators. */
db_script script_read(const db_dialect *dialect, arena *mem, text sql)
{
    text *tokens = NULL;
    size_t count = 0;
    bool marks_are_params = true;
    for (text rest = sql; rest.len;) {
        text token = text_slice(rest, 0, token_length(dialect, rest));
        marks_are_params &= !is_param(token, '$', true) && !is_param(token, ':', false);
        arena_push(mem, tokens, count, token);
        rest = text_slice(rest, token.len, rest.len);
    }
    sql_text out = sql_begin(dialect, "");
    value *names = NULL;
    size_t name_count = 0;
    size_t words = 0;
    bool only_reads = false;
    bool keeps_schema = false;
    for (size_t i = 0; i < count; i++) {
        text token = tokens[i];
        if (is_word_byte(token.ptr[0]) && words++ == 0) {
            only_reads = db_is_one_of(token, "SELECT WITH VALUES TABLE SHOW EXPLAIN DESCRIBE");
            keeps_schema = db_is_one_of(token, "INSERT UPDATE DELETE MERGE REPLACE WITH");
        }
        only_reads &= !db_is_one_of(token, "INSERT UPDATE DELETE MERGE INTO");
        if (is_param(token, ':', false))
            arena_push(mem, names, name_count, value_text(text_slice(token, 1, token.len)));
        if (is_param(token, ':', false) || (marks_are_params && text_is(token, "?")))
            sql_add_param(&out);
        else
            buf_add(&out.text, token);
    }
    return (db_script){.sql = sql_finish(&out, mem),
                       .names = value_list(names, name_count),
                       .only_reads = only_reads,
                       .keeps_schema = keeps_schema || only_reads};
}
