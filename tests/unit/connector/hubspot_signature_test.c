/* hubspot_signature_test.c: HubSpot's webhook signature, version 3. */
#include "unit.h"

#include "connector/hubspot/signature.h"
#include "os/clock.h"

#define SIGNED_US (INT64_C(1700000000) * SECOND_US)

static hubspot_webhook genuine(void)
{
    return (hubspot_webhook){
        .method = TEXT("POST"),
        .url = TEXT("https://hub.example.com/hooks/hs"),
        .body = TEXT("[{\"objectId\":1}]"),
        .timestamp = TEXT("1700000000000"),
        .signature = TEXT("QVNdPpvCbeO1BwZICVe7YYlvP//88vP8m9Pzu94/T7o="),
    };
}

static bool accepts(hubspot_webhook request, const char *secret, int64_t now_us)
{
    arena mem = {0};
    error err;
    status outcome = hubspot_signature_check(&mem, &request, text_of(secret), now_us, &err);
    arena_free(&mem);
    return outcome == STATUS_OK;
}

static void accepts_a_genuine_request_for_five_minutes(void **state)
{
    assert_true(accepts(genuine(), "test-secret", SIGNED_US));
    assert_true(accepts(genuine(), "test-secret", SIGNED_US + 300 * SECOND_US));
    assert_false(accepts(genuine(), "test-secret", SIGNED_US + 301 * SECOND_US));
    assert_false(accepts(genuine(), "test-secret", SIGNED_US - 301 * SECOND_US));
}

static void refuses_any_change(void **state)
{
    assert_false(accepts(genuine(), "other-secret", SIGNED_US));
    hubspot_webhook changed[] = {genuine(), genuine(), genuine(), genuine(), genuine()};
    changed[0].method = TEXT("PUT");
    changed[1].url = TEXT("http://127.0.0.1/hooks/hs");
    changed[2].body = TEXT("[{\"objectId\":2}]");
    changed[3].timestamp = TEXT("1700000000001");
    changed[4].signature = TEXT("");
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        assert_false(accepts(changed[i], "test-secret", SIGNED_US));
}

static void decodes_only_the_listed_escapes(void **state)
{
    hubspot_webhook request = genuine();
    request.url = TEXT("https%3A%2F%2Fhub.example.com/hooks/hs");
    assert_true(accepts(request, "test-secret", SIGNED_US));
    request.url = TEXT("https://hub%2Eexample.com/hooks/hs");
    assert_false(accepts(request, "test-secret", SIGNED_US));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_a_genuine_request_for_five_minutes),
        cmocka_unit_test(refuses_any_change),
        cmocka_unit_test(decodes_only_the_listed_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
