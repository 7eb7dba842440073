/* form.h: reads HTML forms and query strings as maps.
 *
 * A name that repeats gives a list. What is not UTF-8 is kept as bytes. Results may point into the
 * source.
 */
#pragma once

#include "value/value.h"

enum {
    FORM_FIELDS_MAX = 10000
};

/* "a=1&b=2" */
status form_parse(arena *mem, text source, value *out, error *err);

/* multipart/form-data. A file is a map of `filename`, `content_type` and `content`. */
status form_parse_multipart(arena *mem, text content_type, text source, value *out, error *err);

value text_or_bytes(text bytes);
