/* decimal.h: exact arithmetic on numbers as JSON writes them.
 *
 * Every operand must pass number_is_valid. Results have no exponent. Sums and products keep their
 * decimal places (19.90 * 2 is 39.80); quotients have no trailing zeros. A function that gives
 * false found more than DECIMAL_DIGITS_MAX digits in an operand or in the result.
 */
#pragma once

#include "base/text.h"

enum {
    DECIMAL_DIGITS_MAX = 1000,   /* Written out in full, so any double fits. */
    DECIMAL_QUOTIENT_DIGITS = 34 /* Significant digits of a quotient that does not end. */
};

typedef enum rounding {
    ROUND_NEAREST, /* A half goes away from zero. */
    ROUND_FLOOR,
    ROUND_CEILING,
    ROUND_TOWARD_ZERO,
} rounding;

/* Reads a number as people write it (" +007.50", ".5", "5.") and gives it as JSON would. */
bool decimal_parse(arena *mem, text written, text *out);

int decimal_sign(text number);
int decimal_compare(text a, text b);

/* One spelling for all numbers that are equal, such as 1, 1.0 and 10e-1. Not for people. */
text decimal_key(arena *mem, text number);

/* False unless it is whole (3.0 is) and has at most 18 digits. */
bool decimal_to_int(text number, int64_t *out);

/* `units` / 10^`places`. */
text decimal_of_scaled(arena *mem, int64_t units, int places);

text decimal_negate(arena *mem, text number);
bool decimal_add(arena *mem, text a, text b, text *out);
bool decimal_subtract(arena *mem, text a, text b, text *out);
bool decimal_multiply(arena *mem, text a, text b, text *out);

/* `b` must not be zero. The remainder has the sign of `b`. */
bool decimal_divide(arena *mem, text a, text b, text *out);
bool decimal_modulo(arena *mem, text a, text b, text *out);

/* To at most `places` decimal places; -2 rounds to hundreds. */
bool decimal_round(arena *mem, text number, int places, rounding mode, text *out);
