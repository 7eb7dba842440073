/* methods_time.c: dates, times and durations. */
#include "formula/calendar.h"
#include "formula/method.h"

enum {
    YEARS,
    MONTHS,
    DAYS,
    HOURS,
    MINUTES,
    SECONDS,
    WEEKS,
    QUARTERS,
    TO_END = 8 /* Added to one of the above. */
};

static value at_wall_time(call *c, civil wall, text zone)
{
    value time = VALUE_NIL;
    return zone_time_of(zone, wall, &time) ? time : fail_for_zone(c->run, c->node, zone);
}

static value in_zone(call *c, value time, text zone)
{
    if (time_is_date(time))
        return at_wall_time(c, civil_of(time), zone);
    if (!zone_offset_at(zone, time.time_us, &time.offset_s))
        return fail_for_zone(c->run, c->node, zone);
    return time_checked(c->run, c->node, time);
}

static value read_epoch(call *c)
{
    value time = time_shift(c->run, c->node, value_time(0, 0), c->self, 1);
    if (value_failed(time))
        return call_fail(c,
                         "%s is too large for seconds since 1970; if it is milliseconds, divide "
                         "it by 1000 first",
                         run_describe(c->run, c->self));
    return time;
}

static value read_time(call *c, text zone, text locale)
{
    if (c->self.kind == VALUE_TIME)
        return c->self;
    if (c->self.kind == VALUE_NUMBER && !call_has(c, 0))
        return read_epoch(c);
    time_reading how = {.format = call_text(c, 0, ""), .zone = zone, .locale = locale};
    value time = VALUE_NIL;
    if (time_read(c->mem, value_as_text(c->self), how, &time, c->run->err) != STATUS_OK)
        return call_fail(c, "%s", c->run->err->message);
    return time;
}

static value to_time(call *c)
{
    text zone = call_text(c, 1, "UTC");
    LET(time, read_time(c, zone, call_text(c, 2, "")));
    return call_has(c, 1) || time_is_date(time) ? in_zone(c, time, zone) : time;
}

static value to_date(call *c)
{
    LET(time, read_time(c, TEXT(""), call_text(c, 1, "")));
    return date_of(civil_of(time));
}

static value is_date(call *c)
{
    time_reading how = {.format = call_text(c, 0, "")};
    value time = c->self;
    return value_bool(time.kind == VALUE_TIME ||
                      time_read(c->mem, value_as_text(time), how, &time, c->run->err) == STATUS_OK);
}

static value in_time_zone(call *c)
{
    return in_zone(c, c->self, call_variant(c) ? call_text(c, 0, "") : TEXT("UTC"));
}

static value format_time(call *c)
{
    writer out = {.mem = c->mem};
    if (time_write(&out, c->self, time_codes(c->mem, call_text(c, 0, "")), c->run->err) !=
        STATUS_OK)
        return call_fail(c, "%s", c->run->err->message);
    return call_finish(c, &out);
}

static value iso8601(call *c)
{
    value time = c->self;
    time.time_us -= civil_of(time).microsecond;
    return run_to_text(c->run, c->node, time);
}

static value part_or_duration(call *c)
{
    static const char *const UNITS[] = {"years",   "months",  "days", "hours",
                                        "minutes", "seconds", "weeks"};
    if (c->self.kind == VALUE_NUMBER)
        return MAP_OF(c->mem, {UNITS[call_variant(c)], c->self});
    civil t = civil_of(c->self);
    const int parts[] = {t.year, t.month, t.day, t.hour, t.minute, t.second, 0, (t.month + 2) / 3};
    return value_int(c->mem, parts[call_variant(c)]);
}

static value wday(call *c)
{
    return value_int(c->mem, civil_weekday(civil_of(c->self)));
}

static value yday(call *c)
{
    return value_int(c->mem, civil_day_of_year(civil_of(c->self)));
}

static value from_now(call *c)
{
    return time_shift(c->run, c->node, call_now(c), c->self, call_variant(c));
}

/* The first or the last day of the period that holds `day`. */
static civil edge_day(civil day, int period, bool is_end)
{
    if (period == WEEKS) {
        value date = date_of(day);
        date.time_us += ((is_end ? 6 : 0) - (civil_weekday(day) + 6) % 7) * DAY_US;
        return civil_of(date);
    }
    if (period == DAYS)
        return day;
    int months = 1 + 2 * (period == QUARTERS) + 11 * (period == YEARS);
    day.month = (day.month - 1) / months * months + (is_end ? months : 1);
    day.day = is_end ? days_in_month(day.year, day.month) : 1;
    return day;
}

static value edge(call *c)
{
    int period = call_variant(c) % TO_END;
    bool is_end = call_variant(c) >= TO_END;
    bool stays_date = time_is_date(c->self) && period != DAYS;
    LET(time, call_has(c, 0) && !stays_date ? in_zone(c, c->self, call_text(c, 0, "")) : c->self);
    civil wall = edge_day(civil_of(date_of(civil_of(time))), period, is_end);
    if (stays_date)
        return time_checked(c->run, c->node, date_of(wall));
    if (is_end)
        wall = (civil){wall.year, wall.month, wall.day, 23, 59, 59, SECOND_US - 1};
    if (call_has(c, 0))
        return at_wall_time(c, wall, call_text(c, 0, ""));
    time = value_time(civil_local_us(wall) - time.offset_s * SECOND_US, time.offset_s);
    return time_checked(c->run, c->node, time);
}

static value beginning_of_hour(call *c)
{
    civil t = civil_of(c->self);
    int64_t past_us = (t.minute * 60 + t.second) * SECOND_US + t.microsecond;
    return value_time(c->self.time_us - past_us, c->self.offset_s);
}

/* clang-format off */
#define PART(singular, unit, said, gives) \
    {.name = (singular), .alias = singular "s", .run = part_or_duration, .variant = (unit), \
     .receivers = IS_TIME | IS_NUMBER, .help = said " Of a number, a duration of so many " singular "s.", \
     .example = "\"2024-03-09T14:30:15Z\".to_time()." singular "()", .result = (gives)}

#define EDGE(called, period, said, gives) \
    {.name = (called), .run = edge, .variant = (period), .receivers = IS_TIME, \
     .parameters = {MAY_TAKE("zone", IS_TEXT)}, .help = (said), \
     .example = "date(2024, 2, 14)." called "()", .result = "\"" gives "\""}

static const method METHODS[] = {
    {.name = "to_time", .run = to_time, .receivers = IS_TEXT | IS_NUMBER | IS_TIME,
     .parameters = {MAY_TAKE("format", IS_TEXT), MAY_TAKE("zone", IS_TEXT), MAY_TAKE("locale", IS_TEXT)},
     .help = "Reads a time; a number is seconds since 1970. A text with no offset is taken to be in "
             "the zone, by default UTC. Day and month that could be swapped need a format or a locale.",
     .example = "\"9 Mar 2024 2:30 PM\".to_time(zone: \"Europe/Paris\")", .result = "\"2024-03-09T14:30:00+01:00\""},
    {.name = "to_date", .run = to_date, .receivers = IS_TEXT | IS_NUMBER | IS_TIME,
     .parameters = {MAY_TAKE("format", IS_TEXT), MAY_TAKE("locale", IS_TEXT)},
     .help = "Reads a date, or takes the date of a time at its own offset.",
     .example = "\"03/04/2024\".to_date(\"DD/MM/YYYY\")", .result = "\"2024-04-03\""},
    {.name = "is_date", .run = is_date, .receivers = IS_VALUE, .parameters = {MAY_TAKE("format", IS_TEXT)},
     .help = "Whether it is a date or a time, or a text that `to_date()` can read.",
     .example = "\"2023-02-29\".is_date()", .result = "false"},
    {.name = "strftime", .run = format_time, .receivers = IS_TIME, .parameters = {NEEDS("format", IS_TEXT)},
     .help = "As text in that format.",
     .example = "date(2024, 3, 9).strftime(\"%a %-d %B %Y\")", .result = "\"Sat 9 March 2024\""},
    {.name = "iso8601", .run = iso8601, .receivers = IS_TIME,
     .help = "As ISO 8601 text, to the whole second.",
     .example = "1709994615.25.to_time().iso8601()", .result = "\"2024-03-09T14:30:15Z\""},
    {.name = "in_time_zone", .run = in_time_zone, .variant = true, .receivers = IS_TIME,
     .parameters = {NEEDS("zone", IS_TEXT)},
     .help = "The same instant as the clocks of that zone show it. A date gives its midnight there.",
     .example = "\"2024-07-01T12:00:00Z\".to_time().in_time_zone(\"America/New_York\")",
     .result = "\"2024-07-01T08:00:00-04:00\""},
    {.name = "utc", .run = in_time_zone, .variant = false, .receivers = IS_TIME,
     .help = "The same instant in UTC.",
     .example = "\"2024-03-09 01:00 +05:30\".to_time().utc()", .result = "\"2024-03-08T19:30:00Z\""},
    PART("year", YEARS, "The year.", "2024"),
    PART("month", MONTHS, "The month, from 1.", "3"),
    PART("day", DAYS, "The day of the month.", "9"),
    PART("hour", HOURS, "The hour, from 0 to 23.", "14"),
    PART("minute", MINUTES, "The minute.", "30"),
    PART("second", SECONDS, "The second.", "15"),
    {.name = "weeks", .alias = "week", .run = part_or_duration, .variant = WEEKS, .receivers = IS_NUMBER,
     .help = "A duration of so many weeks. Durations are added to and taken from dates and times.",
     .example = "date(2024, 1, 31) + 1.months() + 2.weeks()", .result = "\"2024-03-14\""},
    {.name = "ago", .run = from_now, .variant = -1, .receivers = IS_MAP, .need = NEEDS_HOST,
     .help = "That duration before now.",
     .example = "3.days().ago() < now()", .result = "true"},
    {.name = "from_now", .run = from_now, .variant = 1, .receivers = IS_MAP, .need = NEEDS_HOST,
     .help = "That duration after now.",
     .example = "1.hours().from_now() > now()", .result = "true"},
    {.name = "quarter", .run = part_or_duration, .variant = QUARTERS, .receivers = IS_TIME,
     .help = "The quarter of the year, from 1.",
     .example = "date(2024, 4, 1).quarter()", .result = "2"},
    {.name = "wday", .run = wday, .receivers = IS_TIME,
     .help = "The day of the week. Sunday is 0.",
     .example = "date(2024, 3, 9).wday()", .result = "6"},
    {.name = "yday", .run = yday, .receivers = IS_TIME,
     .help = "The day of the year, from 1.",
     .example = "date(2024, 3, 9).yday()", .result = "69"},
    {.name = "beginning_of_hour", .run = beginning_of_hour, .receivers = IS_TIME,
     .help = "Without its minutes and seconds.",
     .example = "\"2024-03-09 14:30\".to_time().beginning_of_hour()", .result = "\"2024-03-09T14:00:00Z\""},
    EDGE("beginning_of_day", DAYS, "The day's first instant. Here and below, a time keeps its own offset "
         "unless a zone is given.", "2024-02-14T00:00:00Z"),
    EDGE("end_of_day", DAYS + TO_END, "The day's last instant.", "2024-02-14T23:59:59.999999Z"),
    EDGE("beginning_of_week", WEEKS, "The Monday. Here and below, a date gives a date.", "2024-02-12"),
    EDGE("end_of_week", WEEKS + TO_END, "The Sunday.", "2024-02-18"),
    EDGE("beginning_of_month", MONTHS, "The start of the month.", "2024-02-01"),
    EDGE("end_of_month", MONTHS + TO_END, "The end of the month.", "2024-02-29"),
    EDGE("beginning_of_quarter", QUARTERS, "The start of the quarter.", "2024-01-01"),
    EDGE("end_of_quarter", QUARTERS + TO_END, "The end of the quarter.", "2024-03-31"),
    EDGE("beginning_of_year", YEARS, "The start of the year.", "2024-01-01"),
    EDGE("end_of_year", YEARS + TO_END, "The end of the year.", "2024-12-31"),
};
/* clang-format on */

const method_family TIME_METHODS = {"Dates and times", METHODS, COUNT_OF(METHODS)};
