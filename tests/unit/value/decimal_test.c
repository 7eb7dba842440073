/* decimal_test.c: known results, and laws that tie the quick path to the one for long numbers. */
#include "unit.h"
#include "value/decimal.h"
#include "value/value.h"

static arena mem;

static text work_out(text a, char operation, text b)
{
    static const char SIGNS[] = "+-*/%";
    static bool (*const OPERATIONS[])(arena *, text, text, text *) = {
        decimal_add, decimal_subtract, decimal_multiply, decimal_divide, decimal_modulo};
    text result = {0};
    if (!OPERATIONS[strchr(SIGNS, operation) - SIGNS](&mem, a, b, &result))
        return TEXT("too long");
    assert_true(number_is_valid(result));
    return result;
}

static void known_results(void **state)
{
    static const char *const CASES[][4] = {
        {"0.1", "+", "0.2", "0.3"},
        {"19.90", "*", "2", "39.80"},
        {"1", "-", "1.00", "0.00"},
        {"-0.5", "*", "0", "0.0"},
        {"1e3", "+", "1E-3", "1000.001"},
        {"7", "/", "2", "3.5"},
        {"6.00", "/", "2", "3"},
        {"1", "/", "1e-3", "1000"},
        {"-7", "%", "3", "2"},
        {"5.5", "%", "-2", "-0.5"},
        {"2", "/", "3", "0.6666666666666666666666666666666667"},
        {"999999999999999999", "*", "999999999999999999", "999999999999999998000000000000000001"},
        {"99999999999999999999", "+", "1", "100000000000000000000"},
        {"1e999999999", "+", "1", "too long"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_text(work_out(text_of(CASES[i][0]), *CASES[i][1], text_of(CASES[i][2])),
                    CASES[i][3]);
}

static void rounding_modes(void **state)
{
    static const struct {
        const char *number;
        int places;
        const char *results[4];
    } CASES[] = {
        {"2.675", 2, {"2.68", "2.67", "2.68", "2.67"}},
        {"-0.5", 0, {"-1", "-1", "0", "0"}},
        {"99.96", 1, {"100.0", "99.9", "100.0", "99.9"}},
        {"0.0004", 2, {"0.00", "0.00", "0.01", "0.00"}},
        {"1250", -2, {"1300", "1200", "1300", "1200"}},
        {"1.5", 3, {"1.5", "1.5", "1.5", "1.5"}},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        for (rounding mode = ROUND_NEAREST; mode <= ROUND_TOWARD_ZERO; mode++) {
            text result = {0};
            assert_true(
                decimal_round(&mem, text_of(CASES[i].number), CASES[i].places, mode, &result));
            assert_text(result, CASES[i].results[mode]);
        }
    }
}

static void reads_what_people_write(void **state)
{
    static const char *const CASES[][2] = {
        {" +007.50 ", "7.50"}, {"-.5", "-0.5"}, {"5.", "5"},   {"000", "0"}, {"", "no"},
        {"-", "no"},           {".", "no"},     {"1,5", "no"}, {"1e", "no"}, {"0x10", "no"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        text number = TEXT("no");
        decimal_parse(&mem, text_of(CASES[i][0]), &number);
        assert_text(number, CASES[i][1]);
    }
}

/* Not zero, and with 1 to 30 digits, so that both paths are taken. */
static text random_number(uint64_t seed)
{
    uint64_t bits = text_hash(TEXT("shape"), seed);
    const char *digits =
        string_format(&mem, "%llu%020llu", (unsigned long long)(text_hash(TEXT("a"), seed) | 1),
                      (unsigned long long)text_hash(TEXT("b"), seed));
    return text_of(string_format(&mem, "%s%.*se%d", bits & 1 ? "-" : "", (int)(bits / 2 % 30 + 1),
                                 digits, (int)(bits / 64 % 24) - 16));
}

static void laws_hold(void **state)
{
    for (uint64_t seed = 0; seed < 5000; seed++) {
        text a = random_number(2 * seed);
        text b = random_number(2 * seed + 1);
        text again = work_out(work_out(a, '+', b), '-', b);
        assert_int_equal(decimal_compare(again, a), 0);
        assert_true(text_equal(decimal_key(&mem, again), decimal_key(&mem, a)));
        assert_int_equal(decimal_compare(work_out(work_out(a, '*', b), '/', b), a), 0);
        assert_int_equal(decimal_compare(a, b), decimal_sign(work_out(a, '-', b)));
        assert_int_equal(decimal_sign(work_out(work_out(a, '-', work_out(a, '%', b)), '%', b)), 0);
        arena_reset(&mem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_results), cmocka_unit_test(rounding_modes),
        cmocka_unit_test(reads_what_people_write), cmocka_unit_test(laws_hold)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&mem);
    return failures;
}
