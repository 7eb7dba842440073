/* method.h: how methods and functions are declared, and what they are given.
 *
 * To add a family, write methods_NAME.c with a table like its neighbours', and name the family
 * below and in method.c. Checking calls, the reference in docs/ and the tests of the examples all
 * come from the tables.
 */
#pragma once

#include "formula/node.h"

/* What a receiver or an argument may be. */
enum {
    IS_NULL = 1 << VALUE_NULL,
    IS_BOOL = 1 << VALUE_BOOL,
    IS_NUMBER = 1 << VALUE_NUMBER,
    IS_TEXT = 1 << VALUE_TEXT,
    IS_BYTES = 1 << VALUE_BYTES,
    IS_TIME = 1 << VALUE_TIME,
    IS_LIST = 1 << VALUE_LIST,
    IS_MAP = 1 << VALUE_MAP,
    IS_VALUE = IS_BOOL | IS_NUMBER | IS_TEXT | IS_BYTES | IS_TIME | IS_LIST | IS_MAP,
    IS_ANY = IS_VALUE | IS_NULL,
    /* Only for arguments. */
    IS_INTEGER = 1 << 16,
    IS_FUNCTION = 1 << 17,
    IS_PATTERN = 1 << 18,
    IS_SELECTOR = IS_FUNCTION | IS_TEXT, /* A text names a field. */
};

enum {
    PARAMETERS_MAX = 4
};

typedef struct parameter {
    const char *name;
    unsigned kinds;
    bool is_optional; /* It is null when left out. */
    bool repeats;     /* It takes all that remain, and the method gets them as a list. */
} parameter;

/* clang-format off */
#define NEEDS(called, allowed) {.name = (called), .kinds = (allowed)}
#define MAY_TAKE(called, allowed) {.name = (called), .kinds = (allowed), .is_optional = true}
#define MANY(called) {.name = (called), .kinds = IS_LIST, .repeats = true}
/* clang-format on */

typedef struct call {
    run *run;
    arena *mem;
    const node *node;
    const node *const *arg_nodes;
    value self;
    value args[PARAMETERS_MAX]; /* Of the declared kinds. A function stands here as null. */
} call;

typedef enum method_need {
    NEEDS_NOTHING,
    NEEDS_HOST, /* The clock or chance. */
    NEEDS_ENV,
    NEEDS_SECRETS,
} method_need;

typedef struct method {
    const char *name;
    const char *alias;
    unsigned receivers; /* None for a function. Without IS_NULL, a null receiver gives null. */
    parameter parameters[PARAMETERS_MAX];
    value (*run)(call *c);
    int variant; /* For methods that share a `run`. */
    method_need need;
    bool is_instant; /* Its work does not grow with the receiver. */
    bool is_shallow; /* It gives a list of scalars, or of what call_apply gave. */
    const char *help;
    const char *example;
    const char *result; /* As JSON. NULL if it differs from run to run. */
} method;

typedef struct method_family {
    const char *title;
    const method *methods;
    size_t count;
} method_family;

extern const method_family FUNCTIONS, GENERAL_METHODS, TEXT_METHODS, SEQUENCE_METHODS,
    PATTERN_METHODS, NUMBER_METHODS, LIST_METHODS, ITERATION_METHODS, MAP_METHODS, TIME_METHODS,
    ENCODING_METHODS, CLEANING_METHODS, RELTIO_METHODS, WORKATO_METHODS;

/* NULL-terminated. */
const method_family *const *method_families(void);

const method *method_find(text name, bool has_receiver);
text method_suggest(text name, bool has_receiver); /* Empty if none is close. */
size_t method_parameter_count(const method *m);
const char *method_signature(arena *mem, const method *m); /* "split(separator?)" */
const char *method_kinds_name(arena *mem, unsigned kinds); /* "text or a list" */

/* docs/methods.md. */
void method_write_reference(buf *out);

/* call.c */
value call_eval(run *r, const node *n);

#define call_fail(c, ...) run_fail((c)->run, (c)->node, __VA_ARGS__)

static inline int call_variant(const call *c)
{
    return c->node->method->variant;
}

static inline const char *call_name(const call *c)
{
    return c->node->method->name;
}

static inline bool call_has(const call *c, size_t arg)
{
    return c->args[arg].kind != VALUE_NULL || c->arg_nodes[arg]->kind == NODE_FUNCTION;
}

static inline bool call_has_pattern(const call *c, size_t arg)
{
    return c->arg_nodes[arg]->kind == NODE_PATTERN;
}

static inline text call_text(const call *c, size_t arg, const char *fallback)
{
    return c->args[arg].kind == VALUE_NULL ? text_of(fallback) : value_as_text(c->args[arg]);
}

static inline value call_finish(call *c, writer *out)
{
    return writer_finish(out, c->run, c->node);
}

/* Of an IS_INTEGER argument. */
int64_t call_int(const call *c, size_t arg, int64_t fallback);

/* Calls the argument if it is a function, takes that field of `first` if it is a text, and gives
 * `first` if it was left out. A function need not take `second`. */
value call_apply(call *c, size_t arg, value first, value second);

/* Applies it to an item of the receiver: a list's item and index, or a map's key and value. */
value call_apply_at(call *c, size_t arg, size_t index);

/* Room for a list that may be longer than the receiver. NULL, with the error set, if too long. */
value *call_items(call *c, size_t count);

/* What several families need. */
value call_now(const call *c);
bool value_is_blank(value v);

/* Reads true, yes, y, t, 1 and their opposites, in any case. False for anything else. */
bool value_as_truth(value v, bool *out);
