/* queue_test.c: which events make the next job, under each order and at a given time. */
#include "unit.h"

#include "hub/queue.h"
#include "hub/version.h"

typedef struct fixture {
    arena mem;
    queue queue;
    line accounts, contacts;
    group group;
    int64_t wake_us;
} fixture;

/* Each event is a recipe's letter and a key's digit, "a1 c1", and arrives at 1 s. */
static void fill(fixture *f, group_order order, const char *events)
{
    *f = (fixture){.group = {.name = "g", .order = order},
                   .accounts = {.group = "g", .batch_max = 100, .may_start = true},
                   .contacts = {.group = "g", .batch_max = 100, .may_start = true}};
    text rest = text_of(events);
    for (int64_t sequence = 1; rest.len > 0; sequence++) {
        text event = text_cut(&rest, ' ');
        queue_add(&f->queue, (queued){.sequence = sequence,
                                      .received_us = SECOND_US,
                                      .key = (uint64_t)event.ptr[1] << 8,
                                      .line = event.ptr[0] == 'a' ? &f->accounts : &f->contacts});
    }
}

static void assert_takes(fixture *f, int64_t now_us, const char *sequences)
{
    f->wake_us = INT64_MAX;
    package taken = queue_take(&f->queue, &f->mem, &f->group, now_us, &f->wake_us);
    const char *listed = "";
    for (size_t i = 0; i < taken.count; i++)
        listed = string_format(&f->mem, "%s%d", listed, (int)taken.sequences[i]);
    assert_string_equal(listed, sequences);
}

static void finish(fixture *f, const char *sequences)
{
    for (; *sequences; sequences++)
        queue_close(queue_find(&f->queue, *sequences - '0'));
    queue_compact(&f->queue);
}

static void release(fixture *f)
{
    queue_free(&f->queue);
    arena_free(&f->mem);
}

static void any_order_takes_all_of_a_recipe(void **state)
{
    fixture f;
    fill(&f, ORDER_ANY, "a1 c1 a1 c2 a2");
    assert_takes(&f, SECOND_US, "135");
    assert_takes(&f, SECOND_US, "24");
    assert_int_equal(f.accounts.pending_count + f.contacts.pending_count, 0);
    release(&f);
}

static void strict_order_takes_neighbours_and_waits_for_them(void **state)
{
    fixture f;
    fill(&f, ORDER_STRICT, "a1 a2 c1 a3");
    assert_takes(&f, SECOND_US, "12");
    finish(&f, "1");
    assert_takes(&f, SECOND_US, "");
    finish(&f, "2");
    assert_takes(&f, SECOND_US, "3");
    release(&f);
}

static void key_order_holds_only_the_key_that_failed(void **state)
{
    fixture f;
    fill(&f, ORDER_KEY, "a1 c1 a2 c2 a1 c3");
    assert_takes(&f, SECOND_US, "13");
    assert_takes(&f, SECOND_US, "6");
    finish(&f, "36");
    assert_takes(&f, SECOND_US, "4");
    assert_takes(&f, SECOND_US, "");
    finish(&f, "1");
    assert_takes(&f, SECOND_US, "2");
    release(&f);
}

static void a_stopped_recipe_keeps_its_place(void **state)
{
    fixture f;
    fill(&f, ORDER_KEY, "a1 c1 c2");
    f.accounts.may_start = false;
    assert_takes(&f, SECOND_US, "3");
    release(&f);
}

static void events_wait_for_company_unless_the_job_is_full(void **state)
{
    fixture f;
    fill(&f, ORDER_ANY, "a1 a2 a3");
    f.accounts.batch_max = 2;
    f.accounts.wait_max_us = 5 * SECOND_US;
    assert_takes(&f, SECOND_US, "12");
    assert_takes(&f, 6 * SECOND_US - 1, "");
    assert_int_equal(f.wake_us, 6 * SECOND_US);
    assert_takes(&f, 6 * SECOND_US, "3");
    release(&f);
}

static void older_versions_of_a_key_are_stale(void **state)
{
    arena mem = {0};
    const event_row events[] = {
        {.key_hash = 1, .version = value_string("9")},
        {.key_hash = 1, .version = value_int(&mem, 10)},
        {.key_hash = 1, .version = value_string("12")},
        {.key_hash = 1, .version = value_int(&mem, 11)},
        {.key_hash = 2, .version = value_int(&mem, 1)},
        {.key_hash = 1},
    };
    value ten = value_int(&mem, 10);
    const value applied[] = {ten, ten, ten, ten, VALUE_NIL, ten};
    const bool expected[] = {true, false, false, true, false, false};
    assert_memory_equal(versions_find_stale(&mem, events, applied, COUNT_OF(events)), expected,
                        sizeof expected);
    arena_free(&mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_takes_all_of_a_recipe),
        cmocka_unit_test(strict_order_takes_neighbours_and_waits_for_them),
        cmocka_unit_test(key_order_holds_only_the_key_that_failed),
        cmocka_unit_test(a_stopped_recipe_keeps_its_place),
        cmocka_unit_test(events_wait_for_company_unless_the_job_is_full),
        cmocka_unit_test(older_versions_of_a_key_are_stale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
