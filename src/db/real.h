/* real.h: exact decimal numbers to and from the binary floating point that databases keep. */
#pragma once

#include "value/value.h"

/* Whether the nearest double reads back as the same number. `digits` is a decimal number. */
bool real_from_digits(text digits, double *out);

/* The shortest digits that give `real` again. Infinities come as text. */
value real_to_value(arena *mem, double real);
