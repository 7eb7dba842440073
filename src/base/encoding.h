/* encoding.h: bytes as hex, base64 and URL text. Encoded results end in a NUL. */
#pragma once

#include "base/text.h"

text hex_encode(arena *mem, text bytes);
bool hex_decode(arena *mem, text encoded, text *out);

text base64_encode(arena *mem, text bytes);
text base64url_encode(arena *mem, text bytes); /* Without padding. */

/* Takes either alphabet, with or without padding and line breaks. */
bool base64_decode(arena *mem, text encoded, text *out);

/* Escapes all but letters, digits and - . _ ~ */
text percent_encode(arena *mem, text bytes);
bool percent_decode(arena *mem, text encoded, bool plus_is_space, text *out);

enum {
    UUID_BYTES = 16
};

/* Random bytes as a version 4 UUID. */
text uuid_format(arena *mem, const uint8_t random[UUID_BYTES]);
