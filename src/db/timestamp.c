/* timestamp.c: ISO 8601 and nothing else, since a database would guess at 01/02/03. */
#include "db/timestamp.h"

#include <time.h>

#include "os/clock.h"

static bool skip(text *rest, const char *any_of)
{
    if (rest->len == 0 || rest->ptr[0] == '\0' || !strchr(any_of, rest->ptr[0]))
        return false;
    *rest = text_slice(*rest, 1, rest->len);
    return true;
}

static bool read_digits(text *rest, int count, int *out)
{
    int number = 0;
    for (text left = *rest; count > 0; count--) {
        const char *digit = left.ptr;
        if (!skip(&left, "0123456789"))
            return false;
        number = number * 10 + (*digit - '0');
        if (count == 1)
            *rest = left;
    }
    *out = number;
    return true;
}

static bool read_clock(text *rest, struct tm *parts, int64_t *fraction_us)
{
    if (!read_digits(rest, 2, &parts->tm_hour) || !skip(rest, ":") ||
        !read_digits(rest, 2, &parts->tm_min) ||
        (skip(rest, ":") && !read_digits(rest, 2, &parts->tm_sec)))
        return false;
    int digit = 0;
    if (skip(rest, "."))
        for (int64_t unit_us = SECOND_US / 10; read_digits(rest, 1, &digit); unit_us /= 10)
            *fraction_us += digit * unit_us;
    return parts->tm_min < 60 && parts->tm_sec < 60;
}

static bool read_zone(text *rest, int *offset_s)
{
    skip(rest, " ");
    if (rest->len == 0 || skip(rest, "Zz"))
        return true;
    int sign = rest->ptr[0] == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!skip(rest, "+-") || !read_digits(rest, 2, &hours))
        return false;
    skip(rest, ":");
    read_digits(rest, 2, &minutes);
    *offset_s = sign * (hours * 3600 + minutes * 60);
    return true;
}

bool timestamp_parse(text written, value *out)
{
    struct tm parts = {0};
    int64_t fraction_us = 0;
    int offset_s = 0;
    if (!read_digits(&written, 4, &parts.tm_year) || !skip(&written, "-") ||
        !read_digits(&written, 2, &parts.tm_mon) || !skip(&written, "-") ||
        !read_digits(&written, 2, &parts.tm_mday))
        return false;
    bool has_clock = skip(&written, "Tt ");
    if (has_clock &&
        !(read_clock(&written, &parts, &fraction_us) && read_zone(&written, &offset_s)))
        return false;
    parts.tm_year -= 1900;
    parts.tm_mon -= 1;
    struct tm given = parts;
    int64_t seconds = timegm(&parts); /* It carries 30 February into March, which shows. */
    if (written.len || parts.tm_mon != given.tm_mon || parts.tm_mday != given.tm_mday)
        return false;
    *out = value_time((seconds - offset_s) * SECOND_US + fraction_us, offset_s);
    out->flags = has_clock ? 0 : VALUE_DATE_ONLY;
    return true;
}
