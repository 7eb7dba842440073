/* functions.c: what is called without a receiver. */
#include <sodium.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "formula/calendar.h"
#include "formula/method.h"

value call_now(const call *c)
{
    formula_host *host = c->run->host;
    return value_time(host && host->now_us ? host->now_us(host) : clock_now_us(), 0);
}

static value now(call *c)
{
    value time = call_now(c);
    text zone = call_text(c, 0, "UTC");
    return zone_offset_at(zone, time.time_us, &time.offset_s)
               ? time
               : fail_for_zone(c->run, c->node, zone);
}

static value today(call *c)
{
    LET(time, now(c));
    return date_of(civil_of(time));
}

static value uuid(call *c)
{
    uint8_t random[UUID_BYTES];
    formula_host *host = c->run->host;
    if (host && host->random_bytes)
        host->random_bytes(host, random);
    else
        randombytes_buf(random, sizeof random);
    return value_text(uuid_format(c->mem, random));
}

static value omit(call *c)
{
    return (value){.kind = VALUE_OMIT};
}

static value env(call *c)
{
    const char *name = text_string(c->mem, call_text(c, 0, ""));
    const char *found = getenv(name);
    if (!found && !call_has(c, 1))
        return call_fail(c,
                         "the environment variable %s is not set; set it, or give a default as "
                         "env(\"%s\", \"…\")",
                         name, name);
    if (found && text_utf8_prefix(text_of(found)) != strlen(found))
        return call_fail(c, "the environment variable %s is not valid UTF-8", name);
    return found ? value_text(text_copy(c->mem, text_of(found))) : c->args[1];
}

static value secret(call *c)
{
    formula_host *host = c->run->host;
    if (!host || !host->secret)
        return call_fail(c, "secrets cannot be read here");
    text found = {0};
    if (host->secret(host, c->mem, call_text(c, 0, ""), &found, c->run->err) != STATUS_OK)
        return call_fail(c, "%s", c->run->err->message);
    c->run->holds_secret = true;
    return value_text(found);
}

static value range(call *c)
{
    int64_t from = call_has(c, 1) ? call_int(c, 0, 0) : 0;
    int64_t to = call_int(c, call_has(c, 1) ? 1 : 0, 0);
    size_t count = to > from ? (size_t)(to - from) : 0;
    value *items = call_items(c, count);
    for (size_t i = 0; items && i < count; i++)
        items[i] = value_int(c->mem, from + (int64_t)i);
    return items ? value_list(items, count) : FAILED;
}

static value coalesce(call *c)
{
    for (size_t i = 0; i < c->args[0].len; i++)
        if (!value_is_blank(c->args[0].items[i]))
            return c->args[0].items[i];
    return VALUE_NIL;
}

static value date(call *c)
{
    int64_t year = call_int(c, 0, 0);
    int64_t month = call_int(c, 1, 0);
    int64_t day = call_int(c, 2, 0);
    if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 ||
        day > days_in_month((int)year, (int)month))
        return call_fail(c, "there is no day %lld in month %lld of the year %lld", (long long)day,
                         (long long)month, (long long)year);
    return date_of((civil){.year = (int)year, .month = (int)month, .day = (int)day});
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "if", .variant = NODE_IF,
     .parameters = {NEEDS("condition", IS_BOOL), NEEDS("then", IS_ANY), MAY_TAKE("else", IS_ANY)},
     .help = "One value or the other. Only the chosen one is worked out.",
     .example = "if(2 > 1, \"yes\", \"no\")", .result = "\"yes\""},
    {.name = "omit", .run = omit,
     .help = "Leaves a field out of its map, or an item out of its list.",
     .example = "{a: 1, b: null ?? omit()}", .result = "{\"a\":1}"},
    {.name = "coalesce", .run = coalesce, .parameters = {MANY("values")},
     .help = "The first value that is not blank, or null.",
     .example = "coalesce(null, \" \", \"c\")", .result = "\"c\""},
    {.name = "range", .run = range, .is_shallow = true,
     .parameters = {NEEDS("from", IS_INTEGER), MAY_TAKE("to", IS_INTEGER)},
     .help = "The whole numbers from the first up to, but not including, the second. Given one "
             "number, it counts from 0.",
     .example = "range(3)", .result = "[0,1,2]"},
    {.name = "date", .run = date,
     .parameters = {NEEDS("year", IS_INTEGER), NEEDS("month", IS_INTEGER), NEEDS("day", IS_INTEGER)},
     .help = "A date from its parts.",
     .example = "date(2024, 2, 29)", .result = "\"2024-02-29\""},
    {.name = "now", .run = now, .need = NEEDS_HOST, .parameters = {MAY_TAKE("zone", IS_TEXT)},
     .help = "The present time, in UTC or the given zone.",
     .example = "now() > date(2020, 1, 1)", .result = "true"},
    {.name = "today", .run = today, .need = NEEDS_HOST, .parameters = {MAY_TAKE("zone", IS_TEXT)},
     .help = "The present date, in UTC or the given zone.",
     .example = "today(\"Asia/Tokyo\")"},
    {.name = "uuid", .run = uuid, .need = NEEDS_HOST,
     .help = "A random UUID.",
     .example = "uuid().length()", .result = "36"},
    {.name = "env", .run = env, .need = NEEDS_ENV,
     .parameters = {NEEDS("name", IS_TEXT), MAY_TAKE("default", IS_ANY)},
     .help = "An environment variable. Only in galley.yaml. One that is not set is an error, unless "
             "there is a default.",
     .example = "env(\"CRM_REGION\", \"eu\")", .result = "\"eu\""},
    {.name = "secret", .run = secret, .need = NEEDS_SECRETS, .parameters = {NEEDS("name", IS_TEXT)},
     .help = "A stored secret. Only in a connection.",
     .example = "secret(\"crm_token\")"},
};
/* clang-format on */

const method_family FUNCTIONS = {"Functions", METHODS, COUNT_OF(METHODS)};
