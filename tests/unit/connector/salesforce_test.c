/* salesforce_test.c: the pure parts of the Salesforce connector: ids, times, SOQL and bulk CSV. */
#include "unit.h"

#include "connector/salesforce/scalar.h"
#include "connector/salesforce/soql.h"
#include "connector/salesforce/table.h"
#include "format/json.h"
#include "value/map.h"

static arena mem;
static error err;

static value parsed(const char *json)
{
    value result = VALUE_NIL;
    assert_ok(json_parse(&mem, text_of(json), &result, &err), &err);
    return result;
}

static text widened(const char *id)
{
    text wide = TEXT("not an id");
    sf_id_widen(&mem, text_of(id), &wide);
    return wide;
}

static void ids_widen_to_eighteen_characters(void **state)
{
    assert_text(widened("001Ab00000XyZ12"), "001Ab00000XyZ12IAF");
    assert_text(widened("001Ab00000xyz12"), "001Ab00000xyz12IAA");
    assert_text(widened("00DAb0000001abc"), "00DAb0000001abcMAA");
    assert_text(widened("001Ab00000XyZ12IAF"), "001Ab00000XyZ12IAF");
    assert_text(widened("001Ab00000XyZ1"), "not an id");
    assert_text(widened("001Ab00000XyZ1'"), "not an id");
}

static text in_utc(const char *spelled)
{
    value time = VALUE_NIL;
    return sf_time_read(value_string(spelled), &time) ? sf_datetime_text(&mem, time)
                                                      : TEXT("not a time");
}

static void times_are_read_in_each_spelling(void **state)
{
    assert_text(in_utc("2026-03-01T09:30:05.000+0000"), "2026-03-01T09:30:05.000Z");
    assert_text(in_utc("2026-03-01T00:30:05.25+02:00"), "2026-02-28T22:30:05.250Z");
    assert_text(in_utc("1969-12-31 23:59:59.5"), "1969-12-31T23:59:59.500Z");
    assert_text(in_utc("2026-03-01"), "2026-03-01T00:00:00.000Z");
    assert_text(in_utc("2026-02-30"), "not a time");
    assert_text(in_utc("01-03-2026"), "not a time");
    assert_text(in_utc("2026-03-01 OR Id != null"), "not a time");
}

static text bound(const char *soql, value params)
{
    text result = {0};
    assert_ok(soql_bind(&mem, text_of(soql), params, &result, &err), &err);
    return result;
}

static void bound_text_stays_text(void **state)
{
    assert_text(bound("Name = :n", parsed("{\"n\": \"O'Neil\\\\\"}")), "Name = 'O\\'Neil\\\\'");
    assert_text(bound("Name=:n", parsed("{\"n\": \"Anne-Marie :n\\n\\u0000\"}")),
                "Name='Anne-Marie :n\\n\\u0000'");
}

static void bound_values_keep_their_types(void **state)
{
    assert_text(
        bound("A IN :list AND B = :b", parsed("{\"list\": [\"1\", 1.50, null], \"b\": true}")),
        "A IN ('1',1.50,null) AND B = true");
    value day = value_time(0, 0);
    day.flags = VALUE_DATE_ONLY;
    assert_text(bound(":day :time", MAP_OF(&mem, {"day", day}, {"time", value_time(0, 3600)})),
                "1970-01-01 1970-01-01T00:00:00.000Z");
}

static void other_colons_are_left_alone(void **state)
{
    const char *soql = "A = 'it\\'s :x' AND B > 2026-03-01T09:30:05Z AND C = LAST_N_DAYS:30";
    assert_text(bound(soql, VALUE_NIL), soql);
}

static void what_cannot_be_bound_is_named(void **state)
{
    const char *cases[][2] = {{"{}", "uses :x"},
                              {"{\"x\": []}", "empty list"},
                              {"{\"x\": {}}", "a map"},
                              {"{\"x\": 1e3}", "exponent"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(soql_bind(&mem, TEXT("A = :x"), parsed(cases[i][0]), &(text){0}, &err),
                         STATUS_INVALID);
        assert_says(&err, cases[i][1]);
    }
}

static void statements_split_at_their_outermost_clauses(void **state)
{
    soql_parts parts;
    text soql = TEXT("select Id, (SELECT Id FROM Items WHERE A = 1 LIMIT 2)\nfrom Order where N = "
                     "'x ORDER BY y' limit 5");
    assert_ok(soql_split(&mem, soql, &parts, &err), &err);
    assert_text(parts.from, "Order");
    assert_text(parts.where, "N = 'x ORDER BY y'");
    assert_text(parts.tail, "limit 5");
    assert_int_equal(parts.field_count, 2);
    assert_true(parts.has_subquery && !parts.has_function);

    assert_ok(soql_split(&mem, TEXT("SELECT COUNT() FROM Lead"), &parts, &err), &err);
    assert_true(parts.has_function && parts.where.len == 0 && parts.tail.len == 0);
    assert_int_equal(soql_split(&mem, TEXT("SELECT Id"), &parts, &err), STATUS_INVALID);
}

static void any_cell_survives_bulk_csv(void **state)
{
    text cells[] = {TEXT("a\0b"), TEXT(""), TEXT("\"x\", y\r\nz"), TEXT(" ")};
    buf csv = buf_make(1000);
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        sf_table_add_cell(&csv, i, cells[i]);
    buf_add_string(&csv, "\n\"open");
    text rest = buf_take(&csv, &mem);
    sf_cells row;
    assert_ok(sf_table_read_row(&mem, &rest, &row, &err), &err);
    assert_int_equal(row.count, COUNT_OF(cells));
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        assert_true(text_equal(row.items[i], cells[i]));
    assert_int_equal(sf_table_read_row(&mem, &rest, &row, &err), STATUS_CONNECTION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_widen_to_eighteen_characters),
        cmocka_unit_test(times_are_read_in_each_spelling),
        cmocka_unit_test(bound_text_stays_text),
        cmocka_unit_test(bound_values_keep_their_types),
        cmocka_unit_test(other_colons_are_left_alone),
        cmocka_unit_test(what_cannot_be_bound_is_named),
        cmocka_unit_test(statements_split_at_their_outermost_clauses),
        cmocka_unit_test(any_cell_survives_bulk_csv),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&mem);
    return failed;
}
