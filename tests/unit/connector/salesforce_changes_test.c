/* salesforce_changes_test.c: polls the Salesforce simulator as the hub does. Each page is read by
 * a new source, from a cursor that has been through the store's encoding, as after a restart. */
#include "unit.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "connector/salesforce/actions.h"
#include "connector/salesforce/salesforce.h"
#include "format/json.h"
#include "value/codec.h"
#include "value/map.h"

static arena mem;
static error err;
static connection org = {.name = "crm",
                         .environment = "test",
                         .connector = &SALESFORCE_CONNECTOR,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
static pid_t simulator;
static int lifeline; /* The simulator ends when this pipe closes. */
static value stream, cursor;

static void ignore_quota(services *self, context *asker, const char *name, int64_t used,
                         int64_t limit)
{
}

static status find_org(services *self, text prefix, text name, connection **out, error *problem)
{
    *out = &org;
    return STATUS_OK;
}

static services around = {
    .workspace = "/", .report_quota = ignore_quota, .find_connection = find_org};
static context ctx = {.mem = &mem, .connection = &org, .services = &around};

static int start_simulator(void **state)
{
    char *argv[] = {
        "node", "-e",
        "process.stdin.resume().on('end', () => process.exit());"
        "import('./sim/salesforce/index.js').then(s => s.start()).then(s => console.log(s.url))",
        NULL};
    int in[2] = {0};
    int out[2] = {0};
    assert_true(pipe2(in, O_CLOEXEC) == 0 && pipe2(out, O_CLOEXEC) == 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    assert_int_equal(posix_spawnp(&simulator, "node", &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(out[1]);
    lifeline = in[1];

    char *url = arena_zeroed(&mem, 100);
    assert_true(read(out[0], url, 99) > 0);
    org.settings = MAP_OF(&mem, {"url", value_text(text_trim(text_of(url)))},
                          {"client_id", value_string("sim-client")},
                          {"client_secret", value_string("sim-secret")});
    return 0;
}

static int stop_simulator(void **state)
{
    connection_close(&org);
    arena_free(&mem);
    close(lifeline);
    return waitpid(simulator, NULL, 0) == simulator ? 0 : -1;
}

static value parsed(const char *json)
{
    value result = VALUE_NIL;
    assert_ok(json_parse(&mem, text_of(json), &result, &err), &err);
    return result;
}

static void control(const char *path, value body)
{
    assert_ok(web_json(&ctx, NET_UNSAFE, "POST", path, body, &(value){0}, &err), &err);
}

static int reset_org(void **state)
{
    connection_close(&org);
    control("/_sim/reset", map_empty());
    connection_close(&org); /* Its session went with the reset. */
    cursor = VALUE_NIL;
    return 0;
}

/* Stores `count` Accounts with these fields, stamped at that time of one day. */
static void store(const char *time, const char *fields, size_t count)
{
    value row =
        parsed(string_format(&mem, "{\"SystemModstamp\": \"2026-03-01T%sZ\", %s}", time, fields));
    value *rows = arena_array(&mem, value, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = row;
    control("/_sim/records", MAP_OF(&mem, {"object", value_string("Account")},
                                    {"records", value_list(rows, count)}));
}

static void follow(const action_spec *action, const char *inputs)
{
    value all = map_with(&mem, parsed(inputs), TEXT("object"), value_string("Account"));
    assert_ok(action_run_once(&ctx, action, all, &stream, &err), &err);
}

static source_page next_page(void)
{
    context reader;
    source *pages = NULL;
    source_page page = {0};
    assert_ok(context_open_stream(&ctx, stream, cursor, &reader, &pages, &err), &err);
    assert_ok(pages->next(pages, &reader, &page, &err), &err);
    assert_ok(value_decode(&mem, value_encode(&mem, page.cursor), &cursor, &err), &err);
    pages->close(pages);
    return page;
}

/* One field of each record that a whole poll gives, each followed by a space. */
static text poll(const char *field)
{
    buf all = buf_make(1 << 22);
    for (source_page page = {0}; !page.last;) {
        page = next_page();
        for (size_t i = 0; i < page.count; i++)
            buf_format(&all, "%.*s ", TEXT_ARGS(map_text(page.items[i].value, field)));
    }
    return buf_take(&all, &mem);
}

static void a_late_commit_is_found_and_nothing_comes_twice(void **state)
{
    follow(&SF_CHANGES, "{\"since\": \"beginning\"}");
    store("10:00:08", "\"Name\": \"first\"", 1);
    assert_text(poll("Name"), "first ");
    store("10:00:05", "\"Name\": \"late\"", 1);
    assert_text(poll("Name"), "late ");
    assert_text(poll("Name"), "");
}

static void two_edits_in_one_second_both_come(void **state)
{
    follow(&SF_CHANGES, "{\"since\": \"beginning\", \"fields\": \"Name\"}");
    store("10:00:00", "\"Id\": \"001Ab00000XyZ12\", \"Name\": \"one\"", 1);
    store("10:00:00", "\"Id\": \"001Ab00000xyz12\", \"Name\": \"one\"", 1);
    assert_text(poll("Id"), "001Ab00000XyZ12IAF 001Ab00000xyz12IAA ");
    store("10:00:00", "\"Id\": \"001Ab00000XyZ12\", \"Name\": \"two\"", 1);
    assert_text(poll("Name"), "two ");
}

static void rows_that_share_a_stamp_come_once_each(void **state)
{
    follow(&SF_CHANGES, "{\"since\": \"beginning\", \"fields\": \"Id\"}");
    store("10:00:00", "\"Name\": \"tied\"", 5000);
    dict seen = {0};
    size_t count = 0;
    for (text ids = poll("Id"); ids.len; count++)
        *dict_slot(&seen, &mem, text_cut(&ids, ' ')) = &seen;
    assert_int_equal(count, 5000);
    assert_int_equal(seen.count, 5000);
    assert_text(poll("Id"), "");
}

static void now_is_the_newest_stamp_and_not_our_clock(void **state)
{
    store("10:00:00", "\"Name\": \"old\"", 1);
    follow(&SF_CHANGES, "{}");
    assert_text(poll("Name"), "");
    store("10:00:00", "\"Name\": \"same second\"", 1);
    assert_text(poll("Name"), "same second ");
}

static void since_and_where_narrow_the_poll(void **state)
{
    follow(&SF_CHANGES, "{\"since\": \"2026-03-01T10:00:00Z\", \"where\": \"Name != :n OR Phone = "
                        "'1'\", \"params\": {\"n\": \"O'Neil\"}}");
    store("09:59:59", "\"Name\": \"before\"", 1);
    store("10:00:00", "\"Name\": \"from\"", 1);
    store("10:00:01", "\"Name\": \"O'Neil\"", 1);
    assert_text(poll("Name"), "from ");
    assert_text(poll("Name"), "");
}

static void deletions_come_once_with_their_external_ids(void **state)
{
    follow(&SF_DELETIONS, "{}");
    store("10:00:00", "\"Id\": \"001Ab00000XyZ12\", \"Ext__c\": \"A-1\"", 1);
    assert_text(poll("Ext__c"), "");
    store("10:00:01", "\"Id\": \"001Ab00000XyZ12\", \"IsDeleted\": true", 1);
    assert_text(poll("Ext__c"), "A-1 ");
    assert_text(poll("Ext__c"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_late_commit_is_found_and_nothing_comes_twice, reset_org),
        cmocka_unit_test_setup(two_edits_in_one_second_both_come, reset_org),
        cmocka_unit_test_setup(rows_that_share_a_stamp_come_once_each, reset_org),
        cmocka_unit_test_setup(now_is_the_newest_stamp_and_not_our_clock, reset_org),
        cmocka_unit_test_setup(since_and_where_narrow_the_poll, reset_org),
        cmocka_unit_test_setup(deletions_come_once_with_their_external_ids, reset_org),
    };
    return cmocka_run_group_tests(tests, start_simulator, stop_simulator);
}
