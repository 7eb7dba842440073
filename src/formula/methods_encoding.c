/* methods_encoding.c: JSON, hashes, and the encodings and escapes that other systems want. */
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "base/encoding.h"
#include "format/json.h"
#include "formula/method.h"

enum {
    IS_DATA = IS_TEXT | IS_BYTES
};

enum {
    HEX,
    BASE64,
    BASE64URL,
    PERCENT
};

static value checked_text(call *c, text built)
{
    return call_finish(c, &(writer){.bytes = (char *)built.ptr,
                                    .len = built.len,
                                    .failed = built.len > LIMIT_RECORD_BYTES});
}

static value to_json(call *c)
{
    LET(measured, run_measure(c->run, c->node, c->self));
    text written = {0};
    if (json_encode(c->mem, measured, &written, c->run->err) != STATUS_OK)
        return call_fail(c, "%s", c->run->err->message);
    return checked_text(c, written);
}

static value parse_json(call *c)
{
    value parsed = VALUE_NIL;
    if (json_parse(c->mem, value_as_text(c->self), &parsed, c->run->err) != STATUS_OK)
        return call_fail(c, "%s is not JSON: %s", run_describe(c->run, c->self),
                         c->run->err->message);
    return parsed;
}

static value encode(call *c)
{
    static text (*const ENCODERS[])(arena *, text) = {hex_encode, base64_encode, base64url_encode,
                                                      percent_encode};
    return checked_text(c, ENCODERS[call_variant(c)](c->mem, value_as_text(c->self)));
}

static value decode(call *c)
{
    static const char *const NAMES[] = {
        [HEX] = "hex", [BASE64] = "base64", [PERCENT] = "URL encoding"};
    text encoded = value_as_text(c->self);
    text bytes = {0};
    bool is_valid = false;
    if (call_variant(c) == PERCENT)
        is_valid = percent_decode(c->mem, encoded, true, &bytes);
    else
        is_valid = (call_variant(c) == HEX ? hex_decode : base64_decode)(c->mem, encoded, &bytes);
    if (!is_valid)
        return call_fail(c, "%s is not valid %s", run_describe(c->run, c->self),
                         NAMES[call_variant(c)]);
    return text_utf8_prefix(bytes) == bytes.len ? value_text(bytes) : value_bytes(bytes);
}

static value to_bytes(call *c)
{
    return value_bytes(value_as_text(c->self));
}

enum {
    BY_MD5,
    BY_SHA1,
    BY_SHA256,
    BY_SHA512
};

static value digest(call *c)
{
    static const EVP_MD *(*const KINDS[])(void) = {EVP_md5, EVP_sha1, EVP_sha256, EVP_sha512};
    const EVP_MD *kind = KINDS[call_variant(c)]();
    text data = value_as_text(c->self);
    unsigned char *sum = arena_alloc(c->mem, EVP_MAX_MD_SIZE);
    unsigned len = 0;
    bool is_keyed = method_parameter_count(c->node->method) > 0;
    text key = is_keyed ? value_as_text(c->args[0]) : TEXT("");
    if (is_keyed ? !HMAC(kind, key.ptr, (int)key.len, (const unsigned char *)data.ptr, data.len,
                         sum, &len)
                 : !EVP_Digest(data.ptr, data.len, sum, &len, kind, NULL))
        return call_fail(c, "this machine's OpenSSL does not allow %s()", call_name(c));
    return value_text(hex_encode(c->mem, (text){(const char *)sum, len}));
}

/* Each byte of `specials` becomes the matching one of `escapes`. */
static void write_escaped(writer *out, text plain, const char *specials, const char *const *escapes)
{
    size_t rest = 0;
    for (size_t at = 0; at < plain.len; at++) {
        const char *special = plain.ptr[at] ? strchr(specials, plain.ptr[at]) : NULL;
        if (!special)
            continue;
        writer_add(out, text_slice(plain, rest, at));
        writer_add(out, text_of(escapes[special - specials]));
        rest = at + 1;
    }
    writer_add(out, text_slice(plain, rest, plain.len));
}

static value escape_html(call *c)
{
    writer out = {.mem = c->mem};
    write_escaped(&out, value_as_text(c->self), "&<>\"'",
                  (const char *const[]){"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"});
    return call_finish(c, &out);
}

static value to_csv(call *c)
{
    writer out = {.mem = c->mem};
    for (size_t i = 0; i < c->self.len && !out.failed; i++) {
        LET(cell, run_to_text(c->run, c->node, c->self.items[i]));
        text written = value_as_text(cell);
        text quote = strpbrk(text_string(c->mem, written), ",\"\r\n") ? TEXT("\"") : TEXT("");
        writer_add(&out, i ? TEXT(",") : TEXT(""));
        writer_add(&out, quote);
        write_escaped(&out, written, "\"", (const char *const[]){"\"\""});
        writer_add(&out, quote);
    }
    writer_add_byte(&out, '\n');
    return call_finish(c, &out);
}

static value to_param(call *c)
{
    writer out = {.mem = c->mem};
    for (size_t i = 0; i < c->self.len; i++) {
        value item = map_item(c->self, i);
        value all = item.kind == VALUE_LIST ? item : value_list(&item, item.kind != VALUE_NULL);
        for (size_t n = 0; n < all.len && !out.failed; n++) {
            LET(written, run_to_text(c->run, c->node, all.items[n]));
            writer_add(&out, out.len ? TEXT("&") : TEXT(""));
            writer_add(&out, percent_encode(c->mem, map_key(c->self, i)));
            writer_add_byte(&out, '=');
            writer_add(&out, percent_encode(c->mem, value_as_text(written)));
        }
    }
    return call_finish(c, &out);
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "to_json", .run = to_json, .receivers = IS_VALUE,
     .help = "As compact JSON text.",
     .example = "{a: [1.50]}.to_json()", .result = "\"{\\\"a\\\":[1.50]}\""},
    {.name = "parse_json", .alias = "from_json", .run = parse_json, .receivers = IS_DATA,
     .help = "The value that a JSON text stands for.",
     .example = "'{\"a\": 1}'.parse_json().a", .result = "1"},
    {.name = "to_csv", .run = to_csv, .receivers = IS_LIST,
     .help = "As one line of CSV.",
     .example = "[1, \"a,b\"].to_csv()", .result = "\"1,\\\"a,b\\\"\\n\""},
    {.name = "to_param", .alias = "encode_www_form", .run = to_param, .receivers = IS_MAP,
     .help = "As a URL's query. A list repeats its name, and null is left out.",
     .example = "{q: \"a b\", id: [1, 2]}.to_param()", .result = "\"q=a%20b&id=1&id=2\""},
    {.name = "escape_html", .alias = "escape_xml", .run = escape_html, .receivers = IS_TEXT,
     .help = "Escaped, so that it stays text in HTML or XML.",
     .example = "\"<b>R&D\".escape_html()", .result = "\"&lt;b&gt;R&amp;D\""},
    {.name = "encode_url", .run = encode, .variant = PERCENT, .receivers = IS_DATA | IS_NUMBER,
     .help = "Escaped for one part of a URL.",
     .example = "\"a/b c\".encode_url()", .result = "\"a%2Fb%20c\""},
    {.name = "decode_url", .run = decode, .variant = PERCENT, .receivers = IS_TEXT,
     .help = "The reverse. A plus sign is a space.",
     .example = "\"a%2Fb+c\".decode_url()", .result = "\"a/b c\""},
    {.name = "encode_base64", .run = encode, .variant = BASE64, .receivers = IS_DATA,
     .help = "As base64.",
     .example = "\"hi?>\".encode_base64()", .result = "\"aGk/Pg==\""},
    {.name = "encode_urlsafe_base64", .run = encode, .variant = BASE64URL, .receivers = IS_DATA,
     .help = "As base64 with the alphabet for URLs, and no padding.",
     .example = "\"hi?>\".encode_urlsafe_base64()", .result = "\"aGk_Pg\""},
    {.name = "decode_base64", .alias = "decode_urlsafe_base64", .run = decode, .variant = BASE64, .receivers = IS_TEXT,
     .help = "The reverse of either: text if it is UTF-8, else bytes.",
     .example = "\"aGk_Pg\".decode_base64()", .result = "\"hi?>\""},
    {.name = "encode_hex", .alias = "to_hex", .run = encode, .variant = HEX, .receivers = IS_DATA,
     .help = "As hexadecimal.",
     .example = "\"hi\".encode_hex()", .result = "\"6869\""},
    {.name = "decode_hex", .run = decode, .variant = HEX, .receivers = IS_TEXT,
     .help = "The reverse: text if it is UTF-8, else bytes.",
     .example = "\"ff00\".decode_hex().encode_base64()", .result = "\"/wA=\""},
    {.name = "to_bytes", .run = to_bytes, .receivers = IS_DATA,
     .help = "The bytes of its UTF-8.",
     .example = "\"é\".to_bytes().length()", .result = "2"},
    {.name = "sha256", .run = digest, .variant = BY_SHA256, .receivers = IS_DATA,
     .help = "Its SHA-256 hash. All hashes are in hex; for base64, add `.decode_hex().encode_base64()`.",
     .example = "\"abc\".sha256().first(16)", .result = "\"ba7816bf8f01cfea\""},
    {.name = "sha512", .run = digest, .variant = BY_SHA512, .receivers = IS_DATA,
     .help = "Its SHA-512 hash.",
     .example = "\"abc\".sha512().first(16)", .result = "\"ddaf35a193617aba\""},
    {.name = "sha1", .run = digest, .variant = BY_SHA1, .receivers = IS_DATA,
     .help = "Its SHA-1 hash.",
     .example = "\"abc\".sha1().first(16)", .result = "\"a9993e364706816a\""},
    {.name = "md5", .alias = "md5_hexdigest", .run = digest, .variant = BY_MD5, .receivers = IS_DATA,
     .help = "Its MD5 hash.",
     .example = "\"abc\".md5().first(16)", .result = "\"900150983cd24fb0\""},
    {.name = "hmac_sha256", .run = digest, .variant = BY_SHA256, .receivers = IS_DATA, .parameters = {NEEDS("key", IS_DATA)},
     .help = "Its HMAC with SHA-256.",
     .example = "\"what do ya want for nothing?\".hmac_sha256(\"Jefe\").first(16)", .result = "\"5bdcc146bf60754e\""},
    {.name = "hmac_sha512", .run = digest, .variant = BY_SHA512, .receivers = IS_DATA, .parameters = {NEEDS("key", IS_DATA)},
     .help = "Its HMAC with SHA-512.",
     .example = "\"what do ya want for nothing?\".hmac_sha512(\"Jefe\").first(16)", .result = "\"164b7a7bfcf819e2\""},
    {.name = "hmac_sha1", .run = digest, .variant = BY_SHA1, .receivers = IS_DATA, .parameters = {NEEDS("key", IS_DATA)},
     .help = "Its HMAC with SHA-1.",
     .example = "\"what do ya want for nothing?\".hmac_sha1(\"Jefe\").first(16)", .result = "\"effcdf6ae5eb2fa2\""},
};
/* clang-format on */

const method_family ENCODING_METHODS = {"Encodings and hashes", METHODS, COUNT_OF(METHODS)};
