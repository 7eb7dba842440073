/* sqlite_functions.c: SQLite's own sum adds doubles, which loses cents, and takes any text for 0.
 * This one counts billionths in a wide integer. */
#include "connector/sql/sqlite_functions.h"

#include <float.h>
#include <math.h>

#include "formula/unicode.h"
#include "value/decimal.h"
#include "value/value.h"

enum {
    SUM_PLACES = 9,
    SUM_WHOLE_DIGITS_MAX = 20, /* Leaves room in 128 bits for a billion such terms. */
    SHOWN_BYTES_MAX = 60,
};

#define SUM_UNIT 1000000000
#define EXACT_BELOW 1e15 /* A double keeps any 15 digits. */

typedef struct total {
    __int128 units __attribute__((packed)); /* SQLite aligns this structure to only 8 bytes. */
    double rest;                            /* Of the terms that have too many digits. */
    int64_t count, inexact_count;
} total;

static text text_of_value(sqlite3_value *given)
{
    const char *bytes = (const char *)sqlite3_value_text(given);
    return (text){bytes ? bytes : "", (size_t)sqlite3_value_bytes(given)};
}

/* Finds the short decimal that `real` stands for, allowing for the error of a product. */
static bool units_of_real(double real, __int128 *out)
{
    for (int64_t scale = 1; scale <= SUM_UNIT; scale *= 10) {
        double scaled = real * (double)scale;
        double whole = nearbyint(scaled);
        if (!(fabs(whole) < EXACT_BELOW))
            return false;
        if (fabs(scaled - whole) <= fabs(whole) * 2 * DBL_EPSILON) {
            *out = (__int128)(int64_t)whole * (SUM_UNIT / scale);
            return true;
        }
    }
    return false;
}

static bool units_of_digits(text digits, __int128 *out)
{
    bool is_negative = digits.ptr[0] == '-';
    text fraction = text_slice(digits, is_negative, digits.len);
    text whole = text_cut(&fraction, '.');
    if (whole.len > SUM_WHOLE_DIGITS_MAX || fraction.len > SUM_PLACES ||
        memchr(digits.ptr, 'e', digits.len) || memchr(digits.ptr, 'E', digits.len))
        return false;
    __int128 units = 0;
    for (size_t i = 0; i < whole.len; i++)
        units = units * 10 + (whole.ptr[i] - '0');
    for (size_t i = 0; i < SUM_PLACES; i++)
        units = units * 10 + (i < fraction.len ? fraction.ptr[i] - '0' : 0);
    *out = is_negative ? -units : units;
    return true;
}

/* False if the term does not count: it is blank, or the query has now failed. */
static bool read_text_term(sqlite3_context *call, text written, __int128 *units, bool *is_exact)
{
    arena *scratch = sqlite3_user_data(call);
    arena_reset(scratch);
    text digits = {0};
    if (written.len == 0)
        return false;
    if (!decimal_parse(scratch, written, &digits)) {
        sqlite3_result_error(call,
                             string_format(scratch,
                                           "\"%.*s\" is not a number, so it cannot be added",
                                           TEXT_ARGS(text_clip(written, SHOWN_BYTES_MAX))),
                             -1);
        return false;
    }
    *is_exact = units_of_digits(digits, units);
    return true;
}

static void add_term(sqlite3_context *call, sqlite3_value *term, int sign)
{
    total *sum = sqlite3_aggregate_context(call, sizeof *sum);
    if (!sum) {
        sqlite3_result_error_nomem(call);
        return;
    }
    int type = sqlite3_value_type(term);
    __int128 units = 0;
    bool is_exact = true;
    if (type == SQLITE_INTEGER)
        units = (__int128)sqlite3_value_int64(term) * SUM_UNIT;
    else if (type == SQLITE_FLOAT)
        is_exact = units_of_real(sqlite3_value_double(term), &units);
    else if (!read_text_term(call, text_trim(text_of_value(term)), &units, &is_exact))
        return;
    sum->count += sign;
    if (is_exact) {
        sum->units += sign * units;
    } else {
        sum->inexact_count += sign;
        sum->rest = sum->inexact_count ? sum->rest + sign * sqlite3_value_double(term) : 0;
    }
}

static void take_term(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    add_term(call, arguments[0], 1);
}

static void drop_term(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    add_term(call, arguments[0], -1);
}

static long double approximate(const total *sum)
{
    return (long double)sum->units / SUM_UNIT + sum->rest;
}

static void give_sum(sqlite3_context *call)
{
    const total *sum = sqlite3_aggregate_context(call, 0);
    if (!sum || sum->count == 0)
        return;
    __int128 digits = sum->units;
    int64_t scale = SUM_UNIT;
    for (; scale > 1 && digits % 10 == 0; scale /= 10)
        digits /= 10;
    if (sum->inexact_count > 0)
        sqlite3_result_double(call, (double)approximate(sum));
    else if (scale == 1 && digits >= INT64_MIN && digits <= INT64_MAX)
        sqlite3_result_int64(call, (int64_t)digits);
    else if (fabs((double)digits) < EXACT_BELOW)
        sqlite3_result_double(call, (double)digits / (double)scale);
    else
        sqlite3_result_error(call,
                             "a sum has more digits than SQLite can keep; use `engine: duckdb`, "
                             "or total() if 15 digits will do",
                             -1);
}

static void give_average(sqlite3_context *call)
{
    const total *sum = sqlite3_aggregate_context(call, 0);
    if (sum && sum->count > 0)
        sqlite3_result_double(call, (double)(approximate(sum) / sum->count));
}

static void change_case(sqlite3_context *call, sqlite3_value *given, text (*change)(arena *, text))
{
    if (sqlite3_value_type(given) == SQLITE_NULL)
        return;
    arena *scratch = sqlite3_user_data(call);
    arena_reset(scratch);
    text written = text_of_value(given);
    if (text_utf8_prefix(written) == written.len)
        written = change(scratch, written);
    sqlite3_result_text(call, written.len ? written.ptr : "", (int)written.len, SQLITE_TRANSIENT);
}

static void give_lower(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    change_case(call, arguments[0], unicode_lower);
}

static void give_upper(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    change_case(call, arguments[0], unicode_upper);
}

/* What is no number comes after all that are. */
static int compare_numbers(void *unused, int a_len, const void *a_bytes, int b_len,
                           const void *b_bytes)
{
    text a = {a_bytes, (size_t)a_len};
    text b = {b_bytes, (size_t)b_len};
    if (number_is_valid(a) != number_is_valid(b))
        return number_is_valid(a) ? -1 : 1;
    return number_is_valid(a) ? decimal_compare(a, b) : text_compare(a, b);
}

int sqlite_functions_add(sqlite3 *db, arena *scratch)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    return sqlite3_create_window_function(db, "sum", 1, flags, scratch, take_term, give_sum,
                                          give_sum, drop_term, NULL) |
           sqlite3_create_window_function(db, "avg", 1, flags, scratch, take_term, give_average,
                                          give_average, drop_term, NULL) |
           sqlite3_create_function(db, "lower", 1, flags, scratch, give_lower, NULL, NULL) |
           sqlite3_create_function(db, "upper", 1, flags, scratch, give_upper, NULL, NULL) |
           sqlite3_create_collation(db, "number", SQLITE_UTF8, NULL, compare_numbers);
}
