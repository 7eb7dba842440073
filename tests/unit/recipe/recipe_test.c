/* recipe_test.c: the tree, slots and formulas that the loader hands to the engine. */
#include "unit.h"

#include <stdlib.h>

#include "base/limits.h"
#include "format/json.h"
#include "os/file.h"
#include "recipe/recipe.h"
#include "value/map.h"

static arena mem;
static error err;
static char folder[] = "/tmp/galley-recipe-XXXXXX";
static workspace *space;

static void write_file(const char *name, const char *contents)
{
    assert_ok(file_replace(path_join(&mem, folder, name), text_of(contents), &err), &err);
}

static recipe *load(const char *source)
{
    recipe *loaded = NULL;
    write_file("recipes/p/main.yaml", source);
    assert_ok(recipe_load(&mem, space, "main", VALUE_NIL, &loaded, &err), &err);
    return loaded;
}

static void refuse(const char *source, const char *message)
{
    recipe *loaded = NULL;
    write_file("recipes/p/main.yaml", source);
    if (recipe_load(&mem, space, "main", VALUE_NIL, &loaded, &err) == STATUS_OK)
        fail_msg("accepted: %s", source);
    assert_says(&err, message);
}

static void assert_json(value actual, const char *expected)
{
    assert_string_equal(json_excerpt(&mem, actual, KIB), expected);
}

static value evaluated(const formula *f)
{
    value result = VALUE_NIL;
    assert_ok(formula_eval(f, &(formula_env){.mem = &mem}, &result, &err), &err);
    return result;
}

static uint32_t only_read(const formula *f)
{
    size_t count = 0;
    const uint32_t *slots = formula_reads(f, &count);
    assert_int_equal(count, 1);
    return slots[0];
}

static void variables_belong_to_the_innermost_loop(void **state)
{
    recipe *r = load("steps:\n"
                     "  - set: { total: 0 }\n"
                     "  - id: all\n"
                     "    for: row\n"
                     "    in: [1]\n"
                     "    do:\n"
                     "      - if: =row > 0\n"
                     "        then: [{ set: { total: 1, own: 2 } }]\n"
                     "      - log: =own\n"
                     "    collect: =own\n"
                     "    report: { path: r.csv, record: { o: =outcome } }\n");
    step **s = r->all_steps;
    const step *loop = s[1];
    assert_int_equal(r->step_count, 6);
    assert_string_equal(r->project, "p");
    assert_int_equal(s[3]->assignments[0].slot, s[0]->assignments[0].slot);
    assert_null(r->slot_owners[s[0]->assignments[0].slot]);
    uint32_t own = s[3]->assignments[1].slot;
    assert_int_equal(only_read(s[4]->formula), own);
    assert_int_equal(only_read(loop->loop.collect), own);
    uint32_t owned[] = {own, loop->name_slot, loop->state_slot, loop->loop.outcome_slot,
                        loop->loop.error_slot};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        assert_ptr_equal(r->slot_owners[owned[i]], loop);
    assert_null(r->slot_owners[loop->output_slot]);
    assert_ptr_equal(loop->loop.report, s[5]);
    assert_ptr_equal(s[5]->parent, loop);
    assert_string_equal(s[5]->action.spec->name, "write");
    assert_int_equal(only_read(s[5]->action.inputs), loop->loop.outcome_slot);
    assert_int_equal(s[4]->position, 1);
}

static void branches_share_an_id(void **state)
{
    recipe *r = load("steps:\n"
                     "  - if: true\n"
                     "    then: [{ id: a, json.parse: { text: '1' } }]\n"
                     "    else:\n"
                     "      - try: [{ id: a, json.parse: { text: '2' } }]\n"
                     "        catch: [{ id: a, json.parse: { text: =error.code } }]\n"
                     "  - log: =a\n"
                     "  - skip:\n");
    step **s = r->all_steps;
    assert_int_equal(s[3]->output_slot, s[1]->output_slot);
    assert_int_equal(s[4]->output_slot, s[1]->output_slot);
    assert_int_equal(only_read(s[4]->action.inputs), s[2]->name_slot);
    assert_int_equal(only_read(s[5]->formula), s[1]->output_slot);
    assert_json(evaluated(s[6]->formula), "null");
}

static void names_end_with_their_scope(void **state)
{
    refuse("steps: [{ for: r, in: [], do: [{ set: { x: 1 } }] }, { log: =x }]", "`x`");
    refuse("steps: [{ if: true, then: [{ set: { x: 1 } }], else: [{ log: =x }] }]", "`x`");
    refuse("steps: [{ try: [], catch: [] }, { log: =error }]", "`error`");
    refuse("steps: [{ for: r, in: [], do: [{ set: { r: 1 } }] }]", "cannot be assigned");
    refuse("steps: [{ set: { input: 1 } }]", "`input` is built in and cannot be assigned");
    refuse("steps: [{ id: a, json.parse: { text: x } }, { set: { a: 1 } }]",
           "a step's id (line 1)");
    refuse("steps: [{ id: a, log: x }, { id: a, log: y }]", "`a` is already a step's id");
}

static void each_call_is_a_fresh_copy(void **state)
{
    write_file("recipes/q/twice.yaml", "name: double\n"
                                       "inputs: { n: { type: number }, by: { default: 2 } }\n"
                                       "steps: [{ set: { x: =input.n } }, { return: =x }]\n");
    recipe *r = load("steps:\n"
                     "  - set: { x: 0 }\n"
                     "  - call: { recipe: twice, with: { n: 1 } }\n"
                     "  - call: { recipe: double, with: { n: 2, by: 3 } }\n");
    step **s = r->all_steps;
    assert_json(evaluated(s[1]->formula), "{\"n\":1,\"by\":2}");
    assert_int_not_equal(s[2]->assignments[0].slot, s[0]->assignments[0].slot);
    assert_int_not_equal(s[2]->assignments[0].slot, s[5]->assignments[0].slot);
    assert_int_equal(only_read(s[5]->assignments[0].value), s[4]->name_slot);
    assert_int_equal(map_count(r->sources), 2);

    folder_remove(path_join(&mem, folder, "recipes"));
    recipe *pinned = NULL;
    assert_ok(recipe_load(&mem, space, r->path, r->sources, &pinned, &err), &err);
    assert_int_equal(pinned->step_count, r->step_count);
}

static void calls_are_checked(void **state)
{
    write_file("recipes/p/f.yaml",
               "inputs: { count: { type: integer } }\nsteps: [{ log: =outer }]");
    refuse("steps: [{ call: f }]", "needs the input `count`");
    refuse("steps: [{ call: { recipe: f, with: { cont: 1 } } }]", "did you mean `count`?");
    refuse("steps: [{ call: { recipe: f, with: { count: x } } }]", "must be a whole number");
    refuse("steps:\n- set: { outer: 1 }\n- call: { recipe: f, with: { count: 1 } }",
           "called from recipes/p/main.yaml:3");
    write_file("recipes/p/back.yaml", "steps: [{ call: main }]");
    refuse("steps: [{ call: back }]", "recipes/p/back.yaml:1:17: recipes/p/main.yaml would call");
}

static void calls_cannot_multiply_without_bound(void **state)
{
    for (int i = 0; i < 14; i++)
        write_file(string_format(&mem, "recipes/p/w%d.yaml", i),
                   string_format(&mem, "steps: [{ call: w%d }, { call: w%d }]", i + 1, i + 1));
    write_file("recipes/p/w14.yaml", "steps: []");
    refuse("steps: [{ call: w0 }]", "more than 5000 steps");

    const char *nested = "[{ log: x }]";
    for (int i = 0; i < 48; i++)
        nested = string_format(&mem, "[{ if: true, then: %s }]", nested);
    refuse(string_format(&mem, "steps: %s", nested), "nest more than 48 deep");
}

static void a_trigger_is_a_loop_over_events(void **state)
{
    recipe *r = load("trigger: { events: {}, when: =event.ok, key: =event.id, on_error: stop }\n"
                     "steps: [{ log: =event }]\n");
    const step *loop = &r->steps.steps[0];
    assert_true(r->has_events && loop->loop.stop_on_error);
    assert_string_equal(loop->name, "trigger");
    assert_string_equal(r->trigger.spec->name, "events");
    assert_int_equal(only_read(loop->formula), SLOT_EVENTS);
    assert_int_equal(only_read(loop->loop.when), loop->name_slot);
    assert_int_equal(only_read(loop->blocks[0].steps[0].formula), loop->name_slot);
}

static void action_inputs_are_split_and_filled(void **state)
{
    recipe *r = load("steps:\n"
                     "  - db.upsert: { table: t, key: id, record: { id: 1 } }\n"
                     "    retry: { attempts: =property.tries, wait: 2s }\n"
                     "  - http.request: { url: /orders }\n"
                     "    retry: 2\n"
                     "  - http.request: { url: 'http://127.0.0.1/' }\n"
                     "  - http.request: { url: =property.site }\n"
                     "  - http.request: { url: =property.site, connection: api }\n");
    step **s = r->all_steps;
    assert_text(map_text(evaluated(s[0]->action.batch_wide), "table"), "t");
    assert_json(map_get(evaluated(s[0]->action.batch_wide), "create"), "false");
    assert_json(evaluated(s[0]->action.inputs), "{\"record\":{\"id\":1}}");
    assert_int_equal(s[0]->action.retry.attempts, 4);
    assert_int_equal(s[0]->action.retry.wait_us, 2 * SECOND_US);
    assert_int_equal(s[1]->action.retry.attempts, 2);
    static const char *const CONNECTIONS[] = {"store", "api", "", "", "api"};
    for (size_t i = 0; i < COUNT_OF(CONNECTIONS); i++)
        assert_string_equal(s[i]->action.connection, CONNECTIONS[i]);
}

static void inputs_are_read_as_their_types(void **state)
{
    recipe *r = load("inputs:\n"
                     "  code: { help: A postcode. }\n"
                     "  n: { default: 1 }\n"
                     "  on: { type: boolean, required: false }\n"
                     "  tags: { type: list, default: [] }\n"
                     "steps: []\n");
    value bound = VALUE_NIL;
    value given = MAP_OF(&mem, {"code", value_string("007")}, {"n", value_string("2.50")},
                         {"on", value_string("True")}, {"tags", value_string("[1]")});
    assert_ok(recipe_bind_inputs(&mem, r, given, &bound, &err), &err);
    assert_json(bound, "{\"code\":\"007\",\"n\":2.50,\"on\":true,\"tags\":[1]}");
    assert_ok(recipe_bind_inputs(&mem, r, MAP_OF(&mem, {"code", value_string("x")}), &bound, &err),
              &err);
    assert_json(bound, "{\"code\":\"x\",\"n\":1,\"on\":null,\"tags\":[]}");

    assert_int_equal(recipe_bind_inputs(&mem, r, VALUE_NIL, &bound, &err), STATUS_INVALID);
    assert_says(&err, "--input code=VALUE. A postcode.");
    value wrong = map_with(&mem, given, TEXT("n"), value_string("many"));
    assert_int_equal(recipe_bind_inputs(&mem, r, wrong, &bound, &err), STATUS_INVALID);
    assert_says(&err, "`n` must be a number");
}

static workspace *open_in(const char *environment)
{
    workspace *opened = NULL;
    assert_ok(
        workspace_open(path_join(&mem, folder, "recipes/p"), environment, NULL, &opened, &err),
        &err);
    return opened;
}

static void an_environment_is_laid_over_the_rest(void **state)
{
    connection *link = NULL;
    assert_int_not_equal(workspace_connection(space, TEXT("http"), TEXT("api"), &link, &err),
                         STATUS_OK);
    assert_says(&err, "GALLEY_TEST_UNSET");

    workspace *test = open_in("test");
    assert_json(test->properties, "{\"tries\":4,\"site\":\"http://127.0.0.1:2\"}");
    assert_ok(workspace_connection(test, TEXT("http"), TEXT("api"), &link, &err), &err);
    assert_text(map_text(link->settings, "url"), "http://127.0.0.1:2");
    assert_json(map_get(link->settings, "headers"), "{\"A\":\"a\",\"B\":\"b\"}");
    assert_string_equal(link->environment, "test");
    assert_ok(workspace_connection(test, TEXT(""), TEXT("store"), &link, &err), &err);
    assert_string_equal(link->connector->name, "http");
    assert_null(map_find(link->settings, TEXT("path")));
    workspace_close(test);

    assert_int_equal(workspace_open(folder, "tset", NULL, &test, &err), STATUS_INVALID);
    assert_says(&err, "did you mean `test`?");
}

static int set_up(void **state)
{
    assert_non_null(mkdtemp(folder));
    write_file("galley.yaml", "connections:\n"
                              "  store: { connector: sqlite, path: a.db }\n"
                              "  api:\n"
                              "    connector: http\n"
                              "    url: =property.site\n"
                              "    headers: { A: a, B: '=env(\"GALLEY_TEST_UNSET\")' }\n"
                              "properties: { tries: 4, site: 'http://127.0.0.1:1' }\n"
                              "environments:\n"
                              "  test:\n"
                              "    properties: { site: 'http://127.0.0.1:2' }\n"
                              "    connections:\n"
                              "      api: { headers: { B: b } }\n"
                              "      store: { connector: http, url: =property.site }\n");
    space = open_in(NULL);
    return 0;
}

static int tear_down(void **state)
{
    workspace_close(space);
    folder_remove(folder);
    arena_free(&mem);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_belong_to_the_innermost_loop),
        cmocka_unit_test(branches_share_an_id),
        cmocka_unit_test(names_end_with_their_scope),
        cmocka_unit_test(each_call_is_a_fresh_copy),
        cmocka_unit_test(calls_are_checked),
        cmocka_unit_test(calls_cannot_multiply_without_bound),
        cmocka_unit_test(a_trigger_is_a_loop_over_events),
        cmocka_unit_test(action_inputs_are_split_and_filled),
        cmocka_unit_test(inputs_are_read_as_their_types),
        cmocka_unit_test(an_environment_is_laid_over_the_rest),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
