/* signature.c: tells whether a webhook request came from HubSpot (signature version 3). */
#include "connector/hubspot/signature.h"

#include <sodium.h>

#include "base/encoding.h"
#include "os/clock.h"

#define AGE_MAX_MS INT64_C(300000)

static void sign_part(crypto_auth_hmacsha256_state *state, text part)
{
    crypto_auth_hmacsha256_update(state, (const unsigned char *)part.ptr, part.len);
}

/* HubSpot signs the URL with the escapes of these characters decoded, and no others. */
static void sign_url(arena *mem, crypto_auth_hmacsha256_state *state, text url)
{
    const text decoded_set = TEXT(":/?@!$'()*,;");
    for (size_t at = 0; at < url.len; at++) {
        text part = text_slice(url, at, at + 1);
        text decoded = {0};
        if (url.ptr[at] == '%' && at + 3 <= url.len &&
            hex_decode(mem, text_slice(url, at + 1, at + 3), &decoded) &&
            text_find(decoded_set, decoded) != TEXT_ABSENT) {
            part = decoded;
            at += 2;
        }
        sign_part(state, part);
    }
}

status hubspot_signature_check(arena *mem, const hubspot_webhook *request, text client_secret,
                               int64_t now_us, error *err)
{
    int64_t signed_ms = 0;
    if (request->signature.len == 0 || !text_to_int(request->timestamp, &signed_ms))
        return error_set(err, STATUS_INVALID, "the request lacks %s or %s",
                         HUBSPOT_SIGNATURE_HEADER, HUBSPOT_TIMESTAMP_HEADER);
    int64_t now_ms = now_us / MILLISECOND_US;
    if (signed_ms < now_ms - AGE_MAX_MS || signed_ms > now_ms + AGE_MAX_MS)
        return error_set(err, STATUS_INVALID,
                         "the request's timestamp is more than 5 minutes from this machine's "
                         "time; it is a replay, or the clock is wrong");

    crypto_auth_hmacsha256_state state;
    unsigned char expected[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_init(&state, (const unsigned char *)client_secret.ptr,
                                client_secret.len);
    sign_part(&state, request->method);
    sign_url(mem, &state, request->url);
    sign_part(&state, request->body);
    sign_part(&state, request->timestamp);
    crypto_auth_hmacsha256_final(&state, expected);

    text given = {0};
    if (!base64_decode(mem, request->signature, &given) || given.len != sizeof expected ||
        sodium_memcmp(given.ptr, expected, sizeof expected) != 0)
        return error_set(err, STATUS_INVALID,
                         "the signature does not match; check the app's client secret, and that "
                         "the public URL is the one HubSpot calls");
    return STATUS_OK;
}
