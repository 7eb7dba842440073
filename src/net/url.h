/* url.h: URLs and addresses. They are parsed by the library that will fetch them, so that the host
 * that was checked is the host that is called. */
#pragma once

#include "value/value.h"

typedef struct url {
    const char *whole;
    const char *origin; /* "https://host:port", in one spelling and without a default port. */
    const char *path;
} url;

bool url_is_absolute(const char *written);

/* Takes http and https only. A relative `written` is read as a link on the page `relative_to`,
 * which may be NULL. Errors do not repeat the URL, which may hold a password. */
status url_parse(arena *mem, const char *written, const char *relative_to, url *out, error *err);

/* `written` if it is absolute or `base` is NULL, else the two joined by one slash. */
const char *url_join(arena *mem, const char *base, const char *written);

/* A map as "a=1&b=2". Nulls are left out, and a list repeats its name. */
status form_encode(arena *mem, value fields, text *out, error *err);

/* `whole` with the map `query` in place of any parameters of the same names. */
status url_with_query(arena *mem, const char *whole, value query, const char **out, error *err);

/* The target of rel="next" in a Link header, or nothing. */
text link_next(text header);

/* Whether a numeric IPv4 or IPv6 address is on the public internet. */
bool address_is_public(const char *numeric);
