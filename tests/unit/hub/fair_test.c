/* fair_test.c: who gets the next worker. */
#include "unit.h"

#include "hub/fair.h"

enum {
    PROJECTS = 7,
    WORKERS = 5
};

static void projects_come_first_and_then_their_high_queues(void **state)
{
    fair f = {.free_workers = WORKERS};
    claimant jobs[PROJECTS][PRIORITY_COUNT];
    ticket tickets[PROJECTS][PRIORITY_COUNT] = {0};
    for (int project = 0; project < PROJECTS; project++) {
        for (int rank = PRIORITY_LOW; rank >= 0; rank--) {
            jobs[project][rank] = fair_claimant(&f, string_format(&f.mem, "p%d", project), rank);
            tickets[project][rank].by = &jobs[project][rank];
            fair_wait(&f, &tickets[project][rank]);
        }
    }
    for (int project = 0; project < WORKERS; project++)
        assert_ptr_equal(fair_grant(&f), &tickets[project][PRIORITY_HIGH]);
    assert_null(fair_grant(&f));

    for (int project = WORKERS; project < PROJECTS; project++) {
        fair_release(&f, &jobs[project - WORKERS][PRIORITY_HIGH]);
        assert_ptr_equal(fair_grant(&f), &tickets[project][PRIORITY_HIGH]);
    }
    arena_free(&f.mem);
}

static void low_priority_is_slower_but_never_starved(void **state)
{
    fair f = {.free_workers = 1};
    claimant jobs[PRIORITY_COUNT];
    ticket tickets[PRIORITY_COUNT] = {0};
    for (int rank = 0; rank < PRIORITY_COUNT; rank++) {
        jobs[rank] = fair_claimant(&f, "one", rank);
        tickets[rank].by = &jobs[rank];
        fair_wait(&f, &tickets[rank]);
    }
    int turns[PRIORITY_COUNT] = {0};
    for (int turn = 0; turn < 1000; turn++) {
        ticket *granted = fair_grant(&f);
        turns[granted->by->priority]++;
        fair_release(&f, granted->by);
        fair_wait(&f, granted);
    }
    assert_int_equal(turns[PRIORITY_LOW], 100);
    assert_in_range(turns[PRIORITY_MEDIUM], 200, 250);
    assert_in_range(turns[PRIORITY_HIGH], 650, 700);
    arena_free(&f.mem);
}

static void a_small_job_goes_before_the_next_batch_of_a_long_one(void **state)
{
    fair f = {.free_workers = 2};
    claimant load = fair_claimant(&f, "one", PRIORITY_MEDIUM);
    claimant event = fair_claimant(&f, "one", PRIORITY_MEDIUM);
    ticket batches[4] = {{.by = &load}, {.by = &load}, {.by = &load}, {.by = &load}};
    for (size_t i = 0; i < COUNT_OF(batches); i++)
        fair_wait(&f, &batches[i]);
    assert_ptr_equal(fair_grant(&f), &batches[0]);
    assert_ptr_equal(fair_grant(&f), &batches[1]);

    ticket lone = {.by = &event};
    fair_wait(&f, &lone);
    fair_release(&f, &load);
    assert_ptr_equal(fair_grant(&f), &lone);
    arena_free(&f.mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(projects_come_first_and_then_their_high_queues),
        cmocka_unit_test(low_priority_is_slower_but_never_starved),
        cmocka_unit_test(a_small_job_goes_before_the_next_batch_of_a_long_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
