/* methods_test.c: every documented example, the page made from them, and each family's corners. */
#include <stdlib.h>

#include "os/file.h"
#include "support.h"

static void examples_give_their_results(void **state)
{
    for (const method_family *const *family = method_families(); *family; family++) {
        for (const method *m = (*family)->methods; m < (*family)->methods + (*family)->count; m++) {
            const formula *f = NULL;
            assert_ptr_equal(method_find(text_of(m->name), m->receivers), m);
            assert_true(!m->alias || method_find(text_of(m->alias), m->receivers) == m);
            assert_true(strstr(m->example, m->name) || (m->alias && strstr(m->example, m->alias)));
            assert_ok(compile_yaml(as_yaml(m->example), map_empty(), &f), &err);
            if (m->result)
                assert_yaml_gives(as_yaml(m->example), map_empty(), m->result);
        }
    }
}

static void reference_is_current(void **state)
{
    buf page = buf_make(MIB);
    method_write_reference(&page);
    text expected = buf_take(&page, &mem);
    if (getenv("GALLEY_UPDATE"))
        assert_ok(file_replace("docs/methods.md", expected, &err), &err);
    text found = {0};
    assert_ok(file_read(&mem, "docs/methods.md", MIB, &found, &err), &err);
    if (!text_equal(found, expected))
        fail_msg("docs/methods.md is stale; run GALLEY_UPDATE=1 build/methods_test");
}

/* Whatever it is given, a method gives a sound value or an error with its place. */
static void any_method_survives_any_kinds(void **state)
{
    value samples = json("[null, true, 0, -3, 2.5, 1e400, \"\", \"é,b\", [], [1, null], [{\"a\": "
                         "[2]}], {}, {\"a\": 1}]");
    for (const method_family *const *family = method_families(); *family; family++) {
        for (const method *m = (*family)->methods; m < (*family)->methods + (*family)->count; m++) {
            for (size_t given = 0; given <= method_parameter_count(m) && given < 3; given++) {
                const char *yaml = string_format(&mem, "=%s%s(%.*s)", m->receivers ? "a." : "",
                                                 m->name, (int)(2 * given), "b,c ");
                const formula *f = NULL;
                if (compile_yaml(yaml, json("{\"a\":0,\"b\":0,\"c\":0}"), &f) != STATUS_OK)
                    continue;
                for (size_t n = samples.len, i = 0; i < n * n * (given == 2 ? n : 1); i++) {
                    arena_mark before = arena_here(&mem);
                    value slots[] = {samples.items[i % n], samples.items[i / n % n],
                                     samples.items[i / n / n]};
                    value result = VALUE_NIL;
                    if (formula_eval(f, &(formula_env){.mem = &mem, .slots = slots}, &result,
                                     &err) == STATUS_OK)
                        json(as_json(result).ptr);
                    else
                        assert_says(&err, "r.yaml:1:");
                    arena_rewind(&mem, before);
                }
            }
        }
    }
}

static void texts(void **state)
{
    static const char *const CASES[][2] = {
        {"''.split('|')", "[]"},
        {"'|a||'.split('|')", "[\"\",\"a\"]"},
        {"'a||'.split('|', -1)", "[\"a\",\"\",\"\"]"},
        {"'a=b=c'.split('=', 2)", "[\"a\",\"b=c\"]"},
        {"' a  b '.split()", "[\"a\",\"b\"]"},
        {"'aé'.split('')", "[\"a\",\"é\"]"},
        {"'a, b;c'.split(/[,;]\\s*/)", "[\"a\",\"b\",\"c\"]"},
        {"'@AZ[`az{ LONGER THAN 8'.downcase()", "\"@az[`az{ longer than 8\""},
        {"'@AZ[`az{ longer than 8 é'.upcase()", "\"@AZ[`AZ{ LONGER THAN 8 É\""},
        {"\"\\u00a0x\\u200b\".strip()", "\"x\""},
        {"'a.b'.gsub('.', '\\1')", "\"a\\\\1b\""},
        {"'aé'.gsub(/x*/, '-')", "\"-a-é-\""},
        {"'ab'.gsub(/(a)/, '\\2')", "!no group 2"},
        {"'k=7'.extract(/(?<n>\\d)/, 'n')", "\"7\""},
        {"'a1b2'.scan(/(\\pL)(\\d)/)", "[[\"a\",\"1\"],[\"b\",\"2\"]]"},
        {"'x'.match(/(/)", "!is not valid"},
        {"('a'.repeat(40) + 'b').match(/^(a+)+$/)", "!too much work"},
        {"'héllo'.slice(-4, 2)", "\"él\""},
        {"'abc'.slice(4)", "null"},
        {"5.rjust(3)", "!convert it with to_s()"},
    };
    assert_cases(CASES, COUNT_OF(CASES), map_empty());
}

static void numbers(void **state)
{
    static const char *const CASES[][2] = {
        {"'12abc'.to_i()", "!not a plain number"},
        {"'n/a'.to_i()", "!is not a number"},
        {"''.to_i()", "!presence()"},
        {"' -12.9 '.to_i()", "-12"},
        {"'1,234'.to_f()", "!say whose way"},
        {"'($1,234.50)'.to_number('en-US')", "-1234.50"},
        {"'1 234,5'.to_number('fr')", "1234.5"},
        {"\"1'234.5\".to_number('de-CH')", "1234.5"},
        {"'12,34,567'.to_number('en-IN')", "1234567"},
        {"'1,5'.to_number('en')", "!not a number in the locale"},
        {"'12.50'.to_number('de')", "!not a number in the locale"},
        {"'0,123'.to_number('en')", "!not a number in the locale"},
        {"'1'.to_number('xx')", "!not a locale"},
        {"-0.004.to_fixed(2)", "\"0.00\""},
        {"2.pow(-2)", "0.25"},
        {"9.pow(99999999)", "!more than 1000 digits"},
    };
    assert_cases(CASES, COUNT_OF(CASES), map_empty());
}

static void times(void **state)
{
    static const char *const CASES[][2] = {
        {"'03/04/2024'.to_date()", "!could be 3 April or 4 March"},
        {"'03.04.2024 10:00'.to_time()", "!ambiguous"},
        {"'25/03/2024'.to_date()", "\"2024-03-25\""},
        {"'3/25/2024'.to_date()", "\"2024-03-25\""},
        {"'03/04/24'.to_date()", "!give its format"},
        {"'03/04/24'.to_date(locale: 'en-US')", "\"2024-03-04\""},
        {"'03/04/2024'.to_date(locale: 'en-GB')", "\"2024-04-03\""},
        {"'25/03/2024'.to_date(locale: 'en-US')", "!not a real date"},
        {"'9. März 2024'.to_date(locale: 'de')", "\"2024-03-09\""},
        {"'March 9th, 2024'.to_date()", "\"2024-03-09\""},
        {"'20240309'.to_date()", "\"2024-03-09\""},
        {"'3/4/2024 17:05'.to_time('dd/mm/yyyy hh:mm')", "\"2024-04-03T17:05:00Z\""},
        {"'3/4/24'.to_date('%d/%m/%Y')", "!does not fit the format"},
        {"'Sat, 09 Mar 2024 14:30:15 GMT'.to_time()", "\"2024-03-09T14:30:15Z\""},
        {"'2024-03-09T14:30:15.250+0530'.to_time()", "\"2024-03-09T14:30:15.250+05:30\""},
        {"'2024-03-09 12:05 AM'.to_time()", "\"2024-03-09T00:05:00Z\""},
        {"'2024-03-10 02:30'.to_time(zone: 'America/New_York')", "\"2024-03-10T03:30:00-04:00\""},
        {"'2024-11-03 01:30'.to_time(zone: 'America/New_York')", "\"2024-11-03T01:30:00-04:00\""},
        {"'2024-11-03 12:00'.to_time(zone: 'America/New_York')", "\"2024-11-03T12:00:00-05:00\""},
        {"'2024-03-10T20:00Z'.to_time().beginning_of_day('America/New_York')",
         "\"2024-03-10T00:00:00-05:00\""},
        {"date(2024, 1, 1).in_time_zone('BST')", "!not a time zone"},
        {"date(2024, 1, 1).in_time_zone('Europe/Pariss')", "!not a time zone"},
        {"1709994615000.to_time()", "!milliseconds"},
        {"-0.5.to_time().strftime('%F %T.%L %s')", "\"1969-12-31 23:59:59.500 -1\""},
        {"date(2021, 1, 3).strftime('%G-W%V-%u')", "\"2020-W53-7\""},
        {"date(2024, 3, 1) - date(2024, 2, 1)", "29"},
        {"date(2024, 2, 29) + 1.years()", "\"2025-02-28\""},
        {"date(2024, 2, 29) + 1.5.hours()", "\"2024-02-29T01:30:00Z\""},
        {"date(9999, 12, 31) + 1", "!outside the years"},
        {"range(3650).all(n => (date(1, 1, 1) + n * 997).then(d => d.to_s().to_date() == d))",
         "true"},
    };
    assert_cases(CASES, COUNT_OF(CASES), map_empty());
}

static void collections(void **state)
{
    static const char *const CASES[][2] = {
        {"['a', 'b'].map((s, i) => if(i == 0, omit(), s + i.to_s()))", "[\"b1\"]"},
        {"[[2, 'b'], [10, 'a'], [2, 'a'], null].sort()", "[[2,\"a\"],[2,\"b\"],[10,\"a\"],null]"},
        {"[1, 'a'].sort()", "!cannot compare"},
        {"[1, null].sum()", "!default with ??"},
        {"[{a: 1, b: 2}, {b: 2.0, a: 1}, '1', 1].uniq().length()", "3"},
        {"[{a: {b: 1}, c: 2}].pluck(['a', 'b'], 'c')", "[[1,2]]"},
        {"[{k: 1}, {k: 2}, {}].where('k !=': [1, null])", "[{\"k\":2}]"},
        {"[1, 2].select(n => n)", "!a condition must be"},
        {"{a: 1, A: 2}.transform_keys(k => k.downcase())", "!one would be lost"},
        {"[1, 2, 3] - [2.0]", "[1,3]"},
    };
    assert_cases(CASES, COUNT_OF(CASES), map_empty());
}

static void cleaning(void **state)
{
    static const char *const CASES[][2] = {
        {"'mailto:O.Neil+x@Sub.Example.org'.normalize_email()", "\"o.neil+x@sub.example.org\""},
        {"' '.normalize_email()", "null"},
        {"'a@x.com, b@x.com'.normalize_email()", "!not an e-mail address"},
        {"['a..b@x.com', 'a b@x.com', 'a@-x.com', '@x.com', 'a@x.'].any(s => s.is_email())",
         "false"},
        {"'1 (415) 555-0100 ext. 12'.normalize_phone('us')", "\"+14155550100;ext=12\""},
        {"'+44 (0)20 7946 0958'.normalize_phone('US')", "\"+442079460958\""},
        {"'011 49 30 123456'.normalize_phone('US')", "\"+4930123456\""},
        {"'06 6982 1234'.normalize_phone('IT')", "\"+390669821234\""},
        {"'415 555 0100'.normalize_phone()", "!no country code"},
        {"'call me'.normalize_phone('US')", "!not a phone number"},
        {"'1'.is_phone('Narnia')", "!are not known"},
        {"'\"Lee, A\" <a@x.com>;b@x.com'.split_values().map(s => s.normalize_email())",
         "[\"a@x.com\",\"b@x.com\"]"},
    };
    assert_cases(CASES, COUNT_OF(CASES), map_empty());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_give_their_results),
        cmocka_unit_test(reference_is_current),
        cmocka_unit_test(any_method_survives_any_kinds),
        cmocka_unit_test(texts),
        cmocka_unit_test(numbers),
        cmocka_unit_test(times),
        cmocka_unit_test(collections),
        cmocka_unit_test(cleaning),
    };
    return cmocka_run_group_tests(tests, NULL, free_memory);
}
