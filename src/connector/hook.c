/* hook.c: what all hooks share. */
#include "connector/hook.h"

#include <sodium.h>

#include "base/encoding.h"
#include "value/codec.h"
#include "value/map.h"

bool hook_secret_matches(text given, text secret)
{
    return secret.len > 0 && given.len == secret.len &&
           sodium_memcmp(given.ptr, secret.ptr, secret.len) == 0;
}

static bool is_among(text name, const char *const *names)
{
    while (*names && !text_is(name, *names))
        names++;
    return *names != NULL;
}

text hook_fingerprint(arena *mem, value event, const char *const *ignored)
{
    unsigned char sum[crypto_generichash_BYTES_MIN] = {0};
    for (size_t i = 0; i < map_count(event); i++) {
        if (is_among(map_key(event, i), ignored))
            continue;
        value pair[] = {value_text(map_key(event, i)), map_item(event, i)};
        text entry = value_encode(mem, value_list(pair, COUNT_OF(pair)));
        unsigned char digest[sizeof sum];
        crypto_generichash(digest, sizeof digest, (const unsigned char *)entry.ptr, entry.len, NULL,
                           0);
        sodium_add(sum, digest, sizeof sum);
    }
    return hex_encode(mem, (text){(char *)sum, sizeof sum});
}
