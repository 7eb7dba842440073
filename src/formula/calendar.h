/* calendar.h: the Gregorian calendar and time zones. Nothing here reads the machine's own zone. */
#pragma once

#include "formula/node.h"
#include "os/clock.h"

#define DAY_US (86400 * SECOND_US)

/* A time as a clock and a calendar on the wall show it. */
typedef struct civil {
    int year, month, day; /* Months and days count from 1. */
    int hour, minute, second, microsecond;
} civil;

extern const char *const MONTH_NAMES[12];
extern const char *const WEEKDAY_NAMES[7]; /* From Sunday. */

civil civil_of(value time);
int64_t civil_days(civil c);     /* Since 1970. */
int64_t civil_local_us(civil c); /* Since 1970, as if the wall clock showed UTC. */
int civil_weekday(civil c);      /* Sunday is 0. */
int civil_day_of_year(civil c);
int days_in_month(int year, int month);

static inline bool time_is_date(value time)
{
    return time.flags & VALUE_DATE_ONLY;
}

value date_of(civil c);

/* A zone is "Europe/Paris", "UTC" or "+05:30". Both give false for any other name. */
bool zone_offset_at(text zone, int64_t time_us, int32_t *offset_s);

/* Of an hour that the clocks repeat, the first is meant; an hour they skip moves forward. */
bool zone_time_of(text zone, civil wall, value *time);

status zone_error(text zone, error *err);
value fail_for_zone(run *r, const node *at, text zone);

/* The time, unless it is outside the years 1 to 9999. */
value time_checked(run *r, const node *at, value time);

/* Days between two dates, else seconds. */
value time_difference(arena *mem, value a, value b);

/* `amount` is a duration such as {days: 3}, or a number: of days for a date, else of seconds. */
value time_shift(run *r, const node *at, value time, value amount, int direction);

/* time_format.c */

/* A format as strftime's codes, if it is written like "DD/MM/YYYY". */
text time_codes(arena *mem, text format);

typedef struct time_code {
    char flag, letter; /* Of "%-d". NUL if absent. */
    int width;
} time_code;

/* `format` starts with a percent sign. */
time_code time_take_code(text *format);

/* What a code such as %F is short for, or NULL. */
const char *time_code_expansion(char letter);

status time_write(writer *out, value time, text codes, error *err);

/* time_read.c */
typedef struct time_reading {
    text format; /* Empty: any that cannot be misread. */
    text zone;   /* For a text that names none. Empty: UTC. */
    text locale; /* For the order of day and month, and the names of months. May be empty. */
} time_reading;

/* A time, a date or a text of either, as an instant. `zone` is for those that name none. */
status time_instant(arena *mem, value given, text zone, int64_t *out_us, error *err);

/* A text with no time of day gives a date. */
status time_read(arena *mem, text written, time_reading how, value *out, error *err);
