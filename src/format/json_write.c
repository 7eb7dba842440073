/* json_write.c: values to JSON.
 *
 * The compact writer passes its place in the buffer from call to call, so that the place stays in
 * a register. Each piece is written directly if there is room to spare, and otherwise through the
 * buffer's own functions, which alone grow it and know its ceiling.
 */
#include "format/json.h"

#include "base/encoding.h"
#include "base/limits.h"
#include "format/scan.h"
#include "value/map.h"

#define HOT static inline __attribute__((always_inline))

enum {
    INDENT_SPACES = 2
};

typedef struct writer {
    buf *out;
    char *end; /* Of the room. After a failure there is none. */
} writer;

static char *resume(writer *w)
{
    char *at = w->out->bytes + w->out->len;
    w->end = w->out->failed ? at : w->out->bytes + w->out->capacity - 1;
    return at;
}

static buf *suspend(writer *w, const char *at)
{
    w->out->len = (size_t)(at - w->out->bytes);
    return w->out;
}

static __attribute__((noinline)) char *put_slowly(writer *w, const char *at, text bytes)
{
    buf_add(suspend(w, at), bytes);
    return resume(w);
}

HOT char *put(writer *w, char *at, text bytes)
{
    if ((size_t)(w->end - at) < bytes.len)
        return put_slowly(w, at, bytes);
    memcpy(at, bytes.ptr, bytes.len);
    return at + bytes.len;
}

static void add_escape(buf *out, uint8_t byte)
{
    static const char LETTERS[UINT8_MAX + 1] = {
        ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
        ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't',
    };
    static const char HEX[] = "0123456789abcdef";
    if (LETTERS[byte])
        buf_add(out, (text){(const char[]){'\\', LETTERS[byte]}, 2});
    else
        buf_add(out,
                (text){(const char[]){'\\', 'u', '0', '0', HEX[byte >> 4], HEX[byte & 15]}, 6});
}

void json_write_text(buf *out, text utf8)
{
    buf_add_byte(out, '"');
    size_t written = 0;
    for (size_t at = 0; at < utf8.len; at += SCAN_BYTES) {
        uint32_t special = scan_json_special(scan_load_before(utf8.ptr + at, utf8.ptr + utf8.len));
        for (; special; special &= special - 1) {
            size_t place = at + (size_t)__builtin_ctz(special);
            buf_add(out, text_slice(utf8, written, place));
            add_escape(out, (uint8_t)utf8.ptr[place]);
            written = place + 1;
        }
    }
    if (written < utf8.len)
        buf_add(out, text_slice(utf8, written, utf8.len));
    buf_add_byte(out, '"');
}

/* Copies the first and last `width` bytes, which may overlap, and gives them as one block. */
HOT scan_block copy_ends(char *to, const char *from, size_t len, size_t width)
{
    uint64_t first = 0x7878787878787878U; /* Letters, in the bytes that a narrow copy leaves. */
    uint64_t last = first;
    memcpy(&first, from, width);
    memcpy(&last, from + len - width, width);
    memcpy(to, &first, width);
    memcpy(to + len - width, &last, width);
    return scan_halves(first, last);
}

/* Copies a text without reading past it, and says whether it needs no escape. */
HOT bool copy_plain(char *to, const char *from, size_t len)
{
    if (len < 4) {
        if (len < 2)
            return len == 0 || !scan_json_special(copy_ends(to, from, len, 1));
        return !scan_json_special(copy_ends(to, from, len, 2));
    }
    if (len <= 8)
        return !scan_json_special(copy_ends(to, from, len, 4));
    if (len <= SCAN_BYTES)
        return !scan_json_special(copy_ends(to, from, len, 8));
    uint32_t special = 0;
    for (size_t at = 0; at + SCAN_BYTES < len; at += SCAN_BYTES) {
        special |= scan_json_special(scan_load(from + at));
        memcpy(to + at, from + at, SCAN_BYTES);
    }
    memcpy(to + len - SCAN_BYTES, from + len - SCAN_BYTES, SCAN_BYTES);
    return !(special | scan_json_special(scan_load(from + len - SCAN_BYTES)));
}

static __attribute__((noinline)) char *put_text_slowly(writer *w, const char *at, text utf8)
{
    json_write_text(suspend(w, at), utf8);
    return resume(w);
}

HOT char *put_text(writer *w, char *at, text utf8)
{
    if ((size_t)(w->end - at) < utf8.len + 2 || !copy_plain(at + 1, utf8.ptr, utf8.len))
        return put_text_slowly(w, at, utf8);
    at[0] = '"';
    at[utf8.len + 1] = '"';
    return at + utf8.len + 2;
}

/* `before` is the brace or comma in front of it. */
HOT char *put_key(writer *w, char *at, const char *before, text key)
{
    if ((size_t)(w->end - at) < key.len + 4 || !copy_plain(at + 2, key.ptr, key.len)) {
        at = put_text_slowly(w, put_slowly(w, at, (text){before, 1}), key);
        return put_slowly(w, at, TEXT(":"));
    }
    at[0] = *before;
    at[1] = '"';
    at[key.len + 2] = '"';
    at[key.len + 3] = ':';
    return at + key.len + 4;
}

static __attribute__((noinline)) char *put_scalar(writer *w, char *at, value v)
{
    if (v.kind == VALUE_NUMBER)
        return put(w, at, value_as_text(v));
    if (v.kind == VALUE_BOOL)
        return v.truth ? put(w, at, TEXT("true")) : put(w, at, TEXT("false"));
    if (v.kind == VALUE_TIME) {
        char room[TIME_TEXT_BYTES];
        return put_text_slowly(w, at, time_format(v, room));
    }
    if (v.kind != VALUE_BYTES)
        return put(w, at, TEXT("null"));
    arena mem = {0};
    at = put_text_slowly(w, at, base64_encode(&mem, value_as_text(v)));
    arena_free(&mem);
    return at;
}

static char *put_list(writer *w, char *at, const value *items, size_t count);
static char *put_map(writer *w, char *at, const map_body *map, size_t count);

HOT char *put_value(writer *w, char *at, const value *v)
{
    if (v->kind == VALUE_TEXT)
        return put_text(w, at, (text){v->ptr, v->len});
    if (v->kind == VALUE_MAP)
        return put_map(w, at, v->map, v->len);
    if (v->kind == VALUE_LIST)
        return put_list(w, at, v->items, v->len);
    return put_scalar(w, at, *v);
}

static char *put_list(writer *w, char *at, const value *items, size_t count)
{
    if (count == 0 || w->out->failed)
        return put(w, at, TEXT("[]"));
    for (size_t i = 0; i < count; i++)
        at = put_value(w, put(w, at, (text){i ? "," : "[", 1}), &items[i]);
    return put(w, at, TEXT("]"));
}

static char *put_map(writer *w, char *at, const map_body *map, size_t count)
{
    if (count == 0 || w->out->failed)
        return put(w, at, TEXT("{}"));
    const text *keys = map->shape->keys;
    for (size_t i = 0; i < count; i++)
        at = put_value(w, put_key(w, at, i ? "," : "{", keys[i]), &map->items[i]);
    return put(w, at, TEXT("}"));
}

void json_write(buf *out, value v)
{
    if (!buf_reserve(out, 1))
        return;
    writer w = {.out = out};
    suspend(&w, put_value(&w, resume(&w), &v));
}

static void add_line_break(buf *out, size_t depth)
{
    buf_add_byte(out, '\n');
    for (size_t i = 0; i < depth * INDENT_SPACES; i++)
        buf_add_byte(out, ' ');
}

static void write_indented(buf *out, value v, size_t depth)
{
    bool is_map = v.kind == VALUE_MAP;
    if ((!is_map && v.kind != VALUE_LIST) || v.len == 0) {
        json_write(out, v);
        return;
    }
    buf_add_byte(out, is_map ? '{' : '[');
    for (size_t i = 0; i < v.len && !buf_failed(out); i++) {
        if (i > 0)
            buf_add_byte(out, ',');
        add_line_break(out, depth + 1);
        if (is_map) {
            json_write_text(out, map_key(v, i));
            buf_add(out, TEXT(": "));
        }
        write_indented(out, is_map ? map_item(v, i) : v.items[i], depth + 1);
    }
    add_line_break(out, depth);
    buf_add_byte(out, is_map ? '}' : ']');
}

void json_write_pretty(buf *out, value v)
{
    write_indented(out, v, 0);
}

status json_encode(arena *mem, value v, text *out, error *err)
{
    buf written = buf_make(LIMIT_DOCUMENT_BYTES);
    json_write(&written, v);
    if (buf_failed(&written)) {
        buf_free(&written);
        return error_set(err, STATUS_TOO_LARGE,
                         "the JSON would be larger than the limit of %zu MiB; send it in parts",
                         LIMIT_DOCUMENT_BYTES / MIB);
    }
    *out = buf_take(&written, mem);
    return STATUS_OK;
}

const char *json_excerpt(arena *mem, value v, size_t max_bytes)
{
    /* A piece that passes the ceiling is dropped whole, so leave room for a long text. */
    buf written = buf_make(max_bytes + MIB);
    json_write(&written, v);
    text shown = text_clip(buf_text(&written), max_bytes);
    bool cut = shown.len < written.len || buf_failed(&written);
    const char *excerpt = string_format(mem, "%.*s%s", TEXT_ARGS(shown), cut ? "…" : "");
    buf_free(&written);
    return excerpt;
}
