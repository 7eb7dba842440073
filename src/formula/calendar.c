/* calendar.c: dates by arithmetic, and the rules of time zones from ICU. */
#include "formula/calendar.h"

#include <pthread.h>
#include <stdlib.h>
#include <unicode/ucal.h>
#include <unicode/ustring.h>

#include "value/decimal.h"

enum {
    DAYS_IN_400_YEARS = 146097,
    DAYS_BEFORE_1970 = 719162,
    YEAR_MAX = 9999,
    ZONE_NAME_BYTES = 64,
};

const char *const MONTH_NAMES[] = {"January",   "February", "March",    "April",
                                   "May",       "June",     "July",     "August",
                                   "September", "October",  "November", "December"};
const char *const WEEKDAY_NAMES[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                     "Thursday", "Friday", "Saturday"};

static int64_t divide_down(int64_t number, int64_t by)
{
    return number / by - (number % by < 0);
}

int days_in_month(int year, int month)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

int civil_day_of_year(civil c)
{
    int day = c.day;
    for (int month = 1; month < c.month; month++)
        day += days_in_month(c.year, month);
    return day;
}

static int64_t first_day_of(int64_t year)
{
    int64_t before = year - 1;
    return before * 365 + divide_down(before, 4) - divide_down(before, 100) +
           divide_down(before, 400) - DAYS_BEFORE_1970;
}

int64_t civil_days(civil c)
{
    return first_day_of(c.year) + civil_day_of_year(c) - 1;
}

int64_t civil_local_us(civil c)
{
    return civil_days(c) * DAY_US + ((c.hour * 60 + c.minute) * 60 + c.second) * SECOND_US +
           c.microsecond;
}

int civil_weekday(civil c)
{
    return (int)((civil_days(c) % 7 + 11) % 7); /* 1970 began on a Thursday. */
}

civil civil_of(value time)
{
    int64_t local_us = time.time_us + time.offset_s * SECOND_US;
    int64_t days = divide_down(local_us, DAY_US);
    int64_t within_us = local_us - days * DAY_US;
    int seconds = (int)(within_us / SECOND_US);
    civil c = {
        .year = (int)divide_down((days + DAYS_BEFORE_1970) * 400, DAYS_IN_400_YEARS) + 2,
        .month = 1,
        .hour = seconds / 3600,
        .minute = seconds / 60 % 60,
        .second = seconds % 60,
        .microsecond = (int)(within_us % SECOND_US),
    };
    while (first_day_of(c.year) > days)
        c.year--;
    c.day = (int)(days - first_day_of(c.year)) + 1;
    while (c.day > days_in_month(c.year, c.month))
        c.day -= days_in_month(c.year, c.month++);
    return c;
}

value date_of(civil c)
{
    return (value){.kind = VALUE_TIME, .flags = VALUE_DATE_ONLY, .time_us = civil_days(c) * DAY_US};
}

/* Opening a calendar takes microseconds, so each thread keeps its last. */
typedef struct open_zone {
    char name[ZONE_NAME_BYTES];
    UCalendar *calendar;
} open_zone;

static pthread_key_t zone_key;

static void close_zone(void *held)
{
    ucal_close(((open_zone *)held)->calendar);
    free(held);
}

static void make_key(void)
{
    pthread_key_create(&zone_key, close_zone);
}

static UCalendar *calendar_for(text zone)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    open_zone *last = pthread_getspecific(zone_key);
    if (!last) {
        last = heap_zeroed(sizeof *last);
        pthread_setspecific(zone_key, last);
    }
    if (last->calendar && text_is(zone, last->name))
        return last->calendar;
    /* ICU also knows abbreviations, and takes BST for Bangladesh. */
    if (zone.len >= ZONE_NAME_BYTES || !memchr(zone.ptr, '/', zone.len))
        return NULL;
    UChar name[ZONE_NAME_BYTES];
    UChar canonical[ZONE_NAME_BYTES];
    int32_t count = 0;
    UBool is_known = false;
    UErrorCode outcome = U_ZERO_ERROR;
    u_strFromUTF8(name, ZONE_NAME_BYTES, &count, zone.ptr, (int32_t)zone.len, &outcome);
    ucal_getCanonicalTimeZoneID(name, count, canonical, ZONE_NAME_BYTES, &is_known, &outcome);
    UCalendar *opened = is_known ? ucal_open(name, count, "root", UCAL_GREGORIAN, &outcome) : NULL;
    if (opened) {
        ucal_close(last->calendar);
        *last = (open_zone){.calendar = opened};
        memcpy(last->name, zone.ptr, zone.len);
    }
    return opened;
}

static bool read_fixed_zone(text zone, int32_t *offset_s)
{
    if (text_equal_nocase(zone, TEXT("UTC")) || text_is(zone, "GMT") || text_is(zone, "Z")) {
        *offset_s = 0;
        return true;
    }
    bool has_colon = zone.len == 6 && zone.ptr[3] == ':';
    if ((zone.len != 3 && zone.len != 5 && !has_colon) ||
        (zone.ptr[0] != '+' && zone.ptr[0] != '-'))
        return false;
    int64_t hours = 0;
    int64_t minutes = 0;
    if (!text_to_int(text_slice(zone, 1, 3), &hours) ||
        (zone.len > 3 && !text_to_int(text_slice(zone, zone.len - 2, zone.len), &minutes)))
        return false;
    *offset_s = (int32_t)(hours * 3600 + minutes * 60) * (zone.ptr[0] == '-' ? -1 : 1);
    return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

bool zone_offset_at(text zone, int64_t time_us, int32_t *offset_s)
{
    if (read_fixed_zone(zone, offset_s))
        return true;
    UCalendar *calendar = calendar_for(zone);
    if (!calendar)
        return false;
    UErrorCode outcome = U_ZERO_ERROR;
    ucal_setMillis(calendar, (UDate)divide_down(time_us, MILLISECOND_US), &outcome);
    int32_t offset_ms = ucal_get(calendar, UCAL_ZONE_OFFSET, &outcome) +
                        ucal_get(calendar, UCAL_DST_OFFSET, &outcome);
    *offset_s = offset_ms / 60000 * 60; /* ISO 8601 has no room for the seconds of old zones. */
    return U_SUCCESS(outcome);
}

bool zone_time_of(text zone, civil wall, value *time)
{
    int64_t local_us = civil_local_us(wall);
    int32_t before_s = 0;
    int32_t found_s = 0;
    int32_t checked_s = 0;
    if (!zone_offset_at(zone, local_us - DAY_US, &before_s))
        return false;
    int64_t time_us = local_us - before_s * SECOND_US;
    zone_offset_at(zone, time_us, &found_s);
    zone_offset_at(zone, local_us - found_s * SECOND_US, &checked_s);
    *time = value_time(checked_s == found_s ? local_us - found_s * SECOND_US : time_us, found_s);
    return true;
}

status zone_error(text zone, error *err)
{
    return error_set(
        err, STATUS_INVALID,
        "\"%.*s\" is not a time zone; write one like \"Europe/Paris\", \"UTC\" or \"+05:30\"",
        TEXT_ARGS(text_clip(zone, ZONE_NAME_BYTES)));
}

status time_instant(arena *mem, value given, text zone, int64_t *out_us, error *err)
{
    if (given.kind == VALUE_TEXT)
        TRY(time_read(mem, value_as_text(given), (time_reading){.zone = zone}, &given, err));
    if (given.kind != VALUE_TIME)
        return error_set(err, STATUS_INVALID, "%s is not a time; write one like 2026-03-01 09:00",
                         value_kind_name(given));
    if (time_is_date(given) && !zone_time_of(zone, civil_of(given), &given))
        return zone_error(zone, err);
    *out_us = given.time_us;
    return STATUS_OK;
}

value fail_for_zone(run *r, const node *at, text zone)
{
    zone_error(zone, r->err);
    return run_fail(r, at, "%s", r->err->message);
}

static value fail_for_range(run *r, const node *at)
{
    return run_fail(r, at, "this time is outside the years 1 to %d", YEAR_MAX);
}

value time_checked(run *r, const node *at, value time)
{
    int64_t offset_us = time.offset_s * SECOND_US;
    bool fits = time.time_us >= first_day_of(1) * DAY_US - offset_us &&
                time.time_us < first_day_of(YEAR_MAX + 1) * DAY_US - offset_us;
    return fits ? time : fail_for_range(r, at);
}

value time_difference(arena *mem, value a, value b)
{
    if (time_is_date(a) && time_is_date(b))
        return value_int(mem, (a.time_us - b.time_us) / DAY_US);
    return value_number(decimal_of_scaled(mem, a.time_us - b.time_us, 6));
}

/* The last day stands in for one that the new month lacks. */
static value add_months(run *r, const node *at, value time, int64_t months)
{
    civil c = civil_of(time);
    int64_t total = (int64_t)c.year * 12 + c.month - 1 + months;
    if (total < 12 || total / 12 > YEAR_MAX)
        return fail_for_range(r, at);
    c.year = (int)(total / 12);
    c.month = (int)(total % 12) + 1;
    if (c.day > days_in_month(c.year, c.month))
        c.day = days_in_month(c.year, c.month);
    time.time_us = civil_local_us(c) - time.offset_s * SECOND_US;
    return time;
}

static value add_units(run *r, const node *at, value time, text unit, value count, int direction)
{
    static const struct {
        const char *name, *size; /* In months for the first two, then in microseconds. */
    } UNITS[] = {{"years", "12"},   {"months", "1"},    {"weeks", "6048e8"}, {"days", "864e8"},
                 {"hours", "36e8"}, {"minutes", "6e7"}, {"seconds", "1e6"}};
    size_t i = 0;
    while (i < COUNT_OF(UNITS) && !text_is(unit, UNITS[i].name))
        i++;
    if (i == COUNT_OF(UNITS) || count.kind != VALUE_NUMBER)
        return run_fail(r, at,
                        "a duration has numbers of years, months, weeks, days, hours, minutes "
                        "and seconds; make one as 3.days()");
    bool is_months = i < 2;
    text size = {0};
    int64_t whole = 0;
    if (!decimal_multiply(r->mem, value_as_text(count), text_of(UNITS[i].size), &size) ||
        (!is_months && !decimal_round(r->mem, size, 0, ROUND_NEAREST, &size)) ||
        !decimal_to_int(size, &whole))
        return run_fail(r, at, "a time cannot be moved by %.*s %s", TEXT_ARGS(value_as_text(count)),
                        UNITS[i].name);
    if (is_months)
        return add_months(r, at, time, direction * whole);
    time.time_us += direction * whole;
    if (whole % DAY_US != 0 || i > 3)
        time.flags = 0;
    return time_checked(r, at, time);
}

value time_shift(run *r, const node *at, value time, value amount, int direction)
{
    if (amount.kind == VALUE_NUMBER)
        return add_units(r, at, time, time_is_date(time) ? TEXT("days") : TEXT("seconds"), amount,
                         direction);
    for (size_t i = 0; i < amount.len && !value_failed(time); i++)
        time = add_units(r, at, time, map_key(amount, i), map_item(amount, i), direction);
    return time;
}
