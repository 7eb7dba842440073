/* buf.c: the one place where a buffer grows. */
#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY_BYTES = 256
};

char *buf_grow(buf *out, size_t more_bytes)
{
    if (out->failed || more_bytes > out->limit_bytes - out->len) {
        out->failed = true;
        return NULL;
    }
    size_t capacity = out->capacity ? out->capacity : FIRST_CAPACITY_BYTES;
    while (capacity - out->len <= more_bytes)
        capacity *= 2;
    /* The spare byte is for vsnprintf's NUL; buf_reserve never hands it out. */
    out->capacity = capacity > out->limit_bytes ? out->limit_bytes + 1 : capacity;
    out->bytes = heap_resize(out->bytes, out->capacity);
    return out->bytes + out->len;
}

void buf_format(buf *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *room = length > 0 ? buf_reserve(out, (size_t)length) : NULL;
    if (!room)
        return;
    va_start(args, format);
    (void)vsnprintf(room, (size_t)length + 1, format, args);
    va_end(args);
    out->len += (size_t)length;
}

text buf_take(buf *out, arena *mem)
{
    text taken = text_copy(mem, buf_text(out));
    buf_free(out);
    return taken;
}

void buf_free(buf *out)
{
    free(out->bytes);
    *out = buf_make(out->limit_bytes);
}
