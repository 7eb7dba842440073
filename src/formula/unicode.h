/* unicode.h: texts as characters. Every text given here is valid UTF-8. */
#pragma once

#include "base/text.h"

bool unicode_is_ascii(text utf8);
size_t unicode_length(text utf8);

/* The offset of the character with this index, or the text's length. */
size_t unicode_offset(text utf8, size_t index);

/* The character at `*at`, which moves past it. */
int32_t unicode_next(text utf8, size_t *at);

/* Unicode's white space, which takes in the no-break space, and the invisible U+200B and U+FEFF. */
bool unicode_is_space(int32_t point);
text unicode_trim_start(text utf8);
text unicode_trim_end(text utf8);
text unicode_trim(text utf8);

/* These may give their argument. */
text unicode_lower(arena *mem, text utf8);
text unicode_upper(arena *mem, text utf8);
text unicode_without_accents(arena *mem, text utf8);

/* For ICU, which works in UTF-16. The result ends in a NUL. */
const uint16_t *unicode_widen(arena *mem, text utf8, int32_t *count);
text unicode_narrow(arena *mem, const uint16_t *units, int32_t count);
