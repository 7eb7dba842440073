/* formula_test.c: the language, its errors and limits, and what the engine asks of it. */
#include "support.h"

static value variables(void)
{
    return json("{\"n\": 7, \"s\": \"7\", \"none\": null, \"big\": 12345678901234567890.10,"
                " \"m\": {\"size\": 1, \"b c\": [{\"d\": 2}, 3]}}");
}

static void scalars_are_formulas_templates_or_data(void **state)
{
    assert_yaml_gives("[=n, '=n', ==n, no, 007, 1.50, '1', true, null, 'a=b', $5]", variables(),
                      "[7,7,\"=n\",\"no\",\"007\",1.50,\"1\",true,null,\"a=b\",\"$5\"]");
    assert_yaml_gives("'${n}|${none}|$${n}|${ {a: \"}\"}.a }|${m[\"b c\"]}|$'", variables(),
                      "\"7||${n}|}|[{\\\"d\\\":2},3]|$\"");
    assert_yaml_gives("a: =omit()\nb:\n- =none\n- =none ?? omit()\nk${n}: ${n}\n", variables(),
                      "{\"b\":[null],\"k7\":\"7\"}");
}

static void operators_and_paths(void **state)
{
    static const char *const CASES[][2] = {
        {"0.1 + 0.2", "0.3"},
        {"n / 2", "3.5"},
        {"1 + 2 * -n % 4 - (1 - 2)", "4"},
        {"big", "12345678901234567890.10"},
        {"big + 1", "12345678901234567891.10"},
        {"n == 7.0 && !(n < 7) && n >= 7 && s != 'x'", "true"},
        {"none ?? 0 > 5", "false"},
        {"n in [1, 7] && 'size' in m && 'b' in 'abc' && !(n in none)", "true"},
        {"none || n > 1 || 1 / 0 > 1", "true"},
        {"if(none, 1 / 0, 'no')", "\"no\""},
        {"[m.size, m.size(), m['b c'][0].d, m['b c'][-1], m['b c'][9], m.x.y[0]]",
         "[1,2,2,3,null,null]"},
        {"[none.upcase(), none.to_s(), none.blank(), none.present(), none == n]",
         "[null,null,true,false,false]"},
        {"[1].map(n => [2].map(s => n + s))", "[[3]]"},
        {"{[s]: 1} == {'7': 1.0}", "true"},
        {"none + 1", "!default with ??"},
        {"s + 1", "!to_number()"},
        {"s == 7", "!cannot compare the text \"7\" with the number 7"},
        {"s in [7]", "!cannot compare"},
        {"none < 1", "!cannot compare"},
        {"s || 'default'", "!a condition must be"},
        {"n / 0", "!by zero"},
        {"s.length", "!write length()"},
    };
    assert_cases(CASES, COUNT_OF(CASES), variables());
}

static void mistakes_are_named_when_compiling(void **state)
{
    static const char *const CASES[][2] = {
        {"bigg + 1", "did you mean `big`?"},
        {"s.downcas()", "did you mean `downcase`?"},
        {"s.trim()", "did you mean `strip`?"},
        {"uid()", "did you mean `uuid`?"},
        {"now", "write now()"},
        {"upcase(s)", "is a method"},
        {"s.rjust()", "needs its length"},
        {"s.strip(1)", "too much"},
        {"s.to_date(fromat: 'x')", "no argument called fromat"},
        {"s.split(x => x)", "cannot take this"},
        {"n > 1 ? 2 : 3", "if(condition, a, b)"},
        {"n = 1", "write =="},
        {"1 < n < 9", "chained"},
        {"{a: 1, a: 2}", "given twice"},
        {"'abc", "no closing"},
        {"[1, 2", "ends where"},
        {"007", "put it in quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const formula *f = NULL;
        assert_int_equal(compile_yaml(as_yaml(CASES[i][0]), variables(), &f), STATUS_INVALID);
        assert_says(&err, CASES[i][1]);
    }
}

static void errors_say_where(void **state)
{
    value result = VALUE_NIL;
    assert_int_equal(evaluate_yaml("a: 1\nb: =n + nope\n", variables(), &result), STATUS_INVALID);
    assert_says(&err, "r.yaml:2:9: unknown name");
    assert_int_equal(evaluate_yaml("a: 1\nb: x ${n + s}\n", variables(), &result), STATUS_INVALID);
    assert_says(&err, "r.yaml:2:10: cannot work out");
    assert_string_equal(err.code, "formula");
}

static value row_of(const char *written, bool loose_keys_differ)
{
    value row = value_copy(&mem, json(written));
    text *loose_keys = arena_array(&mem, text, row.len);
    for (size_t i = 0; i < row.len; i++)
        loose_keys[i] = key_loosen(&mem, map_key(row, i));
    ((shape *)row.map->shape)->loose_keys = loose_keys;
    ((shape *)row.map->shape)->loose_keys_differ = loose_keys_differ;
    return row;
}

static void columns_match_loosely_and_must_exist(void **state)
{
    /* One access meets each of these in turn, with the hint that the last one left. */
    const value rows[] = {
        row_of("{\"First Name\": 1, \"id\": 0}", true),
        row_of("{\"FIRST-NAME\": 2}", true),
        row_of("{\"First Name\": 0, \"first_name\": 3}", false),
        row_of("{\"first_name\": 4, \"id\": 0}", true),
        json("{\"First Name\": 0}"),
    };
    static const char *const CASES[][2] = {
        {"rows.map(r => r.first_name)", "[1,2,3,4,null]"},
        {"rows[0].frist_name", "!did you mean \"First Name\"?"},
        {"rows[0].email", "!the columns are First Name, id"},
        {"rows[2].firstname", "!several columns"},
        {"rows[0].dig('email')", "null"},
        {"rows[0].merge(first_name: 5).except('ID')", "{\"First Name\":5}"},
    };
    assert_cases(CASES, COUNT_OF(CASES), MAP_OF(&mem, {"rows", value_list(rows, COUNT_OF(rows))}));
}

static const char *repeated(const char *part, size_t times, const char *end)
{
    writer out = {.mem = &mem};
    writer_repeat(&out, text_of(part), times);
    return string_format(&mem, "%.*s%s", (int)out.len, out.bytes, end);
}

static void limits_refuse(void **state)
{
    const char *const cases[][2] = {
        {repeated("(", 5000, "1"), "!nested more than 100"},
        {repeated("n + ", 5000, "1"), "!chains more than"},
        {"s.repeat(999999999999)", "!64 MiB"},
        {"range(999999999999)", "!the most in one list"},
        {"range(50000).reduce([], (a, i) => [a]).to_json()", "!nested more than 256"},
        {"range(60).reduce([], (a, i) => [a, a])", "!would pass 256 MiB"},
        {"s.repeat(9999999).then(t => range(99999).map(i => t.ends_with('x') || t.include('x')))",
         "!million steps"},
    };
    assert_cases(cases, COUNT_OF(cases), variables());

    /* A variable that is wrapped again and again, as a `while` loop would. */
    value wrapped = VALUE_NIL;
    int depth = 0;
    while (depth < 1000 &&
           evaluate_yaml("a: =x", MAP_OF(&mem, {"x", wrapped}), &wrapped) == STATUS_OK)
        depth++;
    assert_int_equal(depth, LIMIT_NESTING);
}

static void constants_reads_and_volatility(void **state)
{
    const formula *f = NULL;
    size_t count = 0;
    assert_ok(compile_yaml("a:\n- =[1, 2].map(n => n * 2)", variables(), &f), &err);
    assert_text(as_json(*formula_constant_value(f)), "{\"a\":[[2,4]]}");
    assert_ok(compile_yaml("${m.a} ${s} ${m.b} ${uuid()}", variables(), &f), &err);
    assert_null(formula_constant_value(f));
    assert_true(formula_is_volatile(f));
    assert_memory_equal(formula_reads(f, &count), ((uint32_t[]){4, 1}), 2 * sizeof(uint32_t));
    assert_int_equal(count, 2);
}

static void looking_ahead(void **state)
{
    value known = MAP_OF(&mem, {"n", json("7")}, {"found", value_unknown(3)},
                         {"half", MAP_OF(&mem, {"a", json("1")}, {"b", value_unknown(5)})});
    formula_env env = {.mem = &mem, .slots = known.map->items};
    const formula *f = NULL;
    bool failed = false;
    assert_ok(
        compile_yaml("[=n + half.a, =found.id, =found.id + half.b, =now(), =found.a.b]", known, &f),
        &err);
    value seen = formula_eval_partial(f, &env, &failed);
    assert_false(failed);
    assert_text(as_json(seen.items[0]), "8");
    assert_text(*seen.items[1].field, "id");
    assert_null(seen.items[4].field);
    for (size_t i = 1; i < 5; i++) {
        assert_int_equal(seen.items[i].kind, VALUE_UNKNOWN);
        assert_int_equal(seen.items[i].origin, ((uint32_t[]){0, 3, 5, 0, 3})[i]);
    }
    assert_ok(compile_yaml("=n / 0", known, &f), &err);
    assert_int_equal(formula_eval_partial(f, &env, &failed).kind, VALUE_UNKNOWN);
    assert_true(failed);
}

static status read_two(formula_host *self, arena *into, value stream, value *list, error *problem)
{
    *list = json("[1, 2]");
    return STATUS_OK;
}

static status give_secret(formula_host *self, arena *into, text name, text *out, error *problem)
{
    *out = TEXT("hunter2");
    return STATUS_OK;
}

static void streams_and_secrets_come_from_the_host(void **state)
{
    value stream = map_empty();
    stream.kind = VALUE_STREAM;
    value known = MAP_OF(&mem, {"rows", stream});
    formula_host host = {.read_stream = read_two, .secret = give_secret};
    formula_env env = {.mem = &mem, .slots = known.map->items, .host = &host};
    const formula *parts[2] = {NULL};
    assert_ok(compile_yaml("=rows", known, &parts[0]), &err);
    assert_ok(compile_yaml("[=rows, =rows.sum()]", known, &parts[1]), &err);
    value result = VALUE_NIL;
    const formula *both = formula_of_entries(&mem, (text[]){TEXT("a"), TEXT("b")}, parts, 2);
    assert_ok(formula_eval(both, &env, &result, &err), &err);
    assert_int_equal(map_get(result, "a").kind, VALUE_STREAM);
    assert_text(as_json(map_get(result, "b")), "[[1,2],3]");

    assert_ok(compile_yaml("=secret('k').to_i()", known, &parts[0]), &err);
    assert_int_equal(formula_eval(parts[0], &env, &result, &err), STATUS_INVALID);
    assert_null(strstr(err.message, "hunter2"));

    const yaml_node *root = NULL;
    assert_ok(yaml_parse(&mem, "r.yaml", TEXT("[=env('HOME'), =secret('k')]"), &root, &err), &err);
    for (size_t i = 0; i < root->count; i++) {
        assert_int_equal(formula_compile(&mem, &(formula_scope){0}, root->items[i], &both, &err),
                         STATUS_INVALID);
        assert_says(&err, "works only in");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_are_formulas_templates_or_data),
        cmocka_unit_test(operators_and_paths),
        cmocka_unit_test(mistakes_are_named_when_compiling),
        cmocka_unit_test(errors_say_where),
        cmocka_unit_test(columns_match_loosely_and_must_exist),
        cmocka_unit_test(limits_refuse),
        cmocka_unit_test(constants_reads_and_volatility),
        cmocka_unit_test(looking_ahead),
        cmocka_unit_test(streams_and_secrets_come_from_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, free_memory);
}
