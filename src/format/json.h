/* json.h: JSON to values and back, keeping every digit and the order of keys. */
#pragma once

#include "value/value.h"

/* One whole document. The result may point into `source`. Errors give the line and column. */
status json_parse(arena *mem, text source, value *out, error *err);

enum {
    JSON_SHAPES_KEPT = 64
};

/* For many documents in one arena: maps with the same keys then share a shape. Start with
 * `{.mem = mem}`, and keep each source for as long as any result. */
typedef struct json_series {
    arena *mem;
    const shape *shapes[JSON_SHAPES_KEPT];
    uint64_t lines_before; /* Added to the line in a message. */
} json_series;

status json_parse_next(json_series *series, text source, value *out, error *err);

/* Compact. Times are ISO 8601 and bytes are base64. A stream cannot be written: it and the other
 * kinds that JSON lacks come out as null, so read streams whole first. */
void json_write(buf *out, value v);
void json_write_text(buf *out, text utf8);
void json_write_pretty(buf *out, value v);

/* Compact, ending in a NUL. Fails past LIMIT_DOCUMENT_BYTES. */
status json_encode(arena *mem, value v, text *out, error *err);

/* For messages: compact, and cut short with an ellipsis past `max_bytes`. */
const char *json_excerpt(arena *mem, value v, size_t max_bytes);
