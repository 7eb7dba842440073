/* timetable_test.c: schedules and active hours, at times that the tests choose. In 2026 New York's
 * clocks go from 02:00 to 03:00 on 8 March, and from 02:00 back to 01:00 on 1 November. */
#include "unit.h"

#include "formula/calendar.h"
#include "recipe/timetable.h"
#include "value/map.h"

#define NEW_YORK "America/New_York"

static arena mem;

static int64_t at(const char *written)
{
    error err;
    int64_t time_us = 0;
    assert_ok(time_instant(&mem, value_string(written), TEXT("UTC"), &time_us, &err), &err);
    return time_us;
}

static timetable table_of(value inputs)
{
    error err;
    timetable table;
    const char *blamed = NULL;
    assert_ok(timetable_read(&mem, inputs, &table, &blamed, &err), &err);
    return table;
}

static timetable by_cron(const char *written, const char *zone)
{
    return table_of(
        MAP_OF(&mem, {"cron", value_string(written)}, {"time_zone", value_string(zone)}));
}

/* `times` is a time and then the ticks that follow it, between spaces. */
static void assert_ticks(timetable table, const char *times)
{
    text rest = text_of(times);
    int64_t time_us = at(text_string(&mem, text_cut(&rest, ' ')));
    while (rest.len > 0) {
        const char *expected = text_string(&mem, text_cut(&rest, ' '));
        time_us = timetable_next(&table, time_us);
        char room[TIME_TEXT_BYTES];
        text got = time_format(value_time(time_us, 0), room);
        if (time_us != at(expected))
            fail_msg("got %.*s, expected %s", TEXT_ARGS(got), expected);
    }
}

static void fields_mean_what_they_do_in_cron(void **state)
{
    assert_ticks(by_cron("*/20 * * * * *", "UTC"),
                 "2026-01-01T00:00:20Z 2026-01-01T00:00:40Z 2026-01-01T00:01:00Z");
    assert_ticks(by_cron("30 6 * * Fri-mon", "Europe/Paris"),
                 "2026-01-04T06:00Z 2026-01-05T05:30Z 2026-01-09T05:30Z 2026-01-10T05:30Z");
    assert_ticks(by_cron("0 0 13 * 5", "UTC"), "2026-01-08 2026-01-09 2026-01-13 2026-01-16");
    assert_ticks(by_cron("0 0 * * 7", "UTC"), "2026-01-01 2026-01-04 2026-01-11");
    assert_ticks(by_cron("0 0 L jan-mar ?", "UTC"), "2028-01-01 2028-01-31 2028-02-29 2028-03-31");
    assert_ticks(by_cron("0 0 29 2 *", "UTC"), "2096-03-01 2104-02-29");
    assert_ticks(by_cron("@monthly", "+05:30"), "2026-01-15 2026-01-31T18:30Z");
}

static void a_skipped_time_ticks_once_as_the_clocks_change(void **state)
{
    assert_ticks(by_cron("30 2 * * *", NEW_YORK),
                 "2026-03-07T00:00Z 2026-03-07T02:30-05:00 2026-03-08T03:00-04:00 "
                 "2026-03-09T02:30-04:00");
    assert_ticks(by_cron("30 2 * * *", NEW_YORK),
                 "2026-03-08T01:59:59-05:00 2026-03-08T03:00-04:00");
    assert_ticks(by_cron("0,30 2,3 * * *", NEW_YORK),
                 "2026-03-08T00:00Z 2026-03-08T03:00-04:00 2026-03-08T03:30-04:00 "
                 "2026-03-09T02:00-04:00");
    assert_ticks(by_cron("0 0 * * *", "America/Santiago"),
                 "2023-09-02T12:00Z 2023-09-03T01:00-03:00 2023-09-04T00:00-03:00");
}

static void a_repeated_time_ticks_only_the_first_time(void **state)
{
    assert_ticks(by_cron("30 1 * * *", NEW_YORK),
                 "2026-10-31T12:00Z 2026-11-01T01:30-04:00 2026-11-02T01:30-05:00");
    /* As after a restart in the repeated hour. */
    assert_ticks(by_cron("30 1 * * *", NEW_YORK), "2026-11-01T01:10-05:00 2026-11-02T01:30-05:00");
    assert_ticks(by_cron("45 1 * * *", "Australia/Lord_Howe"),
                 "2026-04-04T00:00Z 2026-04-05T01:45+11:00 2026-04-06T01:45+10:30");
}

static void a_schedule_for_every_hour_follows_real_time(void **state)
{
    assert_ticks(by_cron("15 * * * *", NEW_YORK),
                 "2026-03-08T01:00-05:00 2026-03-08T01:15-05:00 2026-03-08T03:15-04:00");
    assert_ticks(by_cron("15 * * * *", NEW_YORK),
                 "2026-11-01T01:00-04:00 2026-11-01T01:15-04:00 2026-11-01T01:15-05:00 "
                 "2026-11-01T02:15-05:00");
}

static void each_time_of_day_ticks_once_a_day_all_year(void **state)
{
    const char *zones[] = {NEW_YORK, "Europe/London", "Australia/Lord_Howe", "America/Havana"};
    for (size_t i = 0; i < COUNT_OF(zones) * 8; i++) {
        timetable table =
            by_cron(string_format(&mem, "%zu %zu * * *", i % 2 * 30, i % 8 / 2), zones[i / 8]);
        int64_t first_us = timetable_next(&table, at("2026-01-01"));
        int64_t time_us = first_us;
        for (int day = 0; day < 365; day++)
            time_us = timetable_next(&table, time_us);
        assert_int_equal(time_us - first_us, 365 * DAY_US);
    }
}

static void intervals_of_whole_days_keep_their_time_of_day(void **state)
{
    value zone = value_string(NEW_YORK);
    value start = value_string("2026-03-06 09:00");
    assert_ticks(table_of(MAP_OF(&mem, {"every", value_string("2d")}, {"start", start},
                                 {"time_zone", zone})),
                 "2026-01-01 2026-03-06T09:00-05:00 2026-03-08T09:00-04:00 2026-03-10T09:00-04:00");
    assert_ticks(table_of(MAP_OF(&mem, {"every", value_string("1d")}, {"time_zone", zone})),
                 "2026-10-31T12:00Z 2026-11-01T00:00-04:00 2026-11-02T00:00-05:00");
    assert_ticks(table_of(MAP_OF(&mem, {"every", value_string("90m")}, {"time_zone", zone})),
                 "2026-03-08T00:00-05:00 2026-03-08T01:30-05:00 2026-03-08T04:00-04:00");
}

static void missed_ticks_follow_the_policy(void **state)
{
    timetable table = by_cron("0 * * * *", "UTC");
    int64_t stopped_us = at("2026-01-01T00:30Z");
    int64_t started_us = at("2026-01-01T03:59:59Z");
    int64_t now_us = at("2026-01-01T04:00Z");
    const struct {
        missed_policy policy;
        size_t count;
        const char *first;
    } cases[] = {{MISSED_SKIP, 1, "2026-01-01T04:00Z"},
                 {MISSED_ONCE, 2, "2026-01-01T03:00Z"},
                 {MISSED_ALL, 4, "2026-01-01T01:00Z"}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        table.missed = cases[i].policy;
        const int64_t *ticks = timetable_due(&table, &mem, stopped_us, started_us, now_us, &count);
        assert_int_equal(count, cases[i].count);
        assert_int_equal(ticks[0], at(cases[i].first));
        assert_int_equal(ticks[count - 1], now_us);
    }
    /* The clock has been set back. */
    timetable_due(&table, &mem, now_us, stopped_us, now_us, &count);
    assert_int_equal(count, 0);

    table = by_cron("* * * * * *", NEW_YORK);
    table.missed = MISSED_ALL;
    const int64_t *ticks = timetable_due(&table, &mem, at("2020-01-01"), now_us, now_us, &count);
    assert_int_equal(count, MISSED_TICKS_MAX);
    assert_int_equal(ticks[count - 1], now_us);
}

static void bad_cron_says_what_is_wrong(void **state)
{
    const char *cases[][2] = {{"* * * *", "five fields"},    {"0 0 0 * * * 2026", "five fields"},
                              {"60 * * * *", "no minute"},   {"0 0 * * funday", "no weekday"},
                              {"*/0 * * * *", "step"},       {"*/90 * * * *", "`every:`"},
                              {"0 0 30 2 *", "never comes"}, {"0 1- * * *", "no hour"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        error err;
        assert_int_equal(cron_parse(text_of(cases[i][0]), &(cron){0}, &err), STATUS_INVALID);
        assert_says(&err, cases[i][1]);
    }
}

static void a_night_belongs_to_the_day_it_begins_on(void **state)
{
    error err;
    active_hours hours = {.zone = TEXT(NEW_YORK)};
    assert_ok(cron_parse_field(CRON_WEEKDAY, TEXT("mon-fri"), &hours.weekdays, &err), &err);
    assert_ok(active_hours_add(&mem, &hours, TEXT("22:30-06:00"), &err), &err);
    assert_false(active_hours_include(&hours, at("2026-03-06T22:29-05:00")));
    assert_true(active_hours_include(&hours, at("2026-03-06T22:30-05:00")));
    assert_true(active_hours_include(&hours, at("2026-03-07T05:59-05:00")));
    assert_false(active_hours_include(&hours, at("2026-03-07T06:00-05:00")));
    assert_false(active_hours_include(&hours, at("2026-03-09T05:00-04:00")));
    assert_true(active_hours_include(&hours, at("2026-03-09T22:30-04:00")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_mean_what_they_do_in_cron),
        cmocka_unit_test(a_skipped_time_ticks_once_as_the_clocks_change),
        cmocka_unit_test(a_repeated_time_ticks_only_the_first_time),
        cmocka_unit_test(a_schedule_for_every_hour_follows_real_time),
        cmocka_unit_test(each_time_of_day_ticks_once_a_day_all_year),
        cmocka_unit_test(intervals_of_whole_days_keep_their_time_of_day),
        cmocka_unit_test(missed_ticks_follow_the_policy),
        cmocka_unit_test(bad_cron_says_what_is_wrong),
        cmocka_unit_test(a_night_belongs_to_the_day_it_begins_on),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&mem);
    return failed;
}
