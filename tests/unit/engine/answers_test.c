/* answers_test.c: equal reads in one batch are sent once, and each gets the outcome. */
#include "unit.h"

#include "engine/job.h"

static size_t sent_count;

static status echo_unless_bad(context *ctx, batch *work, error *err)
{
    sent_count += work->count;
    for (batch_item *item = work->items; item < work->items + work->count; item++) {
        if (text_is(value_as_text(item->inputs), "bad"))
            item_fail(ctx, item, TEXT("bad"), TEXT("it is bad"));
        else
            item_done(item, item->inputs);
    }
    return STATUS_OK;
}

static size_t count_sent(const action_spec *action)
{
    static const char *const KEYS[] = {"a", "bad", "A", "a", "bad", "a"};
    static job j;
    arena mem = {0};
    outlet from = {.target.action = action};
    batch_item items[COUNT_OF(KEYS)];
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        items[i] = (batch_item){.inputs = value_string(KEYS[i]), .path = {"012345", i}};
    batch work = {.target = &from.target, .items = items, .count = COUNT_OF(KEYS)};
    error err;
    sent_count = 0;
    assert_int_equal(answers_run(&j, &from, &(context){.mem = &mem}, &work, &err), STATUS_OK);

    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        bool is_bad = strcmp(KEYS[i], "bad") == 0;
        assert_int_equal(items[i].state, is_bad ? ITEM_FAILED : ITEM_DONE);
        assert_true(is_bad || value_identical(items[i].output, value_string(KEYS[i])));
        assert_int_equal(items[i].path.len, i);
    }
    arena_free(&mem);
    return sent_count;
}

static void equal_reads_are_sent_once(void **state)
{
    assert_int_equal(count_sent(&(action_spec){.run = echo_unless_bad}), 3);
}

static void a_script_runs_for_every_record(void **state)
{
    assert_int_equal(count_sent(&(action_spec){.run = echo_unless_bad, .runs_code = true}), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_reads_are_sent_once),
        cmocka_unit_test(a_script_runs_for_every_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
