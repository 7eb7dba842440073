/* codec.c: a tag byte, then lengths and numbers seven bits at a time. */
#include "value/codec.h"

#include "base/limits.h"
#include "value/map.h"

enum {
    TAG_NULL = 'n',
    TAG_FALSE = 'f',
    TAG_TRUE = 't',
    TAG_NUMBER = '#',
    TAG_TEXT = 's',
    TAG_BYTES = 'b',
    TAG_TIME = 'T',
    TAG_DATE = 'D',
    TAG_LIST = '[',
    TAG_MAP = '{',
    TAG_ROW = 'R', /* A map whose keys are a file's header. */
    TAG_STREAM = 'S',
};

/* Formulas can wrap a value that is already at the parsers' limit. */
#define DEPTH_MAX (LIMIT_NESTING * 8)

void codec_put_uint(buf *out, uint64_t number)
{
    char bytes[10];
    size_t len = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[len++] = (char)(number | 0x80);
    bytes[len++] = (char)number;
    buf_add(out, (text){bytes, len});
}

void codec_put_text(buf *out, text bytes)
{
    codec_put_uint(out, bytes.len);
    buf_add(out, bytes);
}

static char tag_of(value v)
{
    switch (v.kind) {
    case VALUE_BOOL:
        return v.truth ? TAG_TRUE : TAG_FALSE;
    case VALUE_NUMBER:
        return TAG_NUMBER;
    case VALUE_TEXT:
        return TAG_TEXT;
    case VALUE_BYTES:
        return TAG_BYTES;
    case VALUE_TIME:
        return v.flags & VALUE_DATE_ONLY ? TAG_DATE : TAG_TIME;
    case VALUE_LIST:
        return TAG_LIST;
    case VALUE_MAP:
        return v.map->shape->loose_keys ? TAG_ROW : TAG_MAP;
    case VALUE_STREAM:
        return TAG_STREAM;
    default:
        return TAG_NULL;
    }
}

void codec_put_value(buf *out, value v)
{
    buf_add_byte(out, tag_of(v));
    if (v.kind == VALUE_NUMBER || v.kind == VALUE_TEXT || v.kind == VALUE_BYTES) {
        codec_put_text(out, value_as_text(v));
    } else if (v.kind == VALUE_TIME) {
        codec_put_uint(out, (uint64_t)v.time_us);
        codec_put_uint(out, (uint32_t)v.offset_s);
    } else if (v.kind == VALUE_LIST || v.kind == VALUE_MAP || v.kind == VALUE_STREAM) {
        codec_put_uint(out, v.len);
        for (size_t i = 0; i < v.len && !buf_failed(out); i++) {
            if (v.kind != VALUE_LIST)
                codec_put_text(out, map_key(v, i));
            codec_put_value(out, v.kind == VALUE_LIST ? v.items[i] : map_item(v, i));
        }
    }
}

static uint8_t get_byte(codec_reader *in)
{
    in->failed |= in->rest.len == 0;
    if (in->failed)
        return 0;
    uint8_t byte = (uint8_t)in->rest.ptr[0];
    in->rest = text_slice(in->rest, 1, in->rest.len);
    return byte;
}

uint64_t codec_get_uint(codec_reader *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = get_byte(in);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    in->failed = true;
    return 0;
}

/* A length or a count, which cannot exceed the bytes that are left. */
static size_t get_count(codec_reader *in)
{
    uint64_t count = codec_get_uint(in);
    in->failed |= count > in->rest.len;
    return in->failed ? 0 : count;
}

text codec_get_text(codec_reader *in)
{
    size_t len = get_count(in);
    if (len == 0)
        return TEXT("");
    text bytes = text_slice(in->rest, 0, len);
    in->rest = text_slice(in->rest, len, in->rest.len);
    return bytes;
}

static value get_value(codec_reader *in, int depth);

static value get_list(codec_reader *in, int depth)
{
    size_t count = get_count(in);
    value *items = arena_array(in->mem, value, count);
    for (size_t i = 0; i < count; i++)
        items[i] = get_value(in, depth + 1);
    return value_list(items, count);
}

static value get_map(codec_reader *in, uint8_t tag, int depth)
{
    size_t count = get_count(in);
    text *keys = arena_array(in->mem, text, count);
    text *loose_keys = tag == TAG_ROW ? arena_array(in->mem, text, count) : NULL;
    shape *header = arena_new(in->mem, shape);
    *header = (shape){.keys = keys, .count = (uint32_t)count, .loose_keys = loose_keys};
    value *items = NULL;
    value map = map_make(in->mem, header, &items);
    for (size_t i = 0; i < count; i++) {
        keys[i] = codec_get_text(in);
        if (loose_keys)
            loose_keys[i] = key_loosen(in->mem, keys[i]);
        items[i] = get_value(in, depth + 1);
    }
    map.kind = tag == TAG_STREAM ? VALUE_STREAM : VALUE_MAP;
    return map;
}

static value get_time(codec_reader *in, uint8_t tag)
{
    int64_t time_us = (int64_t)codec_get_uint(in);
    value time = value_time(time_us, (int32_t)(uint32_t)codec_get_uint(in));
    time.flags = tag == TAG_DATE ? VALUE_DATE_ONLY : 0;
    return time;
}

static value get_value(codec_reader *in, int depth)
{
    in->failed |= depth > DEPTH_MAX;
    uint8_t tag = get_byte(in);
    switch (tag) {
    case TAG_FALSE:
    case TAG_TRUE:
        return value_bool(tag == TAG_TRUE);
    case TAG_NUMBER:
        return value_number(codec_get_text(in));
    case TAG_TEXT:
        return value_text(codec_get_text(in));
    case TAG_BYTES:
        return value_bytes(codec_get_text(in));
    case TAG_TIME:
    case TAG_DATE:
        return get_time(in, tag);
    case TAG_LIST:
        return get_list(in, depth);
    case TAG_MAP:
    case TAG_ROW:
    case TAG_STREAM:
        return get_map(in, tag, depth);
    default:
        in->failed |= tag != TAG_NULL;
        return VALUE_NIL;
    }
}

value codec_get_value(codec_reader *in)
{
    return get_value(in, 0);
}

status codec_check(const codec_reader *in, const char *what, error *err)
{
    if (in->failed)
        return error_set(err, STATUS_IO, "%s is damaged; restore the store from a backup", what);
    return STATUS_OK;
}

text value_encode(arena *mem, value v)
{
    /* The value is already in memory, and its bytes are no larger. */
    buf bytes = buf_make(SIZE_MAX / 2);
    codec_put_value(&bytes, v);
    return buf_take(&bytes, mem);
}

status value_decode(arena *mem, text bytes, value *out, error *err)
{
    codec_reader in = {.mem = mem, .rest = bytes};
    value decoded = codec_get_value(&in);
    TRY(codec_check(&in, "a stored value", err));
    *out = decoded;
    return STATUS_OK;
}
