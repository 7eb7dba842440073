/* value.h: the data that recipes handle.
 *
 * A value is 16 bytes, passed by copy and never changed. What it points to is borrowed from an
 * arena or from the input it was parsed from; value_copy makes one that outlives them.
 * A zeroed value is null.
 */
#pragma once

#include "base/buf.h"
#include "base/text.h"

typedef enum value_kind {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_NUMBER, /* Its digits as JSON writes them, so that nothing is rounded in passing. */
    VALUE_TEXT,   /* Valid UTF-8. */
    VALUE_BYTES,
    VALUE_TIME,
    VALUE_LIST,
    VALUE_MAP,
    VALUE_STREAM,  /* Records too many to hold. Laid out as a map that says how to open them. */
    VALUE_OMIT,    /* What omit() gives. It never stays inside a list or a map. */
    VALUE_UNKNOWN, /* Stands for what a step will give, while the engine looks ahead. */
} value_kind;

enum {
    VALUE_DATE_ONLY = 1, /* A time that is a calendar day: midnight UTC. */
};

typedef struct value value;
typedef struct shape shape;
typedef struct map_body map_body;

struct value {
    uint8_t kind, flags;
    union {
        uint32_t len;     /* Bytes, items or entries. */
        int32_t offset_s; /* A time's distance from UTC. */
        uint32_t origin;  /* Of an unknown: 1 + the index of the last step it waits for, or 0. */
    };
    union {
        bool truth;
        const char *ptr;
        int64_t time_us; /* Since 1970, UTC. */
        const value *items;
        const map_body *map;
        const text *field; /* Of an unknown that is just one field of that step's output. */
    };
};

/* The keys of a map, in order and without repeats. All rows of a file share one. */
struct shape {
    const text *keys;
    uint32_t count;
    bool loose_keys_differ; /* If known, a loose match needs no search for a better one. */
    /* Set for a file's header: each key as key_loosen gives it. Names then match whatever their
     * case and spacing, and a formula that names a missing column fails. */
    const text *loose_keys;
};

struct map_body {
    const shape *shape;
    value items[];
};

#define VALUE_NIL ((value){.kind = VALUE_NULL})

static inline value value_bool(bool truth)
{
    return (value){.kind = VALUE_BOOL, .truth = truth};
}

static inline value value_text(text utf8)
{
    return (value){.kind = VALUE_TEXT, .len = (uint32_t)utf8.len, .ptr = utf8.ptr};
}

/* NULL gives null. */
static inline value value_string(const char *utf8)
{
    return utf8 ? value_text(text_of(utf8)) : VALUE_NIL;
}

static inline value value_bytes(text bytes)
{
    return (value){.kind = VALUE_BYTES, .len = (uint32_t)bytes.len, .ptr = bytes.ptr};
}

/* `digits` must pass number_is_valid. */
static inline value value_number(text digits)
{
    return (value){.kind = VALUE_NUMBER, .len = (uint32_t)digits.len, .ptr = digits.ptr};
}

static inline value value_time(int64_t time_us, int32_t offset_s)
{
    return (value){.kind = VALUE_TIME, .offset_s = offset_s, .time_us = time_us};
}

static inline value value_list(const value *items, size_t count)
{
    return (value){.kind = VALUE_LIST, .len = (uint32_t)count, .items = items};
}

static inline value value_unknown(uint32_t origin)
{
    return (value){.kind = VALUE_UNKNOWN, .origin = origin};
}

value value_int(arena *mem, int64_t number);
bool number_is_valid(text digits); /* By JSON's grammar. */

/* The bytes of a text, number or bytes value; of anything else, none. */
static inline text value_as_text(value v)
{
    bool has_bytes = v.kind == VALUE_TEXT || v.kind == VALUE_NUMBER || v.kind == VALUE_BYTES;
    return has_bytes && v.len ? (text){v.ptr, v.len} : TEXT("");
}

static inline bool value_is_true(value v)
{
    return v.kind == VALUE_BOOL && v.truth;
}

/* The items of a list; anything else has none. */
static inline size_t list_count(value v)
{
    return v.kind == VALUE_LIST ? v.len : 0;
}

/* `fallback` unless it is a whole number, or a text that holds one. */
int64_t value_as_int(value v, int64_t fallback);

/* A scalar as it reads in a text: null is empty, a time is ISO 8601, bytes are base64.
 * False for the other kinds. */
bool value_scalar_text(arena *mem, value v, text *out);

enum {
    TIME_TEXT_BYTES = 48
};
text time_format(value time, char room[TIME_TEXT_BYTES]);

/* For messages: "a list", "text", "null". */
const char *value_kind_name(value v);

/* The same kinds, digits, keys and order. Formulas have a looser equality of their own. */
bool value_identical(value a, value b);

/* Whether an unknown stands anywhere inside. */
bool value_has_unknown(value v);

value value_copy(arena *mem, value original);
