/* sql_text.c: SQL put together from fixed words, quoted names and parameters. */
#include "connector/db/dialect.h"

sql_text sql_begin(const db_dialect *dialect, const char *start)
{
    /* Names are bounded by their records, and parameters by the batch. */
    sql_text sql = {.dialect = dialect, .text = buf_make(SIZE_MAX / 2)};
    sql_add(&sql, start);
    return sql;
}

void sql_add(sql_text *sql, const char *words)
{
    buf_add_string(&sql->text, words);
}

void sql_add_name(sql_text *sql, text name)
{
    char quote = sql->dialect->quote;
    buf_add_byte(&sql->text, quote);
    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] == quote)
            buf_add_byte(&sql->text, quote);
        buf_add_byte(&sql->text, name.ptr[i]);
    }
    buf_add_byte(&sql->text, quote);
}

void db_split_name(const db_dialect *dialect, text name, value *schema, text *bare)
{
    *bare = name;
    *schema = VALUE_NIL;
    if (dialect->has_schemas && text_find(name, TEXT(".")) != TEXT_ABSENT)
        *schema = value_text(text_cut(bare, '.'));
}

void sql_add_table(sql_text *sql, text name)
{
    value schema;
    db_split_name(sql->dialect, name, &schema, &name);
    if (schema.kind != VALUE_NULL) {
        sql_add_name(sql, value_as_text(schema));
        sql_add(sql, ".");
    }
    sql_add_name(sql, name);
}

void sql_add_param(sql_text *sql)
{
    sql->param_count++;
    if (sql->dialect->numbered_params)
        buf_format(&sql->text, "$%zu", sql->param_count);
    else
        sql_add(sql, "?");
}

text sql_finish(sql_text *sql, arena *mem)
{
    return buf_take(&sql->text, mem);
}
