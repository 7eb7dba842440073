/* encoding.c: libsodium's codecs behind our text and arenas, and percent-encoding. */
#include "base/encoding.h"

#include <sodium.h>

static const unsigned char *raw(text bytes)
{
    return (const unsigned char *)(bytes.len ? bytes.ptr : "");
}

text hex_encode(arena *mem, text bytes)
{
    size_t size_bytes = bytes.len * 2 + 1;
    char *encoded = sodium_bin2hex(arena_alloc(mem, size_bytes), size_bytes, raw(bytes), bytes.len);
    return (text){encoded, size_bytes - 1};
}

bool hex_decode(arena *mem, text encoded, text *out)
{
    unsigned char *bytes = arena_alloc(mem, encoded.len / 2);
    size_t len = 0;
    if (sodium_hex2bin(bytes, encoded.len / 2, (const char *)raw(encoded), encoded.len, NULL, &len,
                       NULL) != 0)
        return false;
    *out = (text){(const char *)bytes, len};
    return true;
}

static text encode_variant(arena *mem, text bytes, int variant)
{
    size_t size_bytes = sodium_base64_encoded_len(bytes.len, variant);
    char *encoded = arena_alloc(mem, size_bytes);
    sodium_bin2base64(encoded, size_bytes, raw(bytes), bytes.len, variant);
    return (text){encoded, size_bytes - 1};
}

text base64_encode(arena *mem, text bytes)
{
    return encode_variant(mem, bytes, sodium_base64_VARIANT_ORIGINAL);
}

text base64url_encode(arena *mem, text bytes)
{
    return encode_variant(mem, bytes, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

bool base64_decode(arena *mem, text encoded, text *out)
{
    encoded = text_trim(encoded);
    while (text_ends_with(encoded, TEXT("=")))
        encoded.len--;
    bool url_safe = text_find(encoded, TEXT("-")) != TEXT_ABSENT ||
                    text_find(encoded, TEXT("_")) != TEXT_ABSENT;
    int variant = url_safe ? sodium_base64_VARIANT_URLSAFE_NO_PADDING
                           : sodium_base64_VARIANT_ORIGINAL_NO_PADDING;
    unsigned char *bytes = arena_alloc(mem, encoded.len);
    size_t len = 0;
    if (sodium_base642bin(bytes, encoded.len, (const char *)raw(encoded), encoded.len, " \r\n",
                          &len, NULL, variant) != 0)
        return false;
    *out = (text){(const char *)bytes, len};
    return true;
}

static bool is_unreserved(unsigned char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
           c == '.' || c == '_' || c == '~';
}

text percent_encode(arena *mem, text bytes)
{
    static const char DIGITS[] = "0123456789ABCDEF";
    char *encoded = arena_alloc(mem, bytes.len * 3 + 1);
    size_t len = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        unsigned char c = (unsigned char)bytes.ptr[i];
        if (is_unreserved(c)) {
            encoded[len++] = (char)c;
        } else {
            encoded[len++] = '%';
            encoded[len++] = DIGITS[c >> 4];
            encoded[len++] = DIGITS[c & 15];
        }
    }
    encoded[len] = '\0';
    return (text){encoded, len};
}

bool percent_decode(arena *mem, text encoded, bool plus_is_space, text *out)
{
    unsigned char *bytes = arena_zeroed(mem, encoded.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < encoded.len; i++, len++) {
        unsigned char c = (unsigned char)encoded.ptr[i];
        bytes[len] = plus_is_space && c == '+' ? ' ' : c;
        if (c != '%')
            continue;
        if (encoded.len - i < 3 ||
            sodium_hex2bin(&bytes[len], 1, encoded.ptr + i + 1, 2, NULL, NULL, NULL) != 0)
            return false;
        i += 2;
    }
    *out = (text){(const char *)bytes, len};
    return true;
}

text uuid_format(arena *mem, const uint8_t random[UUID_BYTES])
{
    uint8_t bytes[UUID_BYTES];
    memcpy(bytes, random, sizeof bytes);
    bytes[6] = (uint8_t)((bytes[6] & 0x0f) | 0x40);
    bytes[8] = (uint8_t)((bytes[8] & 0x3f) | 0x80);
    const char *hex = hex_encode(mem, (text){(const char *)bytes, sizeof bytes}).ptr;
    return text_of(
        string_format(mem, "%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16, hex + 20));
}
