/* sql.c: what is the same for every driver. */
#include "db/sql.h"

#include "base/encoding.h"
#include "db/timestamp.h"
#include "format/json.h"

typedef struct row_list {
    sql_rows base;
    value *items;
    size_t count;
} row_list;

status sql_do(sql_session *session, const char *sql, error *err)
{
    return sql_run(session, SQL_PLAIN(sql), NULL, err);
}

static status add_to_list(sql_rows *self, value row, error *err)
{
    row_list *list = (row_list *)self;
    arena_push(self->mem, list->items, list->count, row);
    return STATUS_OK;
}

status sql_list(sql_session *session, arena *mem, sql_statement statement, value *out, error *err)
{
    row_list list = {.base = {.mem = mem, .add = add_to_list}};
    TRY(sql_run(session, statement, &list.base, err));
    *out = value_list(list.items, list.count);
    return STATUS_OK;
}

void sql_abandon(sql_session *session)
{
    const cancel *stop = session->stop;
    session->stop = NULL;
    error ignored;
    if (!session->broken && session->driver->in_transaction(session) &&
        sql_do(session, "ROLLBACK", &ignored) != STATUS_OK)
        session->broken = true;
    session->stop = stop;
}

void sql_close(sql_session *session)
{
    if (session)
        session->driver->close(session);
}

const shape *sql_shape(arena *mem, const text *names, size_t count)
{
    map_builder unique = {.mem = mem};
    for (size_t i = 0; i < count; i++) {
        map_put(&unique, text_copy(mem, names[i]), VALUE_NIL);
        for (size_t repeat = 2; unique.count == i; repeat++)
            map_put(&unique, text_of(string_format(mem, "%.*s_%zu", TEXT_ARGS(names[i]), repeat)),
                    VALUE_NIL);
    }
    return map_finish(&unique).map->shape;
}

value sql_text_value(arena *mem, text bytes)
{
    text copy = text_copy(mem, bytes);
    return text_utf8_prefix(copy) == copy.len ? value_text(copy) : value_bytes(copy);
}

value sql_typed_value(arena *mem, value_kind kind, text written)
{
    value typed = VALUE_NIL;
    if (kind == VALUE_TIME && timestamp_parse(written, &typed))
        return typed;
    value copy = sql_text_value(mem, written);
    error ignored;
    if (kind == VALUE_NUMBER && number_is_valid(written))
        return value_number(value_as_text(copy));
    if (kind == VALUE_MAP && json_parse(mem, value_as_text(copy), &typed, &ignored) == STATUS_OK)
        return typed;
    return copy;
}

void sql_put_text_form(buf *out, value given)
{
    arena mem = {0};
    text scalar = {0};
    if (given.kind == VALUE_BYTES) {
        buf_add(out, TEXT("\\x"));
        buf_add(out, hex_encode(&mem, value_as_text(given)));
    } else if (value_scalar_text(&mem, given, &scalar)) {
        buf_add(out, scalar);
    } else {
        json_write(out, given);
    }
    arena_free(&mem);
}

static void put_quoted(buf *out, text item)
{
    char *start = buf_reserve(out, 2 * item.len + 2);
    if (!start)
        return;
    char *next = start;
    *next++ = '"';
    for (size_t i = 0; i < item.len; i++) {
        if (item.ptr[i] == '"' || item.ptr[i] == '\\')
            *next++ = '\\';
        *next++ = item.ptr[i];
    }
    *next++ = '"';
    out->len += (size_t)(next - start);
}

static void put_array(buf *out, value list)
{
    buf_add_byte(out, '{');
    for (size_t i = 0; i < list.len; i++) {
        buf_add_string(out, i ? "," : "");
        if (list.items[i].kind == VALUE_LIST) {
            put_array(out, list.items[i]);
        } else if (list.items[i].kind == VALUE_NULL) {
            buf_add(out, TEXT("NULL"));
        } else if (list.items[i].kind == VALUE_TEXT || list.items[i].kind == VALUE_NUMBER) {
            put_quoted(out, value_as_text(list.items[i]));
        } else {
            buf item = buf_make(out->limit_bytes);
            sql_put_text_form(&item, list.items[i]);
            put_quoted(out, buf_text(&item));
            buf_free(&item);
        }
    }
    buf_add_byte(out, '}');
}

text sql_array_literal(arena *mem, value list)
{
    buf literal = buf_make(SIZE_MAX / 4); /* The list is in memory already. */
    put_array(&literal, list);
    return buf_take(&literal, mem);
}
