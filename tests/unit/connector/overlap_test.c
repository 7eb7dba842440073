/* overlap_test.c: repeated polls of a lagging search give each change exactly once. */
#include "unit.h"

#include "connector/overlap.h"
#include "value/map.h"

enum {
    CHANGE_COUNT = 60,
    SHARING_A_TIME = 7, /* More than a page. */
    PAGE = 5,
};

static int64_t first_ms;
static bool indexed[CHANGE_COUNT];
static int given[CHANGE_COUNT];

static status fetch(context *ctx, value inputs, overlap_query query, value *records, error *err)
{
    value *found = NULL;
    size_t count = 0;
    int64_t after = value_as_int(value_text(query.after_id), -1);
    for (int64_t id = 0; id < CHANGE_COUNT && count < PAGE; id++) {
        int64_t time_ms = first_ms + id / SHARING_A_TIME;
        bool fits = query.tie ? time_ms == query.from_ms && id > after : time_ms >= query.from_ms;
        if (indexed[id] && fits)
            arena_push(ctx->mem, found, count,
                       MAP_OF(ctx->mem, {"id", value_int(ctx->mem, id)},
                              {"at", value_int(ctx->mem, time_ms)}));
    }
    *records = value_list(found, count);
    return STATUS_OK;
}

/* Opens the source anew for each page, as a restart would. */
static value poll_once(context *ctx, value cursor)
{
    static const overlap_search SEARCH = {
        .page_size = PAGE, .id_field = "id", .time_field = "at", .fetch = fetch};
    value inputs = MAP_OF(ctx->mem, {"overlap", value_string("5m")});
    for (bool more = true; more;) {
        error err;
        source *changes = NULL;
        source_page page = {0};
        assert_ok(overlap_open(&SEARCH, inputs, cursor, &changes, &err), &err);
        assert_ok(changes->next(changes, ctx, &page, &err), &err);
        changes->close(changes);
        for (size_t i = 0; i < page.count; i++)
            given[map_int(page.items[i].value, "id", 0)]++;
        cursor = page.cursor;
        more = !page.last;
    }
    return cursor;
}

static void late_changes_come_once_and_others_never_again(void **state)
{
    arena mem = {0};
    context ctx = {.mem = &mem};
    first_ms = clock_now_us() / MILLISECOND_US;
    value cursor = VALUE_NIL;
    for (int round = 4; round >= 0; round--) {
        for (int id = 0; id < CHANGE_COUNT; id++)
            indexed[id] = id % 4 >= round;
        cursor = poll_once(&ctx, cursor);
        for (int id = 0; id < CHANGE_COUNT; id++)
            assert_int_equal(given[id], indexed[id]);
    }
    arena_free(&mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_changes_come_once_and_others_never_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
