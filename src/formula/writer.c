/* writer.c: texts that formulas build grow in the arena, so evaluating never calls malloc. */
#include "formula/node.h"

enum {
    FIRST_CAPACITY_BYTES = 48
};

static bool make_room(writer *out, size_t more_bytes)
{
    out->failed |= more_bytes > LIMIT_RECORD_BYTES - out->len;
    if (out->failed || more_bytes <= out->capacity - out->len)
        return !out->failed;
    size_t capacity = out->capacity ? 2 * out->capacity : FIRST_CAPACITY_BYTES;
    out->capacity = capacity > out->len + more_bytes ? capacity : out->len + more_bytes;
    char *bytes = arena_alloc(out->mem, out->capacity);
    if (out->len)
        memcpy(bytes, out->bytes, out->len);
    out->bytes = bytes;
    return true;
}

void writer_add(writer *out, text bytes)
{
    if (bytes.len == 0 || !make_room(out, bytes.len))
        return;
    memcpy(out->bytes + out->len, bytes.ptr, bytes.len);
    out->len += bytes.len;
}

void writer_repeat(writer *out, text bytes, size_t times)
{
    if (bytes.len == 0)
        return;
    out->failed |= times > LIMIT_RECORD_BYTES / bytes.len;
    if (out->failed || !make_room(out, times * bytes.len))
        return;
    while (times-- > 0)
        writer_add(out, bytes);
}

value writer_finish(writer *out, run *r, const node *at)
{
    if (out->failed)
        return run_fail(r, at, "this text would pass %zu MiB, the most that a formula may build",
                        LIMIT_RECORD_BYTES / MIB);
    if (!run_spend(r, at, out->len / sizeof(value)))
        return FAILED;
    return value_text(out->len ? (text){out->bytes, out->len} : TEXT(""));
}
