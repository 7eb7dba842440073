/* test_file.c: reads and checks a test file. Its values are plain data, with no formulas. */
#include "trial/test_file.h"

#include "base/limits.h"
#include "formula/calendar.h"
#include "os/file.h"
#include "recipe/keys.h"
#include "value/decimal.h"
#include "value/map.h"

#define TEST_FILE_BYTES_MAX (16 * MIB)
#define NOW_DEFAULT_US (INT64_C(1735689600) * SECOND_US) /* 2025-01-01T00:00:00Z */

static const char *const FILE_KEYS[] = {"recipe", "tests", NULL};
static const char *const CASE_KEYS[] = {"name",    "inputs", "events", "now",
                                        "replies", "expect", NULL};
static const char *const REPLY_KEYS[] = {"step", "when", "output", "error", "once", NULL};
static const char *const EXPECT_KEYS[] = {"status", "records", "tasks",  "tasks_as_written",
                                          "calls",  "errors",  "writes", NULL};

static value value_under(arena *mem, const yaml_node *map, const char *key)
{
    const yaml_node *node = yaml_get(map, key);
    return node ? yaml_value(mem, node) : VALUE_NIL;
}

static status expect_list(const yaml_node *map, const char *key, error *err)
{
    const yaml_node *node = yaml_get(map, key);
    if (node && node->kind != YAML_LIST)
        return yaml_error(err, node->place, "`%s` must be a list", key);
    return STATUS_OK;
}

static status load_reply(arena *mem, const yaml_node *node, canned_reply *out, error *err)
{
    TRY(keys_check(mem, node, "a reply", REPLY_KEYS, err));
    *out = (canned_reply){.step = yaml_get(node, "step"),
                          .when = value_under(mem, node, "when"),
                          .output = value_under(mem, node, "output"),
                          .error = value_under(mem, node, "error"),
                          .once = value_is_true(value_under(mem, node, "once"))};
    if (!out->step)
        return yaml_error(err, node->place,
                          "a reply needs `step:`, the id, action or line of the step that gets it");
    if (out->error.kind != VALUE_NULL && out->error.kind != VALUE_MAP)
        out->error = MAP_OF(mem, {"code", value_string("invalid")}, {"message", out->error});
    return STATUS_OK;
}

static status load_now(arena *mem, const yaml_node *node, int64_t *out_us, error *err)
{
    value time = value_time(NOW_DEFAULT_US, 0);
    if (node && time_read(mem, node->scalar, (time_reading){0}, &time, err) != STATUS_OK)
        return yaml_error(err, node->place, "`now` must be a time such as 2025-01-31T09:30:00Z");
    *out_us = time.time_us;
    return STATUS_OK;
}

static status load_case(arena *mem, const yaml_node *node, size_t number, test_case *out,
                        error *err)
{
    TRY(keys_check(mem, node, "a test", CASE_KEYS, err));
    *out = (test_case){.name = string_format(mem, "test %zu", number),
                       .place = node->place,
                       .inputs = yaml_get(node, "inputs") ? value_under(mem, node, "inputs")
                                                          : map_empty(),
                       .events = value_under(mem, node, "events"),
                       .expect = yaml_get(node, "expect")};
    TRY(keys_text(node, "name", &out->name, err));
    TRY(expect_list(node, "events", err));
    TRY(expect_list(node, "replies", err));
    TRY(load_now(mem, yaml_get(node, "now"), &out->now_us, err));
    if (out->expect)
        TRY(keys_check(mem, out->expect, "`expect`", EXPECT_KEYS, err));
    TRY(expect_list(out->expect, "errors", err));
    if (yaml_get(out->expect, "writes"))
        TRY(keys_expect_map(yaml_get(out->expect, "writes"), "`writes`", err));

    const yaml_node *replies = yaml_get(node, "replies");
    out->reply_count = replies ? replies->count : 0;
    out->replies = arena_array(mem, canned_reply, out->reply_count);
    for (size_t i = 0; i < out->reply_count; i++)
        TRY(load_reply(mem, replies->items[i], &out->replies[i], err));
    return STATUS_OK;
}

status test_file_load(arena *mem, const workspace *space, const char *path, test_file *out,
                      error *err)
{
    path = path_resolve(mem, path);
    *out = (test_file){.path = path_within(space->folder, path)};
    text source = {0};
    const yaml_node *root = NULL;
    TRY(file_read(mem, path, TEST_FILE_BYTES_MAX, &source, err));
    TRY(yaml_parse(mem, out->path, source, &root, err));
    TRY(keys_check(mem, root, "a test file", FILE_KEYS, err));
    TRY(expect_list(root, "tests", err));
    const yaml_node *tests = yaml_get(root, "tests");
    if (!tests || tests->count == 0)
        return yaml_error(err, root->place, "a test file needs `tests:`, with a list of them");

    if (text_ends_with(text_of(path), TEXT(TEST_FILE_SUFFIX)))
        out->recipe =
            string_format(mem, "%.*s.yaml", (int)(strlen(path) - strlen(TEST_FILE_SUFFIX)), path);
    TRY(keys_text(root, "recipe", &out->recipe, err));
    if (!out->recipe)
        return yaml_error(err, root->place,
                          "name the file RECIPE" TEST_FILE_SUFFIX ", or add `recipe:`");
    out->count = tests->count;
    out->cases = arena_array(mem, test_case, tests->count);
    for (size_t i = 0; i < tests->count; i++)
        TRY(load_case(mem, tests->items[i], i + 1, &out->cases[i], err));
    return STATUS_OK;
}

bool test_names_step(text name, const step *s)
{
    int64_t line = 0;
    if (s->kind != STEP_ACTION)
        return false;
    return text_is(name, s->name) || (s->id && text_is(name, s->id)) ||
           (text_to_int(name, &line) && line == s->place.line);
}

bool test_value_matches(arena *mem, value wanted, value actual)
{
    if (wanted.kind == VALUE_TEXT && (actual.kind == VALUE_TIME || actual.kind == VALUE_BYTES)) {
        text spelling = {0};
        return value_scalar_text(mem, actual, &spelling) &&
               text_equal(spelling, value_as_text(wanted));
    }
    if (wanted.kind != actual.kind || list_count(wanted) != list_count(actual))
        return false;
    if (wanted.kind == VALUE_NUMBER)
        return decimal_compare(value_as_text(wanted), value_as_text(actual)) == 0;
    for (size_t i = 0; i < list_count(wanted); i++)
        if (!test_value_matches(mem, wanted.items[i], actual.items[i]))
            return false;
    for (size_t i = 0; i < map_count(wanted); i++) {
        const value *item = map_find(actual, map_key(wanted, i));
        if (!item || !test_value_matches(mem, map_item(wanted, i), *item))
            return false;
    }
    return wanted.kind == VALUE_LIST || wanted.kind == VALUE_MAP || value_identical(wanted, actual);
}
