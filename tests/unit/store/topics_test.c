/* topics_test.c: topics and stored runs, in a store in memory. */
#include "unit.h"

#include "store/inbox.h"
#include "store/topics.h"
#include "store/txn.h"

static void publish(store *db, const char *topic, const char *message)
{
    error err;
    parcel one = {.payload = value_string(message), .once = text_of(message)};
    assert_ok(store_topic_publish(db, "test", topic, &one, 1, &err), &err);
}

static void old_messages_expire_and_the_numbers_go_on(void **state)
{
    error err;
    store *db = NULL;
    assert_ok(store_open(NULL, &db, &err), &err);
    publish(db, "orders", "old");
    txn t = txn_write(db, &err);
    txn_run(&t, SQL_PLAIN("UPDATE messages SET published_us = 0"));
    assert_ok(txn_end(&t), &err);
    publish(db, "orders", "new");
    publish(db, "orders", "new");
    publish(db, "refunds", "other");

    arena mem = {0};
    topic_page page;
    assert_ok(store_topic_read(db, &mem, "test", "orders", 0, &page, &err), &err);
    assert_int_equal(page.count, 1);
    assert_int_equal(page.last, 2);
    assert_text(value_as_text(page.messages[0]), "new");
    assert_ok(store_topic_read(db, &mem, "prod", "orders", 0, &page, &err), &err);
    assert_int_equal(page.count, 0);
    arena_free(&mem);
    store_close(db);
}

static void a_backlog_counts_one_recipe(void **state)
{
    error err;
    store *db = NULL;
    assert_ok(store_open(NULL, &db, &err), &err);
    new_event events[3] = {0};
    inbox_arrival arrivals[] = {{.recipe = "a", .events = events, .count = 2},
                                {.recipe = "b", .events = events + 2, .count = 1}};
    assert_ok(store_inbox_append(db, "test", arrivals, 2, &err), &err);
    for (size_t limit = 1; limit <= 4; limit++) {
        bool is_full = false;
        assert_ok(store_inbox_is_full(db, "test", "a", limit, &is_full, &err), &err);
        assert_int_equal(is_full, limit <= 2);
    }
    store_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_messages_expire_and_the_numbers_go_on),
        cmocka_unit_test(a_backlog_counts_one_recipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
