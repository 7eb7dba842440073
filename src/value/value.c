/* value.c: what every kind of value can do. */
#include "value/value.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/encoding.h"
#include "os/clock.h"
#include "value/map.h"

value value_int(arena *mem, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    size_t at = sizeof digits;
    uint64_t left = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do {
        digits[--at] = (char)('0' + left % 10);
        left /= 10;
    } while (left > 0);
    if (number < 0)
        digits[--at] = '-';
    return value_number(text_copy(mem, (text){digits + at, sizeof digits - at}));
}

static bool skip_one_of(text digits, size_t *at, char one, char other)
{
    bool found = *at < digits.len && (digits.ptr[*at] == one || digits.ptr[*at] == other);
    *at += found;
    return found;
}

static bool skip_digits(text digits, size_t *at)
{
    size_t start = *at;
    while (*at < digits.len && digits.ptr[*at] >= '0' && digits.ptr[*at] <= '9')
        (*at)++;
    return *at > start;
}

bool number_is_valid(text digits)
{
    size_t at = 0;
    skip_one_of(digits, &at, '-', '-');
    if (!skip_one_of(digits, &at, '0', '0') && !skip_digits(digits, &at))
        return false;
    if (skip_one_of(digits, &at, '.', '.') && !skip_digits(digits, &at))
        return false;
    if (skip_one_of(digits, &at, 'e', 'E')) {
        skip_one_of(digits, &at, '+', '-');
        if (!skip_digits(digits, &at))
            return false;
    }
    return at == digits.len;
}

int64_t value_as_int(value v, int64_t fallback)
{
    int64_t number = 0;
    return text_to_int(value_as_text(v), &number) ? number : fallback;
}

text time_format(value time, char room[TIME_TEXT_BYTES])
{
    int64_t local_us = time.time_us + time.offset_s * SECOND_US;
    int fraction_us = (int)((local_us % SECOND_US + SECOND_US) % SECOND_US);
    time_t seconds = (local_us - fraction_us) / SECOND_US;
    struct tm parts;
    gmtime_r(&seconds, &parts);
    int len = snprintf(room, TIME_TEXT_BYTES, "%04d-%02d-%02d", parts.tm_year + 1900,
                       parts.tm_mon + 1, parts.tm_mday);
    if (time.flags & VALUE_DATE_ONLY)
        return text_of(room);
    len += (int)strftime(room + len, TIME_TEXT_BYTES - (size_t)len, "T%H:%M:%S", &parts);
    if (fraction_us % 1000)
        len += snprintf(room + len, TIME_TEXT_BYTES - (size_t)len, ".%06d", fraction_us);
    else if (fraction_us)
        len += snprintf(room + len, TIME_TEXT_BYTES - (size_t)len, ".%03d", fraction_us / 1000);
    int minutes = abs(time.offset_s) / 60;
    (void)snprintf(room + len, TIME_TEXT_BYTES - (size_t)len, minutes ? "%c%02d:%02d" : "Z",
                   time.offset_s < 0 ? '-' : '+', minutes / 60, minutes % 60);
    return text_of(room);
}

bool value_scalar_text(arena *mem, value v, text *out)
{
    switch (v.kind) {
    case VALUE_NULL:
    case VALUE_NUMBER:
    case VALUE_TEXT:
        *out = value_as_text(v);
        return true;
    case VALUE_BOOL:
        *out = v.truth ? TEXT("true") : TEXT("false");
        return true;
    case VALUE_BYTES:
        *out = base64_encode(mem, value_as_text(v));
        return true;
    case VALUE_TIME:
        *out = time_format(v, arena_alloc(mem, TIME_TEXT_BYTES));
        return true;
    default:
        return false;
    }
}

const char *value_kind_name(value v)
{
    static const char *const NAMES[] = {
        [VALUE_NULL] = "null",   [VALUE_BOOL] = "true or false", [VALUE_NUMBER] = "a number",
        [VALUE_TEXT] = "text",   [VALUE_BYTES] = "bytes",        [VALUE_TIME] = "a time",
        [VALUE_LIST] = "a list", [VALUE_MAP] = "a map",          [VALUE_STREAM] = "a stream",
        [VALUE_OMIT] = "omit()", [VALUE_UNKNOWN] = "unknown",
    };
    return v.kind == VALUE_TIME && (v.flags & VALUE_DATE_ONLY) ? "a date" : NAMES[v.kind];
}

static bool items_identical(const value *a, const value *b, size_t count)
{
    for (size_t i = 0; a != b && i < count; i++)
        if (!value_identical(a[i], b[i]))
            return false;
    return true;
}

static bool keys_identical(const shape *a, const shape *b)
{
    for (size_t i = 0; a != b && i < a->count; i++)
        if (!text_equal(a->keys[i], b->keys[i]))
            return false;
    return true;
}

bool value_identical(value a, value b)
{
    if (a.kind != b.kind || a.len != b.len)
        return false;
    switch (a.kind) {
    case VALUE_BOOL:
        return a.truth == b.truth;
    case VALUE_TIME:
        return a.time_us == b.time_us && a.flags == b.flags;
    case VALUE_LIST:
        return items_identical(a.items, b.items, a.len);
    case VALUE_MAP:
    case VALUE_STREAM:
        return keys_identical(a.map->shape, b.map->shape) &&
               items_identical(a.map->items, b.map->items, a.len);
    default:
        return text_equal(value_as_text(a), value_as_text(b));
    }
}

bool value_has_unknown(value v)
{
    for (size_t i = 0; i < list_count(v); i++)
        if (value_has_unknown(v.items[i]))
            return true;
    for (size_t i = 0; i < map_count(v); i++)
        if (value_has_unknown(map_item(v, i)))
            return true;
    return v.kind == VALUE_UNKNOWN;
}

/* Remembers recent shapes, so that rows which shared one still do. */
enum {
    SHAPES_REMEMBERED = 16
};

typedef struct copier {
    arena *mem;
    const shape *originals[SHAPES_REMEMBERED], *copies[SHAPES_REMEMBERED];
} copier;

static const text *copy_keys(arena *mem, const text *keys, size_t count)
{
    text *copies = keys ? arena_alloc(mem, count * sizeof *copies) : NULL;
    for (size_t i = 0; copies && i < count; i++)
        copies[i] = text_copy(mem, keys[i]);
    return copies;
}

static const shape *copy_shape(copier *c, const shape *original)
{
    size_t at = (uintptr_t)original / sizeof *original % SHAPES_REMEMBERED;
    if (c->originals[at] != original) {
        shape *copy = arena_new(c->mem, shape);
        copy->count = original->count;
        copy->loose_keys_differ = original->loose_keys_differ;
        copy->keys = copy_keys(c->mem, original->keys, original->count);
        copy->loose_keys = copy_keys(c->mem, original->loose_keys, original->count);
        c->originals[at] = original;
        c->copies[at] = copy;
    }
    return c->copies[at];
}

static value copy_value(copier *c, value original)
{
    value copy = original;
    value *items = NULL;
    switch (original.kind) {
    case VALUE_NUMBER:
    case VALUE_TEXT:
    case VALUE_BYTES:
        copy.ptr = arena_copy(c->mem, original.ptr, original.len);
        break;
    case VALUE_LIST:
        copy.items = items = arena_alloc(c->mem, original.len * sizeof *items);
        for (size_t i = 0; i < original.len; i++)
            items[i] = copy_value(c, original.items[i]);
        break;
    case VALUE_MAP:
    case VALUE_STREAM:
        copy.map = map_make(c->mem, copy_shape(c, original.map->shape), &items).map;
        for (size_t i = 0; i < original.len; i++)
            items[i] = copy_value(c, map_item(original, i));
        break;
    default:
        break;
    }
    return copy;
}

value value_copy(arena *mem, value original)
{
    return copy_value(&(copier){.mem = mem}, original);
}
