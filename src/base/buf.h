/* buf.h: a growing run of bytes on the heap, which cannot be made without a ceiling.
 *
 * Passing the ceiling is sticky: that append and all later ones are dropped, so one check of
 * buf_failed covers any number of them.
 */
#pragma once

#include "base/text.h"

typedef struct buf {
    char *bytes;
    size_t len, capacity, limit_bytes;
    bool failed;
} buf;

static inline buf buf_make(size_t limit_bytes)
{
    return (buf){.limit_bytes = limit_bytes};
}

char *buf_grow(buf *out, size_t more_bytes);

/* Room for `more_bytes` at the end, or NULL past the ceiling. Add what you used to `len`. */
static inline char *buf_reserve(buf *out, size_t more_bytes)
{
    if (more_bytes < out->capacity - out->len && !out->failed)
        return out->bytes + out->len;
    return buf_grow(out, more_bytes);
}

static inline void buf_add(buf *out, text bytes)
{
    char *room = bytes.len ? buf_reserve(out, bytes.len) : NULL;
    if (room) {
        memcpy(room, bytes.ptr, bytes.len);
        out->len += bytes.len;
    }
}

static inline void buf_add_byte(buf *out, char byte)
{
    buf_add(out, (text){&byte, 1});
}

static inline void buf_add_string(buf *out, const char *string)
{
    buf_add(out, text_of(string));
}

void buf_format(buf *out, const char *format, ...) PRINTF_LIKE(2);

static inline bool buf_failed(const buf *out)
{
    return out->failed;
}

/* Valid until the next change. */
static inline text buf_text(const buf *out)
{
    return (text){out->bytes ? out->bytes : "", out->len};
}

/* Keeps the first `len` bytes and forgets a failure. */
static inline void buf_truncate(buf *out, size_t len)
{
    out->len = len;
    out->failed = false;
}

/* Moves the bytes into `mem`, with a NUL after them, and frees the buffer. */
text buf_take(buf *out, arena *mem);
void buf_free(buf *out);
