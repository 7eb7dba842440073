/* budget_test.c: what a budget decides at a given time. */
#include "unit.h"

#include "hub/budget.h"

#define MINUTE_US (60 * SECOND_US)
#define HOUR_US (60 * MINUTE_US)
#define DAY_US (24 * HOUR_US)
#define FEBRUARY_US (19754 * DAY_US) /* 2024-02-01, in a leap year. */
#define MARCH_US (FEBRUARY_US + 29 * DAY_US)

static budget thousand_per(budget_period period)
{
    return (budget){
        .name = "b",
        .period = period,
        .limit = 1000,
        .warn_at = 800,
        .pause_at = {[PRIORITY_LOW] = 900, [PRIORITY_MEDIUM] = 950, [PRIORITY_HIGH] = 1000}};
}

static void assert_described(const budget *b, int64_t used, int64_t now_us, const char *expected)
{
    arena mem = {0};
    budget_standing now = budget_judge(b, used, now_us);
    assert_string_equal(budget_describe(&mem, b, &now), expected);
    arena_free(&mem);
}

static void the_forecast_follows_the_average_pace(void **state)
{
    budget b = thousand_per(PERIOD_MONTH);
    int64_t now_us = FEBRUARY_US + 10 * DAY_US;
    assert_int_equal(budget_judge(&b, 500, now_us).runs_out_us, FEBRUARY_US + 20 * DAY_US);
    assert_int_equal(budget_judge(&b, 1000, now_us).runs_out_us, now_us);
    assert_int_equal(budget_judge(&b, 0, now_us).runs_out_us, 0);
    /* At 34.5 a day it runs out within the 29 days, and at 34.4 it lasts. */
    assert_in_range(budget_judge(&b, 345, now_us).runs_out_us, MARCH_US - HOUR_US, MARCH_US - 1);
    assert_int_equal(budget_judge(&b, 344, now_us).runs_out_us, 0);
    assert_described(&b, 800, now_us,
                     "the budget \"b\" has used 800 of 1000; at this pace it runs out at "
                     "2024-02-13 12:00 UTC");
}

static void a_busy_first_moment_is_spread_over_a_fiftieth_of_the_period(void **state)
{
    budget b = thousand_per(PERIOD_HOUR);
    int64_t now_us = FEBRUARY_US + SECOND_US;
    assert_int_equal(budget_judge(&b, 10, now_us).runs_out_us, 0);
    assert_int_equal(budget_judge(&b, 500, now_us).runs_out_us, now_us + 72 * SECOND_US);
}

static void an_hourly_budget_pauses_by_priority_until_the_next_hour(void **state)
{
    static const struct {
        int64_t used;
        const char *state;
        bool low, medium, high;
    } CASES[] = {
        {799, "ok", false, false, false},      {800, "warning", false, false, false},
        {899, "warning", false, false, false}, {900, "pausing", true, false, false},
        {949, "pausing", true, false, false},  {950, "pausing", true, true, false},
        {999, "pausing", true, true, false},   {1000, "spent", true, true, true},
        {1200, "spent", true, true, true},
    };
    budget b = thousand_per(PERIOD_HOUR);
    int64_t now_us = FEBRUARY_US + 14 * HOUR_US + 20 * MINUTE_US;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        budget_standing now = budget_judge(&b, CASES[i].used, now_us);
        assert_string_equal(budget_state_name(&b, &now), CASES[i].state);
        assert_int_equal(now.pauses[PRIORITY_LOW], CASES[i].low);
        assert_int_equal(now.pauses[PRIORITY_MEDIUM], CASES[i].medium);
        assert_int_equal(now.pauses[PRIORITY_HIGH], CASES[i].high);
    }
    assert_described(&b, 950, now_us,
                     "the budget \"b\" has used 950 of 1000; work of low and medium priority waits "
                     "until 2024-02-01 15:00 UTC, or until the budget is raised");
}

static void a_period_rolls_over_at_its_exact_end(void **state)
{
    static const struct {
        budget_period period;
        int64_t edge_us, before_us, after_us; /* The lengths of the periods around the edge. */
    } CASES[] = {
        {PERIOD_HOUR, MARCH_US, HOUR_US, HOUR_US},
        {PERIOD_DAY, MARCH_US, DAY_US, DAY_US},
        {PERIOD_MONTH, MARCH_US, 29 * DAY_US, 31 * DAY_US},
        {PERIOD_MONTH, FEBRUARY_US - 31 * DAY_US, 31 * DAY_US, 31 * DAY_US}, /* New Year. */
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        budget b = thousand_per(CASES[i].period);
        int64_t edge_us = CASES[i].edge_us;
        span last = budget_judge(&b, 1000, edge_us - 1).period;
        span next = budget_judge(&b, 0, edge_us).period;
        assert_int_equal(last.start_us, edge_us - CASES[i].before_us);
        assert_int_equal(last.end_us, edge_us);
        assert_int_equal(next.start_us, edge_us);
        assert_int_equal(next.end_us, edge_us + CASES[i].after_us);
    }
    budget b = thousand_per(PERIOD_MONTH);
    assert_described(
        &b, 0, MARCH_US,
        "the budget \"b\" has used 0 of 1000; it starts again at 2024-04-01 00:00 UTC");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_forecast_follows_the_average_pace),
        cmocka_unit_test(a_busy_first_moment_is_spread_over_a_fiftieth_of_the_period),
        cmocka_unit_test(an_hourly_budget_pauses_by_priority_until_the_next_hour),
        cmocka_unit_test(a_period_rolls_over_at_its_exact_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
