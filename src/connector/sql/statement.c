/* statement.c: the few changes to a statement's text, none of which puts a value in it. */
#include <ctype.h>
#include <float.h>
#include <math.h>

#include "connector/sql/work.h"
#include "value/map.h"

#define STATEMENT_BYTES_MAX MIB

static size_t length_through(text rest, size_t from, text end)
{
    size_t found = text_find(text_slice(rest, from, rest.len), end);
    return found == TEXT_ABSENT ? rest.len : from + found + end.len;
}

/* The length of the comment, quoted text, name or mark that `rest` starts with. */
static size_t token_length(text rest)
{
    if (text_starts_with(rest, TEXT("--")))
        return length_through(rest, 2, TEXT("\n"));
    if (text_starts_with(rest, TEXT("/*")))
        return length_through(rest, 2, TEXT("*/"));
    if (rest.ptr[0] == '\'' || rest.ptr[0] == '"' || rest.ptr[0] == '`')
        return length_through(rest, 1, text_slice(rest, 0, 1));
    if (text_starts_with(rest, TEXT("::")))
        return 2;
    size_t length = 1;
    while (rest.ptr[0] == ':' && length < rest.len &&
           (isalnum((unsigned char)rest.ptr[length]) || rest.ptr[length] == '_'))
        length++;
    return length;
}

static status rewrite(const sql_work *work, bool for_duckdb, text *out, error *err)
{
    buf written = buf_make(STATEMENT_BYTES_MAX);
    for (text rest = work->statement; rest.len > 0;) {
        text token = text_slice(rest, 0, token_length(rest));
        text name = text_slice(token, 1, token.len);
        rest = text_slice(rest, token.len, rest.len);
        if (for_duckdb && token.ptr[0] == ':' && map_find(work->params, name))
            buf_format(&written, " getvariable('%.*s')", TEXT_ARGS(name));
        else if (!for_duckdb && text_is(token, "/"))
            buf_add_string(&written, "*1.0/"); /* Or SQLite would make 7 / 2 come to 3. */
        else
            buf_add(&written, token);
    }
    bool is_too_long = buf_failed(&written);
    *out = buf_take(&written, work->ctx->mem);
    if (is_too_long)
        return error_set(err, STATUS_TOO_LARGE, "`sql` is longer than the limit of 1 MiB");
    return STATUS_OK;
}

status statement_for_sqlite(const sql_work *work, text *out, error *err)
{
    return rewrite(work, false, out, err);
}

status statement_for_duckdb(const sql_work *work, text *out, error *err)
{
    return rewrite(work, true, out, err);
}

void statement_add_name(buf *out, text name)
{
    buf_add_byte(out, '"');
    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] == '"')
            buf_add_byte(out, '"');
        buf_add_byte(out, (unsigned char)name.ptr[i] < ' ' ? ' ' : name.ptr[i]);
    }
    buf_add_byte(out, '"');
}

value work_rounded_real(arena *mem, double real)
{
    text digits = text_of(string_format(mem, "%.*g", DBL_DIG, real));
    return isfinite(real) && number_plain(mem, digits, &digits) ? value_number(digits)
                                                                : value_text(digits);
}
