/* form.c: reads HTML forms and query strings as maps. */
#include "format/form.h"

#include "base/encoding.h"
#include "value/map.h"

typedef struct field_values {
    value *items;
    size_t count;
} field_values;

typedef struct form {
    map_builder fields;
    dict by_name; /* Of field_values. */
    size_t count;
} form;

value text_or_bytes(text bytes)
{
    return text_utf8_prefix(bytes) == bytes.len ? value_text(bytes) : value_bytes(bytes);
}

static status add_field(form *f, text name, value item, error *err)
{
    arena *mem = f->fields.mem;
    if (++f->count > FORM_FIELDS_MAX)
        return error_set(err, STATUS_TOO_LARGE, "a form may have at most %d fields; send JSON",
                         FORM_FIELDS_MAX);
    if (text_utf8_prefix(name) < name.len)
        name = percent_encode(mem, name);
    void **slot = dict_slot(&f->by_name, mem, name);
    if (!*slot)
        *slot = arena_new(mem, field_values);
    field_values *given = *slot;
    arena_push(mem, given->items, given->count, item);
    map_put(&f->fields, name, given->count == 1 ? item : value_list(given->items, given->count));
    return STATUS_OK;
}

/* A per cent sign that starts no escape, as in "100%", was meant as itself. */
static text unescape(arena *mem, text escaped)
{
    char *plain = arena_alloc(mem, escaped.len);
    size_t len = 0;
    for (size_t at = 0; at < escaped.len; at++) {
        text byte = escaped.ptr[at] == '+' ? TEXT(" ") : text_slice(escaped, at, at + 1);
        if (escaped.ptr[at] == '%' && at + 3 <= escaped.len &&
            hex_decode(mem, text_slice(escaped, at + 1, at + 3), &byte))
            at += 2;
        plain[len++] = byte.ptr[0];
    }
    return (text){plain, len};
}

status form_parse(arena *mem, text source, value *out, error *err)
{
    form f = {.fields.mem = mem};
    while (source.len > 0) {
        text pair = text_cut(&source, '&');
        if (pair.len == 0)
            continue;
        text name = unescape(mem, text_cut(&pair, '='));
        TRY(add_field(&f, name, text_or_bytes(unescape(mem, pair)), err));
    }
    *out = map_finish(&f.fields);
    return STATUS_OK;
}

/* From a header such as `form-data; name="a"`. */
static bool find_parameter(text header, const char *name, text *out)
{
    text_cut(&header, ';');
    while (header.len > 0) {
        text key = text_trim(text_cut(&header, '='));
        bool quoted = text_starts_with(header, TEXT("\""));
        if (quoted)
            text_cut(&header, '"');
        text given = quoted ? text_cut(&header, '"') : text_trim(text_cut(&header, ';'));
        if (quoted)
            text_cut(&header, ';');
        if (text_equal_nocase(key, text_of(name))) {
            *out = given;
            return true;
        }
    }
    return false;
}

static status add_part(form *f, text part, error *err)
{
    text disposition = TEXT("");
    text type = TEXT("");
    text_cut(&part, '\n'); /* The end of the boundary's line. */
    for (text line; (line = text_trim(text_cut(&part, '\n'))).len > 0;) {
        text header = text_cut(&line, ':');
        if (text_equal_nocase(header, TEXT("content-disposition")))
            disposition = line;
        else if (text_equal_nocase(header, TEXT("content-type")))
            type = text_trim(line);
    }
    text name;
    text filename;
    if (!find_parameter(disposition, "name", &name))
        return error_set(err, STATUS_INVALID, "part %zu of the form has no name", f->count + 1);
    value content = text_or_bytes(part);
    if (find_parameter(disposition, "filename", &filename))
        content = MAP_OF(f->fields.mem, {"filename", text_or_bytes(filename)},
                         {"content_type", text_or_bytes(type)}, {"content", content});
    return add_field(f, name, content, err);
}

status form_parse_multipart(arena *mem, text content_type, text source, value *out, error *err)
{
    text boundary;
    if (!find_parameter(content_type, "boundary", &boundary))
        return error_set(err, STATUS_INVALID, "the form's Content-Type names no boundary");
    text divider = text_of(string_format(mem, "\r\n--%.*s", TEXT_ARGS(boundary)));
    text opener = text_slice(divider, 2, divider.len);

    form f = {.fields.mem = mem};
    size_t at = text_find(source, opener);
    size_t skipped = opener.len;
    while (at != TEXT_ABSENT) {
        source = text_slice(source, at + skipped, source.len);
        if (text_starts_with(source, TEXT("--"))) {
            *out = map_finish(&f.fields);
            return STATUS_OK;
        }
        at = text_find(source, divider);
        skipped = divider.len;
        if (at != TEXT_ABSENT)
            TRY(add_part(&f, text_slice(source, 0, at), err));
    }
    return error_set(err, STATUS_INVALID, "the form ends before its closing boundary");
}
