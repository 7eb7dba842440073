/* scalar.c: ids and times as Salesforce spells them. */
#include "connector/salesforce/scalar.h"

#include <ctype.h>
#include <time.h>

#include "os/clock.h"

enum {
    ID_SHORT_BYTES = 15,
    ID_BYTES = 18,
    ID_GROUP_BYTES = 5,
};

bool sf_id_widen(arena *mem, text id, text *out)
{
    if (id.len != ID_SHORT_BYTES && id.len != ID_BYTES)
        return false;
    char *wide = arena_zeroed(mem, ID_BYTES + 1);
    for (size_t i = 0; i < id.len; i++) {
        if (!isalnum((unsigned char)id.ptr[i]))
            return false;
        wide[i] = id.ptr[i];
    }
    /* Each character of the suffix records which of five others are capitals. */
    for (size_t group = 0; id.len == ID_SHORT_BYTES && group < 3; group++) {
        unsigned capitals = 0;
        for (unsigned i = 0; i < ID_GROUP_BYTES; i++)
            if (isupper((unsigned char)wide[group * ID_GROUP_BYTES + i]))
                capitals |= 1U << i;
        wide[ID_SHORT_BYTES + group] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"[capitals];
    }
    *out = (text){wide, ID_BYTES};
    return true;
}

/* Reads what may follow the seconds: a fraction, then an offset. */
static bool read_time_tail(const char *rest, int64_t *fraction_us, int32_t *offset_s)
{
    if (*rest == '.')
        for (int64_t unit_us = SECOND_US / 10; isdigit((unsigned char)*++rest); unit_us /= 10)
            *fraction_us += (*rest - '0') * unit_us;
    struct tm zone = {0};
    if (*rest)
        rest = strptime(rest, "%z", &zone);
    *offset_s = (int32_t)zone.tm_gmtoff;
    return rest && !*rest;
}

bool sf_time_read(value given, value *out)
{
    if (given.kind == VALUE_TIME) {
        *out = given;
        return true;
    }
    text spelled = text_trim(value_as_text(given));
    char string[TIME_TEXT_BYTES] = {0};
    if (spelled.len < sizeof "2026-3-1" - 1 || spelled.len >= sizeof string ||
        spelled.ptr[4] != '-')
        return false;
    memcpy(string, spelled.ptr, spelled.len);

    struct tm parts = {0};
    const char *rest = strptime(string, "%Y-%m-%d", &parts);
    bool date_only = rest && !*rest;
    int64_t fraction_us = 0;
    int32_t offset_s = 0;
    if (rest && !date_only)
        rest = *rest == 'T' || *rest == ' ' ? strptime(rest + 1, "%H:%M:%S", &parts) : NULL;
    if (!rest || !read_time_tail(rest, &fraction_us, &offset_s))
        return false;
    int day = parts.tm_mday;
    int64_t seconds = timegm(&parts);
    if (parts.tm_mday != day) /* 30 February */
        return false;
    *out = value_time((seconds - offset_s) * SECOND_US + fraction_us, offset_s);
    out->flags = date_only ? VALUE_DATE_ONLY : 0;
    return true;
}

/* Gives the microseconds past the second. */
static int64_t split_time(int64_t time_us, struct tm *parts)
{
    int64_t fraction_us = (time_us % SECOND_US + SECOND_US) % SECOND_US;
    time_t seconds = (time_us - fraction_us) / SECOND_US;
    gmtime_r(&seconds, parts);
    return fraction_us;
}

text sf_date_text(arena *mem, value time)
{
    struct tm t;
    split_time(time.time_us + time.offset_s * SECOND_US, &t);
    return text_of(string_format(mem, "%04d-%02d-%02d", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday));
}

text sf_datetime_text(arena *mem, value time)
{
    struct tm t;
    int64_t fraction_us = split_time(time.time_us, &t);
    return text_of(string_format(mem, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", t.tm_year + 1900,
                                 t.tm_mon + 1, t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec,
                                 (int)(fraction_us / MILLISECOND_US)));
}
