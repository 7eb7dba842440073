/* backoff_test.c: the waits between attempts. */
#include "unit.h"

#include "net/rate.h"

static void waits_double_and_are_spread(void **state)
{
    for (int attempts = 1; attempts <= 4; attempts++) {
        int64_t least_us = SECOND_US << (attempts - 1);
        int64_t first_us = net_backoff_us(SECOND_US, attempts);
        bool differs = false;
        for (int i = 0; i < 100; i++) {
            int64_t wait_us = net_backoff_us(SECOND_US, attempts);
            assert_in_range(wait_us, least_us, least_us + least_us / 4);
            differs = differs || wait_us != first_us;
        }
        assert_true(differs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(waits_double_and_are_spread)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
