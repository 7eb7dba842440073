/* period.c: see period.h. Nothing here reads a clock. */
#include "hub/period.h"

#include "db/timestamp.h"
#include "formula/calendar.h"

#define HOUR_US (3600 * SECOND_US)

enum {
    YEAR_FIRST = 1970,
    YEAR_LAST = 9998,
    DAYS_BACK_MAX = 20000
};

static span days_from(civil first, int64_t count)
{
    return (span){civil_days(first) * DAY_US, (civil_days(first) + count) * DAY_US};
}

span period_around(budget_period period, int64_t time_us)
{
    if (period == PERIOD_MONTH) {
        civil first = civil_of(value_time(time_us, 0));
        first.day = 1;
        return days_from(first, days_in_month(first.year, first.month));
    }
    int64_t length_us = period == PERIOD_DAY ? DAY_US : HOUR_US;
    int64_t start_us = time_us - time_us % length_us;
    return (span){start_us, start_us + length_us};
}

value period_date(int64_t time_us)
{
    return date_of(civil_of(value_time(time_us - time_us % DAY_US, 0)));
}

static bool take_part(text *rest, int low, int high, int *out)
{
    int64_t number = 0;
    if (!text_to_int(text_cut(rest, '-'), &number) || number < low || number > high)
        return false;
    *out = (int)number;
    return true;
}

static bool parse_calendar(text rest, span *out)
{
    civil first = {.month = 1, .day = 1};
    if (!take_part(&rest, YEAR_FIRST, YEAR_LAST, &first.year))
        return false;
    int64_t count =
        civil_days((civil){.year = first.year + 1, .month = 1, .day = 1}) - civil_days(first);
    if (rest.len) {
        if (!take_part(&rest, 1, 12, &first.month))
            return false;
        count = days_in_month(first.year, first.month);
    }
    if (rest.len) {
        if (!take_part(&rest, 1, (int)count, &first.day))
            return false;
        count = 1;
    }
    *out = days_from(first, count);
    return rest.len == 0;
}

status period_parse(const char *written, int64_t now_us, span *out, error *err)
{
    text word = text_of(written);
    span today = period_around(PERIOD_DAY, now_us);
    span month = period_around(PERIOD_MONTH, now_us);
    const struct {
        const char *name;
        span days;
    } named[] = {
        {"today", today},           {"yesterday", period_around(PERIOD_DAY, today.start_us - 1)},
        {"this-month", month},      {"last-month", period_around(PERIOD_MONTH, month.start_us - 1)},
        {"all", {0, today.end_us}},
    };
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        *out = named[i].days;
        if (text_is(word, named[i].name))
            return STATUS_OK;
    }
    int64_t days = 0;
    if (text_ends_with(word, TEXT("d")) && text_to_int(text_slice(word, 0, word.len - 1), &days) &&
        days >= 1 && days <= DAYS_BACK_MAX) {
        *out = (span){today.end_us - days * DAY_US, today.end_us};
        return STATUS_OK;
    }
    if (parse_calendar(word, out))
        return STATUS_OK;
    return error_set(err, STATUS_INVALID,
                     "\"%s\" is not a period; write 2026, 2026-12, 2026-12-25, today, yesterday, "
                     "this-month, last-month, 30d or all",
                     written);
}

status period_parse_moment(const char *written, int64_t now_us, bool at_end, int64_t *out_us,
                           error *err)
{
    span days;
    value time = VALUE_NIL;
    int64_t ago_us = 0;
    if (!number_is_valid(text_of(written)) && duration_parse(value_string(written), &ago_us))
        *out_us = now_us - ago_us;
    else if (period_parse(written, now_us, &days, err) == STATUS_OK)
        *out_us = at_end ? days.end_us : days.start_us;
    else if (timestamp_parse(text_of(written), &time))
        *out_us = time.time_us;
    else
        return error_set(err, STATUS_INVALID,
                         "\"%s\" is not a time; write 2h for two hours ago, today, 2026-12-25 or "
                         "2026-12-25T14:30:00Z",
                         written);
    return STATUS_OK;
}
