/* yaml_test.c: the tree, its places, its limits, and the traps of unquoted text. */
#include "unit.h"

#include "base/limits.h"
#include "format/yaml.h"
#include "value/map.h"

static arena mem;
static error err;

static const yaml_node *parse(const char *source)
{
    const yaml_node *root = NULL;
    assert_ok(yaml_parse(&mem, "r.yaml", text_of(source), &root, &err), &err);
    return root;
}

static void refuse(const char *source, const char *message)
{
    const yaml_node *root = NULL;
    if (yaml_parse(&mem, "r.yaml", text_of(source), &root, &err) == STATUS_OK)
        fail_msg("accepted: %s", source);
    assert_says(&err, message);
}

static void only_json_spellings_are_not_text(void **state)
{
    value all = yaml_value(&mem, parse("[true, null, 1.50, no, 007, '1', ~, True, !!str 5]"));
    assert_true(value_is_true(all.items[0]));
    assert_int_equal(all.items[1].kind, VALUE_NULL);
    assert_int_equal(all.items[2].kind, VALUE_NUMBER);
    assert_text(value_as_text(all.items[2]), "1.50");
    for (size_t i = 3; i < all.len; i++)
        assert_int_equal(all.items[i].kind, VALUE_TEXT);
    assert_true(yaml_is_null(parse("# nothing\n")));
}

static void places_count_characters_and_bytes(void **state)
{
    const yaml_node *b = yaml_get(parse("\xEF\xBB\xBF"
                                        "a: é\r\nb: [é, zed]\r\n"),
                                  "b");
    yaml_place zed = b->items[1]->place;
    assert_int_equal(zed.line, 2);
    assert_int_equal(zed.column, 8);
    assert_memory_equal(zed.file->source.ptr + zed.offset, "zed", 3);
    assert_int_equal(b->end_offset, zed.offset + 4);
    assert_int_equal(yaml_error(&err, zed, "no"), STATUS_INVALID);
    assert_string_equal(err.message, "r.yaml:2:8: no\n    b: [é, zed]\n           ^");
}

static void a_place_within_a_scalar_passes_over_its_quoting(void **state)
{
    static const char *const SOURCES[] = {
        "a: one Z",        "a: 'it''s é Z'",        "a: \"\\\"\\u00e9\\n Z\"",
        "a: one\n    Z\n", "a: >-\n  one\n  two Z", "a: |\r\n  one\r\n    Z",
    };
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        const yaml_node *node = yaml_get(parse(SOURCES[i]), "a");
        yaml_place place = yaml_place_within(node, text_find(node->scalar, TEXT("Z")));
        assert_int_equal(SOURCES[i][place.offset], 'Z');
    }
}

static void aliases_share_and_merge(void **state)
{
    value root = yaml_value(&mem, parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\nc: *a"));
    assert_int_equal(map_int(map_get(root, "b"), "x", 0), 1);
    assert_int_equal(map_int(map_get(root, "b"), "y", 0), 3);
    assert_int_equal(map_int(map_get(root, "c"), "y", 0), 2);
}

static void limits_refuse(void **state)
{
    buf source = buf_make(MIB);
    buf_add_string(&source, "a0: &a0 [x, x]\n");
    for (int i = 1; i < 30; i++)
        buf_format(&source, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    refuse(buf_take(&source, &mem).ptr, "aliases expand to more than 16 MiB");

    source = buf_make(MIB);
    for (int i = 0; i < 5000; i++)
        buf_add_byte(&source, '[');
    refuse(buf_take(&source, &mem).ptr, "nest more than 128 deep");
}

static void mistakes_are_named(void **state)
{
    refuse("a: 1\nb: 2\na: 3", "r.yaml:3:1: `a` is given twice, first on line 1");
    refuse("a:\n\tb: 1", "r.yaml:2:1: YAML does not allow a tab");
    refuse("a: 'open\nb: 1", "r.yaml:1:4: this quote is never closed");
    refuse("a: { b: 1\nc: 1", "r.yaml:1:4: this bracket is still open");
    refuse("a: \"\\d+\"", "use single quotes");
    refuse("a: 1\nb\nc: 2", "r.yaml:2:1: this line is not `key: value`");
    refuse("a: caf\xE9", "r.yaml:1:7: this is not UTF-8");
    refuse("a: 1\n---\nb: 1", "second document");
    refuse("if: !row.ok", "start a formula with `=`");
    refuse("a: &a [*a]", "no `&a` ends before it");
    refuse("a: {{ name }}", "write ${name}");
}

static void traps_print_the_line_quoted(void **state)
{
    static const char *const CASES[][2] = {
        {"- fail: Order #${id}", "- fail: 'Order #${id}'"},
        {"- fail: Order # ${id} isn't paid", "- fail: 'Order # ${id} isn''t paid'"},
        {"- log: see #general", "- log: 'see #general'"},
        {"title: Order #12  # why", "title: 'Order #12'  # why"},
        {"colour: #ff0000", "colour: '#ff0000'"},
        {"a: =x + \" #\" + y", "a: '=x + \" #\" + y'"},
        {"a: =if(x, {b: 1}, y)", "a: '=if(x, {b: 1}, y)'"},
        {"- log: Done: ${n}", "- log: 'Done: ${n}'"},
        {"- =f({a: 1})", "- '=f({a: 1})'"},
        {"a: { b: =f(x, y), c: 1 }", "a: { b: '=f(x, y)', c: 1 }"},
        {"a: { b: =x[0].y, c: out-${n}.csv }", "a: { b: '=x[0].y', c: 'out-${n}.csv' }"},
        {"a: { b: =x.split(\",\") }", "a: { b: '=x.split(\",\")' }"},
        {"a: [=f(x, y), 2]", "a: ['=f(x, y)', 2]"},
        {"a: { b: Hello, world, c: 1 }", "a: { b: 'Hello, world', c: 1 }"},
        {"log: \"x\" is bad", "log: '\"x\" is bad'"},
        {"to: @ann", "to: '@ann'"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        refuse(CASES[i][0], string_format(&mem, "write it as:\n    %s", CASES[i][1]));
        parse(CASES[i][1]);
    }
    refuse("a: {\n  b: =f(x, y),\n  c: 1 }", "  b: '=f(x, y)',");
}

static void real_comments_and_long_formulas_pass(void **state)
{
    parse("a: 1 # one\nb: x.csv #the file\nc: =x + 1 #sum\nd: # later\n  - e # f: g, ${h}\n"
          "i: #note\n  j: 1\nskip: # no reason\nlog: done  #really\nk: { a: 1, b: x } # c, d\n"
          "l: =f(x,\n  y)\nm: { a: =x ?? y, u: http://h/#a }\nn: it's # fine\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_json_spellings_are_not_text),
        cmocka_unit_test(places_count_characters_and_bytes),
        cmocka_unit_test(a_place_within_a_scalar_passes_over_its_quoting),
        cmocka_unit_test(aliases_share_and_merge),
        cmocka_unit_test(limits_refuse),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(traps_print_the_line_quoted),
        cmocka_unit_test(real_comments_and_long_formulas_pass),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&mem);
    return failures;
}
