/* filter.c: builds Reltio filters. Every value enters one through add_quoted. */
#include <ctype.h>

#include "base/limits.h"
#include "connector/reltio/api.h"

/* Reltio drops whatever follows this many characters, and says nothing. */
enum {
    FILTER_CHARS_MAX = 256
};

static status add_quoted(arena *mem, buf *out, text name, value given, error *err)
{
    text plain = {0};
    if (given.kind == VALUE_TIME)
        given = value_int(mem, given.time_us / MILLISECOND_US);
    if (given.kind == VALUE_NULL || !value_scalar_text(mem, given, &plain))
        return error_set(err, STATUS_INVALID, "a filter cannot compare with %s, as `%.*s` is",
                         value_kind_name(given), TEXT_ARGS(name));
    if (given.kind == VALUE_NUMBER) {
        buf_add(out, plain);
        return STATUS_OK;
    }
    buf_add_byte(out, '\'');
    for (size_t i = 0; i < plain.len; i++) {
        if (plain.ptr[i] == '\'' || plain.ptr[i] == '\\')
            buf_add_byte(out, '\\');
        buf_add_byte(out, plain.ptr[i]);
    }
    buf_add_byte(out, '\'');
    return STATUS_OK;
}

static void start_condition(buf *out)
{
    if (out->len > 0)
        buf_add_string(out, " and ");
}

/* How many of the first bytes are letters, digits or among `others`. */
static size_t name_length(text rest, const char *others)
{
    size_t length = 0;
    while (length < rest.len && rest.ptr[length] &&
           (isalnum((unsigned char)rest.ptr[length]) || strchr(others, rest.ptr[length])))
        length++;
    return length;
}

static status add_equals(arena *mem, buf *out, text path, value wanted, error *err)
{
    if (path.len == 0 || name_length(path, "._") < path.len)
        return error_set(err, STATUS_INVALID, "\"%.*s\" is not a path such as attributes.Email",
                         TEXT_ARGS(path));
    start_condition(out);
    buf_format(out, "equals(%.*s,", TEXT_ARGS(path));
    TRY(add_quoted(mem, out, path, wanted, err));
    buf_add_byte(out, ')');
    return STATUS_OK;
}

/* Copies the user's filter, with each :name outside quotes replaced by its parameter. */
static status add_bound(arena *mem, buf *out, text filter, value params, error *err)
{
    bool quoted = false;
    for (size_t at = 0, length = 0; at < filter.len; at += length) {
        text rest = text_slice(filter, at + 1, filter.len);
        if (!quoted && filter.ptr[at] == ':') {
            text name = text_slice(rest, 0, name_length(rest, "_"));
            const value *given = map_find(params, name);
            if (!given)
                return error_set(err, STATUS_INVALID, "`filter` uses :%.*s, which `params` lacks",
                                 TEXT_ARGS(name));
            TRY(add_quoted(mem, out, name, *given, err));
            length = 1 + name.len;
            continue;
        }
        length = quoted && filter.ptr[at] == '\\' && rest.len > 0 ? 2 : 1;
        quoted = quoted != (filter.ptr[at] == '\'');
        buf_add(out, text_slice(filter, at, at + length));
    }
    return STATUS_OK;
}

static status add_conditions(arena *mem, buf *out, const char *kind, value inputs, error *err)
{
    const char *group = strcmp(kind, RELTIO_ENTITIES) == 0 ? "entityTypes" : "relationTypes";
    text type = map_text(inputs, "type");
    if (type.len)
        TRY(add_equals(mem, out, TEXT("type"), reltio_config_uri(mem, group, type), err));
    value where = map_get(inputs, "where");
    for (size_t i = 0; i < map_count(where); i++)
        TRY(add_equals(mem, out, map_key(where, i), map_item(where, i), err));
    text filter = map_text(inputs, "filter");
    if (filter.len == 0)
        return STATUS_OK;
    start_condition(out);
    buf_add_byte(out, '(');
    TRY(add_bound(mem, out, filter, map_get(inputs, "params"), err));
    buf_add_byte(out, ')');
    return STATUS_OK;
}

static size_t count_characters(text utf8)
{
    size_t count = 0;
    for (size_t i = 0; i < utf8.len; i++)
        count += ((unsigned char)utf8.ptr[i] & 0xC0) != 0x80;
    return count;
}

status reltio_filter(arena *mem, const char *kind, value inputs, const char *also, value *out,
                     error *err)
{
    buf joined = buf_make(MIB);
    if (also)
        buf_add_string(&joined, also);
    status outcome = add_conditions(mem, &joined, kind, inputs, err);
    bool overflowed = buf_failed(&joined);
    text filter = buf_take(&joined, mem);
    TRY(outcome);
    if (overflowed)
        return error_set(err, STATUS_TOO_LARGE, "the filter is over 1 MiB; use fewer conditions");
    size_t length = count_characters(filter);
    if (length > FILTER_CHARS_MAX && !value_is_true(map_get(inputs, "allow_long_filter")))
        return error_set(err, STATUS_INVALID,
                         "the filter has %zu characters, and Reltio silently drops all after the "
                         "first %d; shorten it, and test the rest with `if:`",
                         length, FILTER_CHARS_MAX);
    *out = filter.len ? value_text(filter) : VALUE_NIL;
    return STATUS_OK;
}
