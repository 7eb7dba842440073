/* real.c: conversions by way of the C library, which Galley leaves in the "C" locale. */
#include "db/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REAL_TEXT_BYTES = 64
};

/* From the first digit that is not zero to the last, without the exponent. */
static int count_significant(text digits)
{
    int seen = 0;
    int significant = 0;
    for (size_t i = 0; i < digits.len && digits.ptr[i] != 'e' && digits.ptr[i] != 'E'; i++) {
        if (digits.ptr[i] >= '1' && digits.ptr[i] <= '9')
            significant = ++seen;
        else if (digits.ptr[i] == '0' && seen)
            seen++;
    }
    return significant;
}

bool real_from_digits(text digits, double *out)
{
    char written[REAL_TEXT_BYTES];
    int significant = count_significant(digits);
    if (digits.len >= sizeof written || significant > DBL_DECIMAL_DIG)
        return false;
    (void)snprintf(written, sizeof written, "%.*s", TEXT_ARGS(digits));
    *out = strtod(written, NULL);
    if (significant == 0)
        return true;
    if (!isnormal(*out))
        return false;
    if (significant <= DBL_DIG)
        return true;
    /* A long double tells any two numbers of 17 digits apart. */
    long double given = strtold(written, NULL);
    (void)snprintf(written, sizeof written, "%.*g", significant, *out);
    return strtold(written, NULL) == given;
}

value real_to_value(arena *mem, double real)
{
    char written[REAL_TEXT_BYTES];
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(written, sizeof written, "%.*g", precision, real);
        if (strtod(written, NULL) == real)
            break;
    }
    text digits = text_copy(mem, text_of(written));
    return isfinite(real) ? value_number(digits) : value_text(digits);
}
