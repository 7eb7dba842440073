/* column.c: fits a value to a column, and refuses what the database would change in silence. */
#include <float.h>

#include "connector/db/table.h"
#include "db/real.h"
#include "db/timestamp.h"
#include "format/json.h"

enum {
    EXCERPT_BYTES = 80,
    EXPONENT_MAX = 1000000
};

#define DAY_US (86400 * SECOND_US)

static status misfit(const db_column *column, arena *mem, value given, const char *why, error *err)
{
    error_format(err, STATUS_INVALID, "column `%.*s` cannot hold %s: %s", TEXT_ARGS(column->name),
                 json_excerpt(mem, given, EXCERPT_BYTES), why);
    error_code(err, "does_not_fit");
    return STATUS_INVALID;
}

static bool read_exponent(text written, int64_t *out)
{
    if (text_starts_with(written, TEXT("+")))
        written = text_slice(written, 1, written.len);
    return text_to_int(written, out) && *out<EXPONENT_MAX && * out> - EXPONENT_MAX;
}

/* Whether it is a number as SQL reads them, and how many decimal places it needs. */
static bool count_places(text digits, int64_t *out)
{
    size_t at = digits.len && (digits.ptr[0] == '-' || digits.ptr[0] == '+');
    int64_t seen = 0;
    int64_t point = -1;
    int64_t last_nonzero = 0;
    int64_t exponent = 0;
    for (; at < digits.len && digits.ptr[at] != 'e' && digits.ptr[at] != 'E'; at++) {
        char c = digits.ptr[at];
        if (c == '.' && point < 0)
            point = seen;
        else if (c == '0')
            seen++;
        else if (c >= '1' && c <= '9')
            last_nonzero = ++seen;
        else
            return false;
    }
    if (at < digits.len && !read_exponent(text_slice(digits, at + 1, digits.len), &exponent))
        return false;
    *out = last_nonzero ? last_nonzero - (point < 0 ? seen : point) - exponent : 0;
    return seen > 0;
}

/* Why the column would change this number, or NULL. Whoever declares a floating-point column has
 * asked for fractions to be rounded, but a whole number that changes is most likely an id. */
static const char *number_problem(const db_column *column, text written)
{
    static const char LOSES_DIGITS[] = "it would lose digits; round it, or use a column of text";
    int64_t places = 0;
    int64_t whole = 0;
    double real = 0;
    text digits = text_trim(written);
    if (!count_places(digits, &places))
        return column->kind == COLUMN_DECIMAL ? "it is not a number" : NULL;
    if (column->kind == COLUMN_DECIMAL)
        return column->scale >= 0 && places > column->scale
                   ? "it has more decimal places than the column; round it first"
                   : NULL;
    if (digits.len <= DBL_DIG && places >= -DBL_DIG && places <= DBL_DIG)
        return NULL;
    if (column->kind == COLUMN_FLOAT ? places > 0 : text_to_int(digits, &whole))
        return NULL;
    return real_from_digits(digits, &real) ? NULL : LOSES_DIGITS;
}

static status fit_time(const db_column *column, arena *mem, value given, value *out, error *err)
{
    value time = given;
    if (text_ends_with(value_as_text(given), TEXT("infinity")))
        return STATUS_OK;
    if (given.kind != VALUE_TIME && !timestamp_parse(text_trim(value_as_text(given)), &time))
        return misfit(column, mem, given,
                      "write it as 2024-12-31 or 2024-12-31T23:59:00Z, or use to_time()", err);
    if (column->kind == COLUMN_TIME) {
        *out = value_time(time.time_us, 0); /* A column without a zone would drop the offset. */
        return STATUS_OK;
    }
    *out = value_time(time.time_us + time.offset_s * SECOND_US, 0);
    out->flags = VALUE_DATE_ONLY;
    if (out->time_us % DAY_US)
        return misfit(column, mem, given, "it would lose the time of day; use to_date()", err);
    return STATUS_OK;
}

/* MySQL compares a text with a number as doubles, and PostgreSQL takes no "7.0" for an integer. */
static value as_decimal(const db_column *column, value given)
{
    text digits = text_trim(value_as_text(given));
    if (!number_is_valid(digits) || memchr(digits.ptr, 'e', digits.len) ||
        memchr(digits.ptr, 'E', digits.len))
        return given;
    return value_number(column->scale == 0 ? text_cut(&digits, '.') : digits);
}

static value fit_bool(value given)
{
    text word = text_trim(value_as_text(given));
    if (text_equal_nocase(word, TEXT("true")) || text_equal_nocase(word, TEXT("false")))
        return value_bool(word.len == TEXT("true").len);
    return given;
}

status column_fit(const db_column *column, arena *mem, value given, value *out, error *err)
{
    *out = given;
    if (column->kind == COLUMN_OTHER || given.kind == VALUE_NULL)
        return STATUS_OK;
    if (column->kind == COLUMN_TEXT) {
        text written = {0};
        if ((given.kind != VALUE_TEXT && given.kind != VALUE_BYTES) &&
            value_scalar_text(mem, given, &written))
            *out = value_text(written);
        return STATUS_OK;
    }
    if (given.kind == VALUE_TEXT && given.len == 0) { /* An empty cell of a file. */
        *out = VALUE_NIL;
        return STATUS_OK;
    }
    if (column->kind == COLUMN_TIME || column->kind == COLUMN_DATE)
        return fit_time(column, mem, given, out, err);
    if (column->kind == COLUMN_BOOL) {
        *out = fit_bool(given);
    } else if (column->kind == COLUMN_ARRAY) {
        if (given.kind == VALUE_LIST)
            *out = value_text(sql_array_literal(mem, given));
    } else if (given.kind == VALUE_BOOL) {
        *out = value_number(given.truth ? TEXT("1") : TEXT("0"));
    } else {
        const char *problem = number_problem(column, value_as_text(given));
        if (problem)
            return misfit(column, mem, given, problem, err);
        if (column->kind == COLUMN_DECIMAL)
            *out = as_decimal(column, given);
    }
    return STATUS_OK;
}
