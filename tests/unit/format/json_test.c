/* json_test.c: JSON keeps its digits, order and characters, and bad JSON is explained. */
#include "unit.h"

#include <stdlib.h>

#include "base/limits.h"
#include "format/json.h"
#include "value/map.h"

static arena mem;
static error err;

static text rewritten(const char *source)
{
    value parsed;
    text written;
    assert_ok(json_parse(&mem, text_of(source), &parsed, &err), &err);
    assert_ok(json_encode(&mem, parsed, &written, &err), &err);
    return written;
}

static void keeps_digits_order_and_characters(void **state)
{
    static const char *const CASES[][2] = {
        {" [1.10, -0, 12345678901234567890123, 1E+400] ",
         "[1.10,-0,12345678901234567890123,1E+400]"},
        {"{\"b\":1,\"a\":{},\"b\":[true,false,null]}", "{\"b\":[true,false,null],\"a\":{}}"},
        {"\"\\u00e9\\ud83d\\ude00\\/\\u0000\\n\"", "\"é😀/\\u0000\\n\""},
        {"\xEF\xBB\xBF{\"\":\"\",\"\\\"\":[]}", "{\"\":\"\",\"\\\"\":[]}"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_text(rewritten(CASES[i][0]), CASES[i][1]);
}

static void says_where_and_why(void **state)
{
    static const char *const CASES[][2] = {
        {"", "line 1, column 1: invalid JSON: expected a value"},
        {"{\n \"é\": 007}", "line 2, column 7: invalid JSON: expected a number"},
        {"[1,]", "found `]`; remove the comma after the last item"},
        {"// note\n1", "JSON has no comments"},
        {"{\"a\":1,}", "expected a key in double quotes"},
        {"{\"a\" 1}", "expected a colon"},
        {"[1", "expected a comma or ], but it ends here"},
        {"\"abc\\", "closing quote"},
        {"\"a\nb\"", "closing quote"},
        {"\"\\x\"", "expected an escape"},
        {"\"\\ud800\"", "surrogate pair"},
        {"\"caf\xE9\"", "UTF-8, found the byte 0xE9"},
        {"1 2", "nothing after the value"},
        {"tru", "expected a value"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        value parsed;
        assert_int_equal(json_parse(&mem, text_of(CASES[i][0]), &parsed, &err), STATUS_INVALID);
        assert_says(&err, CASES[i][1]);
    }
}

static void refuses_deep_nesting(void **state)
{
    char brackets[2 * (LIMIT_NESTING + 1)];
    memset(brackets, '[', sizeof brackets / 2);
    memset(brackets + sizeof brackets / 2, ']', sizeof brackets / 2);
    value parsed;
    assert_ok(json_parse(&mem, (text){brackets + 1, sizeof brackets - 2}, &parsed, &err), &err);
    assert_int_equal(json_parse(&mem, (text){brackets, sizeof brackets}, &parsed, &err),
                     STATUS_TOO_LARGE);
}

static void escapes_at_every_place_and_length(void **state)
{
    for (size_t len = 1; len < 50; len++) {
        for (size_t at = 0; at <= len; at++) {
            char *bytes = memset(heap_zeroed(len), 'a', len);
            if (at < len)
                bytes[at] = "\"\\\n\x01"[(len + at) % 4];
            map_builder builder = {.mem = &mem};
            map_put(&builder, (text){bytes, len}, value_text((text){bytes, len}));
            value original = map_finish(&builder);
            text written;
            value parsed;
            assert_ok(json_encode(&mem, original, &written, &err), &err);
            assert_ok(json_parse(&mem, written, &parsed, &err), &err);
            assert_true(value_identical(original, parsed));
            free(bytes);
        }
    }
}

static void fills_a_buffer_exactly_to_its_ceiling(void **state)
{
    text source = TEXT("{\"name\":[\"Ada\",1,{\"q\":\"\\\"\"}],\"ok\":true}");
    value parsed;
    assert_ok(json_parse(&mem, source, &parsed, &err), &err);
    for (size_t limit = 0; limit <= source.len; limit++) {
        buf out = buf_make(limit);
        json_write(&out, parsed);
        assert_int_equal(buf_failed(&out), limit < source.len);
        assert_true(text_starts_with(source, buf_text(&out)));
        buf_free(&out);
    }
    assert_string_equal(json_excerpt(&mem, parsed, 8), "{\"name\":…");
}

static void a_series_shares_shapes(void **state)
{
    json_series series = {.mem = &mem};
    value first;
    value second;
    value other;
    assert_ok(json_parse_next(&series, TEXT("{\"id\":1,\"ab\":2}"), &first, &err), &err);
    assert_ok(json_parse_next(&series, TEXT("{\"id\":3,\"ab\":4}"), &second, &err), &err);
    assert_ok(json_parse_next(&series, TEXT("{\"id\":5,\"ac\":6}"), &other, &err), &err);
    assert_ptr_equal(first.map->shape, second.map->shape);
    assert_text(map_text(other, "ac"), "6");
}

static void indents(void **state)
{
    value parsed;
    assert_ok(json_parse(&mem, TEXT("{\"a\":[1,[]],\"b\":{}}"), &parsed, &err), &err);
    buf out = buf_make(KIB);
    json_write_pretty(&out, parsed);
    assert_text(buf_take(&out, &mem), "{\n  \"a\": [\n    1,\n    []\n  ],\n  \"b\": {}\n}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_digits_order_and_characters),
        cmocka_unit_test(says_where_and_why),
        cmocka_unit_test(refuses_deep_nesting),
        cmocka_unit_test(escapes_at_every_place_and_length),
        cmocka_unit_test(fills_a_buffer_exactly_to_its_ceiling),
        cmocka_unit_test(a_series_shares_shapes),
        cmocka_unit_test(indents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
