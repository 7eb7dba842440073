/* stored_names_test.c: paths, key hashes and encoded values, which stores keep and so may never
 * change. */
#include "unit.h"

#include "base/encoding.h"
#include "engine/claim.h"
#include "engine/path.h"
#include "value/codec.h"
#include "value/map.h"

static void paths_sort_in_input_order(void **state)
{
    arena mem = {0};
    const uint64_t positions[] = {0, 1, 239, 240, 255, 256, 65535, 65536, UINT32_MAX, UINT64_MAX};
    text loop = TEXT("\x02");
    text before = loop;
    for (size_t i = 0; i < COUNT_OF(positions); i++) {
        text path = path_of_item(&mem, loop, positions[i]);
        assert_true(text_compare(before, path) < 0);
        assert_int_equal(path_position(path, loop), positions[i]);
        before = path;
    }
    assert_true(text_compare(before, path_after_loop(&mem, loop)) < 0);
    assert_text(hex_encode(&mem, path_of_item(&mem, loop, 65536)), "02f3010000");
    arena_free(&mem);
}

static uint64_t hash_of(const char *key)
{
    return key_hash(value_string(key), 0);
}

static void keys_that_a_target_may_confuse_are_one(void **state)
{
    const char *const same[][2] = {{"7", "007"},  {"7", "7.0"},   {"70", "0.7e2"},
                                   {"0", "0.00"}, {"ab", " AB "}, {"müller", "MÜLLER"}};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_int_equal(hash_of(same[i][0]), hash_of(same[i][1]));
    const char *const different[][2] = {{"7", "70"}, {"0.7", "0.07"}, {"ab", "ba"}, {"e1", "e2"}};
    for (size_t i = 0; i < COUNT_OF(different); i++)
        assert_int_not_equal(hash_of(different[i][0]), hash_of(different[i][1]));
}

static void key_hashes_stay_as_stored(void **state)
{
    assert_int_equal(hash_of("C00000001"), 0xc28363b9954a0232U);
    assert_int_equal(hash_of("42"), 0x468ffcda0ca7112aU);
}

static void values_come_back_as_they_were_encoded(void **state)
{
    arena mem = {0};
    error err;
    const value items[] = {VALUE_NIL, value_bool(true), value_number(TEXT("1.50")),
                           value_bytes(TEXT("\xff")), value_time(-1, -3600)};
    value original =
        MAP_OF(&mem, {"a", value_list(items, COUNT_OF(items))}, {"b", value_string("é")});
    text bytes = value_encode(&mem, original);
    assert_text(hex_encode(&mem, bytes),
                "7b0201615b056e742304312e35306201ff54ffffffffffffffffff01f0e3ffff0f01627302c3a9");
    value decoded = VALUE_NIL;
    assert_ok(value_decode(&mem, bytes, &decoded, &err), &err);
    assert_true(value_identical(decoded, original));
    for (size_t len = 0; len < bytes.len; len++)
        assert_int_equal(value_decode(&mem, text_slice(bytes, 0, len), &decoded, &err), STATUS_IO);
    arena_free(&mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_sort_in_input_order),
        cmocka_unit_test(keys_that_a_target_may_confuse_are_one),
        cmocka_unit_test(key_hashes_stay_as_stored),
        cmocka_unit_test(values_come_back_as_they_were_encoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
