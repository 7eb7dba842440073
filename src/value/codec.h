/* codec.h: values as bytes for the store, losing nothing. The layout is part of the store's
 * format, so it may gain tags but never change one. */
#pragma once

#include "value/value.h"

void codec_put_uint(buf *out, uint64_t number);
void codec_put_text(buf *out, text bytes);
void codec_put_value(buf *out, value v);

/* Results point into `rest`. Failure is sticky; reads after it give zeros. */
typedef struct codec_reader {
    arena *mem;
    text rest;
    bool failed;
} codec_reader;

uint64_t codec_get_uint(codec_reader *in);
text codec_get_text(codec_reader *in);
value codec_get_value(codec_reader *in);

/* STATUS_IO, naming `what`, if anything could not be read. */
status codec_check(const codec_reader *in, const char *what, error *err);

/* One value to and from bytes. */
text value_encode(arena *mem, value v);
status value_decode(arena *mem, text bytes, value *out, error *err);
