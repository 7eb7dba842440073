/* bytes.h: streams of bytes, so that one reader or writer of a format serves files, text in hand
 * and remote stores alike. Streams stack: a layer owns the one under it and closes it too. Errors
 * do not name the file; the caller knows what to call it. */
#pragma once

#include "base/buf.h"
#include "base/limits.h"

/* Embed it first in a structure made with heap_zeroed. */
typedef struct byte_reader {
    /* Sets `*count` to 0 only at the end. */
    status (*read)(struct byte_reader *self, char *into, size_t room_bytes, size_t *count,
                   error *err);
    status (*seek)(struct byte_reader *self, uint64_t offset, error *err); /* Optional. */
    void (*release)(struct byte_reader *self);                             /* Optional. */
    struct byte_reader *under;
    uint64_t offset;     /* Kept by the functions below. */
    uint64_t size_bytes; /* Known where `seek` is set. */
} byte_reader;

/* Fills `into`, falling short only at the end. */
status bytes_read(byte_reader *in, char *into, size_t room_bytes, size_t *count, error *err);

/* Without `seek`, it only goes forward, by reading. */
status bytes_seek(byte_reader *in, uint64_t offset, error *err);
void bytes_close(byte_reader *in); /* NULL is allowed. */

status bytes_from_file(const char *path, byte_reader **out, error *err); /* Names the path. */
byte_reader *bytes_from_text(text borrowed);

/* Compressed data may always expand to this. Beyond it, a ratio applies. */
#define EXPANSION_FREE_BYTES (128 * MIB)
enum {
    EXPANSION_RATIO_DEFAULT = 200
};
status bytes_check_expansion(uint64_t expanded_bytes, uint64_t packed_bytes, uint64_t ratio_max,
                             error *err);

/* These put a layer on `*in`, or leave it as it is and fail. */
void bytes_gunzip(byte_reader **in, uint64_t ratio_max);
status bytes_decode(byte_reader **in, const char *encoding, error *err); /* To UTF-8. */

/* Embed it first in a structure made with heap_zeroed. */
typedef struct byte_writer {
    status (*write)(struct byte_writer *self, text bytes, error *err);
    status (*finish)(struct byte_writer *self, error *err); /* Optional. */
    void (*release)(struct byte_writer *self);              /* Optional. */
    struct byte_writer *under;
} byte_writer;

/* Completes every layer if `outcome` is STATUS_OK, else abandons them. Gives the final outcome. */
status bytes_finish(byte_writer *out, status outcome, error *err);

/* The file appears whole when the writer is finished. */
status bytes_to_file(const char *path, byte_writer **out, error *err);
byte_writer *bytes_to_buf(buf *borrowed);

void bytes_gzip(byte_writer **out);
status bytes_encode(byte_writer **out, const char *encoding, error *err); /* From UTF-8. */

/* Writes and empties `pending` once it holds `at_least_bytes`. */
status bytes_drain(byte_writer *out, buf *pending, size_t at_least_bytes, error *err);

status bytes_copy(byte_reader *in, byte_writer *out, error *err);
