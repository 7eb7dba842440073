/* db_test.c: the parts of the db connector that no single run shows, on SQLite. */
#include "unit.h"

#include <stdlib.h>

#include "connector/db/db.h"
#include "connector/db/query.h"
#include "db/real.h"
#include "db/timestamp.h"
#include "format/json.h"
#include "os/file.h"

#define OK(call) assert_ok((call), &err)

static arena mem;
static error err;
static services workspace_side;
static connection link_to_file;
static context ctx;

static value json(const char *source)
{
    value parsed = VALUE_NIL;
    OK(json_parse(&mem, text_of(source), &parsed, &err));
    return parsed;
}

static const action_spec *action(const char *name)
{
    return connector_action(&SQLITE_CONNECTOR, text_of(name));
}

static void run_sql(const char *statements)
{
    value ignored;
    for (text rest = text_of(statements); rest.len;)
        OK(action_run_once(&ctx, action("query"),
                           MAP_OF(&mem, {"sql", value_text(text_cut(&rest, ';'))}), &ignored,
                           &err));
}

static int set_up(void **state)
{
    char name[] = "/tmp/galley-db-XXXXXX";
    workspace_side.workspace = text_string(&mem, text_of(mkdtemp(name)));
    link_to_file = (connection){
        .name = "db", .connector = &SQLITE_CONNECTOR, .settings = json("{\"path\":\"t.db\"}")};
    pthread_mutex_init(&link_to_file.lock, NULL);
    ctx = (context){.mem = &mem, .connection = &link_to_file, .services = &workspace_side};
    return 0;
}

static int tear_down(void **state)
{
    connection_close(&link_to_file);
    folder_remove(workspace_side.workspace);
    arena_free(&mem);
    return 0;
}

static target open_table(const char *verb, const char *table)
{
    target t;
    OK(target_open(&ctx, action(verb), MAP_OF(&mem, {"table", value_string(table)}), &t, &err));
    return t;
}

typedef struct touch_log {
    footprint base;
    const char *said;
} touch_log;

static void log_touch(footprint *self, touch touched)
{
    touch_log *log = (touch_log *)self;
    const char *key = value_has_unknown(touched.key) ? "?" : json_excerpt(&mem, touched.key, 40);
    log->said = string_format(&mem, "%s%s %.*s", log->said, touched.writes ? "; write" : "; read",
                              TEXT_ARGS(touched.resource));
    if (touched.field.len)
        log->said = string_format(&mem, "%s %.*s=%s", log->said, TEXT_ARGS(touched.field), key);
}

static const char *touches(const char *verb, const char *table, value record)
{
    target t = open_table(verb, table);
    touch_log log = {.base = {.add = log_touch, .mem = &mem}, .said = ""};
    t.action->footprint(&t, MAP_OF(&mem, {"record", record}), &log.base);
    t.action->close(&t);
    return log.said + strlen("; ");
}

static void footprints_follow_the_schema(void **state)
{
    run_sql("CREATE TABLE Firms (Id INT PRIMARY KEY);"
            "CREATE TABLE people (id INT PRIMARY KEY, mail UNIQUE,"
            " firm REFERENCES firms ON DELETE CASCADE);"
            "CREATE TABLE pets (id INTEGER PRIMARY KEY, owner REFERENCES people (id))");
    assert_string_equal(touches("lookup", "FIRMS", json("{\"ID\":1}")), "read firms id=1");
    assert_string_equal(touches("upsert", "people", json("{\"id\":1,\"firm\":2}")),
                        "write people id=1; read firms id=2; "
                        "write people (unique columns) any=\"any\"");
    assert_string_equal(touches("upsert", "pets", json("{\"id\":1,\"owner\":null}")),
                        "write pets id=1");
    assert_string_equal(touches("upsert", "pets", value_unknown(1)),
                        "write pets id=?; read people id=?");
    assert_string_equal(touches("delete", "firms", json("{\"id\":1}")),
                        "write firms id=1; write people; read pets");
    assert_string_not_equal(touches("insert", "pets", json("{\"a\":1,\"b\":2}")),
                            touches("insert", "pets", json("{\"a\":2,\"b\":1}")));
}

static void confirm_settles_only_what_is_sure(void **state)
{
    run_sql("CREATE TABLE t (id INTEGER PRIMARY KEY, n);"
            "INSERT INTO t VALUES (1, 'a'), (2, 'other')");
    value records = json("[{\"id\":1,\"n\":\"a\"}, {\"id\":1,\"n\":\"a\"}, {\"id\":2,\"n\":\"b\"},"
                         " {\"id\":3,\"n\":\"c\"}, {\"n\":\"a\"}]");
    const item_state expected[] = {ITEM_DONE, ITEM_NOT_SENT, ITEM_UNKNOWN, ITEM_NOT_SENT,
                                   ITEM_UNKNOWN};
    batch_item items[COUNT_OF(expected)];
    for (size_t i = 0; i < COUNT_OF(items); i++)
        items[i] = (batch_item){.inputs = MAP_OF(&mem, {"record", records.items[i]})};
    target t = open_table("insert", "t");
    OK(t.action->confirm(&ctx, &(batch){.target = &t, .items = items, .count = COUNT_OF(items)},
                         &err));
    for (size_t i = 0; i < COUNT_OF(items); i++)
        assert_int_equal(items[i].state, expected[i]);
    t.action->close(&t);
}

static const char *poll_ids(value *cursor)
{
    source *rows = NULL;
    source_page page = {0};
    OK(action("rows")->open_stream(&ctx, json("{\"table\":\"t\",\"by\":\"second\"}"), *cursor,
                                   &rows, &err));
    OK(rows->next(rows, &ctx, &page, &err));
    assert_true(page.last);
    const char *ids = "";
    for (size_t i = 0; i < page.count; i++)
        ids = string_format(&mem, "%s%s", ids, map_text(page.items[i].value, "id").ptr);
    *cursor = page.cursor;
    rows->close(rows);
    return ids;
}

static void a_poll_finds_what_changed_within_the_same_second(void **state)
{
    run_sql("CREATE TABLE t (id INT PRIMARY KEY, second INT, note)");
    value cursor = VALUE_NIL;
    assert_string_equal(poll_ids(&cursor), "");
    run_sql("INSERT INTO t VALUES (5, 2, ''), (6, 1, ''), (7, 2, '')");
    assert_string_equal(poll_ids(&cursor), "657");
    assert_string_equal(poll_ids(&cursor), "");
    run_sql("INSERT INTO t VALUES (1, 2, ''), (2, 3, ''); UPDATE t SET note = 'x' WHERE id = 7");
    assert_string_equal(poll_ids(&cursor), "172");
    assert_string_equal(poll_ids(&cursor), "");
}

static void scripts_are_read_past_quotes_and_comments(void **state)
{
    const db_dialect numbered = {.numbered_params = true};
    db_script script = script_read(
        &numbered, &mem, TEXT("/* ? */ select 'delete ?', $$ :a $$, ?::int -- update ?\n, ?"));
    assert_text(script.sql, "/* ? */ select 'delete ?', $$ :a $$, $1::int -- update ?\n, $2");
    assert_true(script.only_reads);
    script = script_read(&numbered, &mem, TEXT("with x as (delete from t where j ? :k) table x"));
    assert_text(script.sql, "with x as (delete from t where j ? $1) table x");
    assert_false(script.only_reads);
}

static void only_exact_reals_and_real_dates_pass(void **state)
{
    double real = 0;
    assert_true(real_from_digits(TEXT("0.30000000000000004"), &real));
    assert_text(value_as_text(real_to_value(&mem, real)), "0.30000000000000004");
    assert_false(real_from_digits(TEXT("9007199254740993"), &real));
    assert_false(real_from_digits(TEXT("1e400"), &real));
    value time = VALUE_NIL;
    assert_true(timestamp_parse(TEXT("1970-01-01 05:30:00.5+05:30"), &time));
    assert_int_equal(time.time_us, 500000);
    assert_false(timestamp_parse(TEXT("2023-02-29"), &time));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(footprints_follow_the_schema),
        TEST(confirm_settles_only_what_is_sure),
        TEST(a_poll_finds_what_changed_within_the_same_second),
        TEST(scripts_are_read_past_quotes_and_comments),
        TEST(only_exact_reals_and_real_dates_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
