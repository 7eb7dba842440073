/* postgres_value.c: reads the built-in types, and arrays of them. */
#include "db/postgres_value.h"

#include "base/encoding.h"
#include "db/sql.h"

/* The type numbers are fixed in every server's catalogue. */
static const struct {
    unsigned type, array_type;
    value_kind kind;
} TYPES[] = {
    {25, 1009, VALUE_TEXT},     /* text */
    {1043, 1015, VALUE_TEXT},   /* varchar */
    {2950, 2951, VALUE_TEXT},   /* uuid */
    {21, 1005, VALUE_NUMBER},   /* smallint */
    {23, 1007, VALUE_NUMBER},   /* integer */
    {20, 1016, VALUE_NUMBER},   /* bigint */
    {1700, 1231, VALUE_NUMBER}, /* numeric */
    {700, 1021, VALUE_NUMBER},  /* real */
    {701, 1022, VALUE_NUMBER},  /* double precision */
    {16, 1000, VALUE_BOOL},     /* boolean */
    {17, 1001, VALUE_BYTES},    /* bytea */
    {1082, 1182, VALUE_TIME},   /* date */
    {1114, 1115, VALUE_TIME},   /* timestamp */
    {1184, 1185, VALUE_TIME},   /* timestamptz */
    {114, 199, VALUE_MAP},      /* json */
    {3802, 3807, VALUE_MAP},    /* jsonb */
};

static value read_scalar(arena *mem, value_kind kind, text written)
{
    text bytes = {0};
    if (kind == VALUE_BOOL)
        return value_bool(text_is(written, "t"));
    if (kind == VALUE_BYTES && written.len >= 2 &&
        hex_decode(mem, text_slice(written, 2, written.len), &bytes))
        return value_bytes(bytes);
    return sql_typed_value(mem, kind, written);
}

static value read_item(arena *mem, value_kind kind, const char **next, const char *end)
{
    const char *start = *next;
    if (*start != '"') {
        while (*next < end && **next != ',' && **next != '}')
            ++*next;
        text word = {start, (size_t)(*next - start)};
        return text_is(word, "NULL") ? VALUE_NIL : read_scalar(mem, kind, word);
    }
    buf item = buf_make((size_t)(end - start));
    for (++*next; *next + 1 < end && **next != '"'; ++*next) {
        *next += **next == '\\';
        buf_add_byte(&item, **next);
    }
    ++*next;
    value read = read_scalar(mem, kind, buf_text(&item));
    buf_free(&item);
    return read;
}

static value read_array(arena *mem, value_kind kind, const char **next, const char *end, int depth)
{
    enum {
        DIMENSIONS_MAX = 6 /* The server's own limit. */
    };
    value *items = NULL;
    size_t count = 0;
    for (++*next; *next < end && **next != '}'; *next += *next < end && **next == ',') {
        value item = **next == '{' && depth < DIMENSIONS_MAX
                         ? read_array(mem, kind, next, end, depth + 1)
                         : read_item(mem, kind, next, end);
        arena_push(mem, items, count, item);
    }
    ++*next;
    return value_list(items, count);
}

value postgres_value(arena *mem, unsigned type, text written)
{
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        const char *next = written.ptr;
        if (type == TYPES[i].type)
            return read_scalar(mem, TYPES[i].kind, written);
        if (type == TYPES[i].array_type && text_starts_with(written, TEXT("{")))
            return read_array(mem, TYPES[i].kind, &next, written.ptr + written.len, 1);
    }
    return sql_text_value(mem, written);
}
