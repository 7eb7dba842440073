/* url.c: parses, joins and classes URLs and addresses. Nothing here touches the network. */
#include "net/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include "base/encoding.h"
#include "base/limits.h"
#include "value/map.h"

/* Servers seldom take more than 16 KiB. */
#define URL_BYTES_MAX (256 * KIB)

bool url_is_absolute(const char *written)
{
    size_t scheme_len = strcspn(written, ":/?#");
    return scheme_len > 0 && strncmp(written + scheme_len, "://", 3) == 0;
}

/* Spaces and letters beyond ASCII are escaped, as a browser does. The host is left as it is. */
static const char *escape_loose_bytes(arena *mem, const char *written)
{
    const char *path = written;
    if (url_is_absolute(written)) {
        path = strstr(written, "://") + 3;
        path += strcspn(path, "/?#");
    }
    buf out = buf_make(3 * URL_BYTES_MAX + 1);
    for (const char *at = written; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (at >= path && (byte == ' ' || byte >= 0x80))
            buf_format(&out, "%%%02X", byte);
        else
            buf_add_byte(&out, *at);
    }
    return buf_take(&out, mem).ptr;
}

static const char *part_of(arena *mem, CURLU *parsed, CURLUPart part, unsigned flags)
{
    char *found = NULL;
    (void)curl_url_get(parsed, part, &found, flags);
    const char *copy = text_string(mem, text_of(found));
    curl_free(found);
    return copy;
}

static status read_parts(arena *mem, CURLU *parsed, url *out, error *err)
{
    const char *scheme = part_of(mem, parsed, CURLUPART_SCHEME, 0);
    if (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0)
        return error_set(err, STATUS_INVALID,
                         "the URL must start with https:// or http://, not %s:", scheme);
    const char *host = text_lower(mem, text_of(part_of(mem, parsed, CURLUPART_HOST, 0))).ptr;
    const char *port = part_of(mem, parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    *out = (url){
        .whole = part_of(mem, parsed, CURLUPART_URL, 0),
        .origin = string_format(mem, "%s://%s%s%s", scheme, host, *port ? ":" : "", port),
        .path = part_of(mem, parsed, CURLUPART_PATH, 0),
    };
    return STATUS_OK;
}

status url_parse(arena *mem, const char *written, const char *relative_to, url *out, error *err)
{
    if (strlen(written) > URL_BYTES_MAX)
        return error_set(err, STATUS_TOO_LARGE, "the URL is longer than %zu bytes", URL_BYTES_MAX);
    if (!relative_to && !url_is_absolute(written))
        return error_set(err, STATUS_INVALID,
                         "the URL must start with https:// or http://; a path alone needs a "
                         "connection that has a `url`");
    CURLU *parsed = curl_url();
    CURLUcode problem =
        relative_to ? curl_url_set(parsed, CURLUPART_URL, relative_to, 0) : CURLUE_OK;
    if (problem == CURLUE_OK)
        problem = curl_url_set(parsed, CURLUPART_URL, escape_loose_bytes(mem, written), 0);
    status outcome = problem == CURLUE_OK
                         ? read_parts(mem, parsed, out, err)
                         : error_set(err, STATUS_INVALID,
                                     "the URL is malformed (%s); pass data through url_encode()",
                                     curl_url_strerror(problem));
    curl_url_cleanup(parsed);
    return outcome;
}

const char *url_join(arena *mem, const char *base, const char *written)
{
    if (!base || url_is_absolute(written))
        return written;
    text query = text_of(base);
    text stem = text_cut(&query, '?');
    bool adds_path = *written && *written != '?';
    if (adds_path && text_ends_with(stem, TEXT("/")))
        stem.len--;
    const char *before_query = strchr(written, '?') ? "&" : "?";
    return string_format(mem, "%.*s%s%s%s%.*s", TEXT_ARGS(stem),
                         adds_path && *written != '/' ? "/" : "", written,
                         query.len ? before_query : "", TEXT_ARGS(query));
}

static status add_fields(arena *mem, value fields, buf *out, error *err)
{
    for (size_t i = 0; i < map_count(fields); i++) {
        value given = map_item(fields, i);
        value items = given.kind == VALUE_LIST ? given : value_list(&given, 1);
        for (size_t j = 0; j < items.len; j++) {
            text written;
            if (items.items[j].kind == VALUE_NULL)
                continue;
            if (!value_scalar_text(mem, items.items[j], &written))
                return error_set(err, STATUS_INVALID,
                                 "the parameter `%.*s` holds %s; make it text, with to_json() "
                                 "for instance",
                                 TEXT_ARGS(map_key(fields, i)), value_kind_name(items.items[j]));
            if (out->len)
                buf_add_byte(out, '&');
            buf_add(out, percent_encode(mem, map_key(fields, i)));
            buf_add_byte(out, '=');
            buf_add(out, percent_encode(mem, written));
        }
    }
    if (buf_failed(out))
        return error_set(err, STATUS_TOO_LARGE, "the parameters need more than %zu bytes",
                         out->limit_bytes);
    return STATUS_OK;
}

status form_encode(arena *mem, value fields, text *out, error *err)
{
    buf form = buf_make(LIMIT_RECORD_BYTES);
    status outcome = add_fields(mem, fields, &form, err);
    *out = buf_take(&form, mem);
    return outcome;
}

status url_with_query(arena *mem, const char *whole, value query, const char **out, error *err)
{
    if (map_count(query) == 0) {
        *out = whole;
        return STATUS_OK;
    }
    text old = {whole, strcspn(whole, "#")};
    text stem = text_cut(&old, '?');
    buf kept = buf_make(URL_BYTES_MAX);
    while (old.len) {
        text pair = text_cut(&old, '&');
        text rest = pair;
        text name;
        if (percent_decode(mem, text_cut(&rest, '='), true, &name) && map_find(query, name))
            continue;
        if (kept.len)
            buf_add_byte(&kept, '&');
        buf_add(&kept, pair);
    }
    status outcome = add_fields(mem, query, &kept, err);
    *out = string_format(mem, "%.*s%s%.*s", TEXT_ARGS(stem), kept.len ? "?" : "",
                         TEXT_ARGS(buf_text(&kept)));
    buf_free(&kept);
    return outcome;
}

static bool relates_as_next(text parameters)
{
    while (parameters.len) {
        text relations = text_cut(&parameters, ';');
        if (!text_equal_nocase(text_trim(text_cut(&relations, '=')), TEXT("rel")))
            continue;
        relations = text_trim(text_cut(&relations, ','));
        if (relations.len >= 2 && relations.ptr[0] == '"')
            relations = text_slice(relations, 1, relations.len - 1);
        while (relations.len)
            if (text_equal_nocase(text_cut(&relations, ' '), TEXT("next")))
                return true;
    }
    return false;
}

text link_next(text header)
{
    text_cut(&header, '<');
    while (header.len) {
        text link = text_cut(&header, '>');
        if (relates_as_next(text_cut(&header, '<')))
            return link;
    }
    return TEXT("");
}

/* IANA's special-purpose ranges that are not globally reachable, and multicast. */
static bool ipv4_is_public(const uint8_t bytes[4])
{
    static const struct {
        uint8_t first[4];
        int bits;
    } RESERVED[] = {
        {{0}, 8},         {{10}, 8},       {{100, 64}, 10},      {{127}, 8},
        {{169, 254}, 16}, {{172, 16}, 12}, {{192, 0, 0}, 24},    {{192, 0, 2}, 24},
        {{192, 168}, 16}, {{198, 18}, 15}, {{198, 51, 100}, 24}, {{203, 0, 113}, 24},
        {{224}, 3},
    };
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++) {
        uint32_t difference = 0;
        for (size_t j = 0; j < 4; j++)
            difference = difference << 8 | (uint32_t)(bytes[j] ^ RESERVED[i].first[j]);
        if (difference >> (32 - RESERVED[i].bits) == 0)
            return false;
    }
    return true;
}

bool address_is_public(const char *numeric)
{
    static const uint8_t MAPPED[12] = {[10] = 0xff, [11] = 0xff};
    static const uint8_t NAT64[12] = {0x00, 0x64, 0xff, 0x9b};
    uint8_t bytes[16];
    if (inet_pton(AF_INET, numeric, bytes) == 1)
        return ipv4_is_public(bytes);
    if (inet_pton(AF_INET6, numeric, bytes) != 1)
        return false;

    /* Three kinds of IPv6 address are an IPv4 one in disguise. */
    unsigned first = (unsigned)bytes[0] << 8 | bytes[1];
    unsigned second = (unsigned)bytes[2] << 8 | bytes[3];
    if (memcmp(bytes, MAPPED, sizeof MAPPED) == 0 || memcmp(bytes, NAT64, sizeof NAT64) == 0)
        return ipv4_is_public(bytes + 12);
    if (first == 0x2002)
        return ipv4_is_public(bytes + 2);
    bool reserved = first == 0x2001 && (second < 0x200 || second == 0xdb8);
    return first >> 13 == 1 && !reserved; /* Only 2000::/3 is global. */
}
