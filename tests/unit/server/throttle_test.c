/* throttle_test.c: the waits between guesses, on a clock of our own. */
#include "server/throttle.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "os/clock.h"

static int make_throttle(void **state)
{
    throttle *t = *state = heap_zeroed(sizeof *t);
    throttle_init(t);
    t->seed = 1; /* So that the same names share a slot in every run. */
    return 0;
}

static int free_throttle(void **state)
{
    free(*state);
    return 0;
}

static int64_t wait_s(throttle *t, const char *name, const char *address, int64_t now_s)
{
    return throttle_attempt(t, text_of(name), text_of(address), now_s * SECOND_US) / SECOND_US;
}

static void the_wait_doubles_to_a_ceiling_and_is_forgotten(void **state)
{
    static const int64_t WAITS_S[] = {15, 30, 60, 120, 240, 480, 960, 960};
    int64_t now_s = 0;
    for (int i = 0; i < 5; i++)
        assert_int_equal(wait_s(*state, "ada", "here", now_s), 0);
    for (size_t i = 0; i < COUNT_OF(WAITS_S); i++) {
        assert_int_equal(wait_s(*state, "ada", "here", now_s), WAITS_S[i]);
        now_s += WAITS_S[i];
        assert_int_equal(wait_s(*state, "ada", "here", now_s), 0);
    }
    assert_int_equal(wait_s(*state, "ada", "elsewhere", now_s), 0);
    for (int i = 0; i < 5; i++)
        assert_int_equal(wait_s(*state, "ada", "here", now_s + 3601), 0);
}

static void changing_the_name_or_the_address_gains_little(void **state)
{
    arena mem = {0};
    for (int i = 0; i <= 30; i++)
        assert_int_equal(wait_s(*state, string_format(&mem, "n%d", i), "here", 0), i < 30 ? 0 : 15);
    for (int i = 0; i < 100; i++)
        wait_s(*state, "ada", string_format(&mem, "a%d", i), 20);
    assert_int_equal(wait_s(*state, "ada", "yet another", 20), 15);
    arena_free(&mem);
}

static void signing_in_often_is_no_failure(void **state)
{
    for (int i = 0; i < 200; i++) {
        assert_int_equal(wait_s(*state, "ada", "here", 0), 0);
        throttle_forgive(*state, TEXT("ada"), TEXT("here"));
    }
}

#define WITH_THROTTLE(test) cmocka_unit_test_setup_teardown(test, make_throttle, free_throttle)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_THROTTLE(the_wait_doubles_to_a_ceiling_and_is_forgotten),
        WITH_THROTTLE(changing_the_name_or_the_address_gains_little),
        WITH_THROTTLE(signing_in_often_is_no_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
