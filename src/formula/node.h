/* node.h: a compiled formula is a tree of these, and a `run` is one walk over it.
 *
 * Inside this folder a function gives its value directly, which keeps it in registers. A failure
 * is the value FAILED, with the reason left in the run's error.
 */
#pragma once

#include <stdatomic.h>

#include "base/limits.h"
#include "formula/formula.h"
#include "value/map.h"

enum {
    FORMULA_NESTING_MAX = 100,    /* Brackets inside brackets. */
    FORMULA_HEIGHT_MAX = 1000,    /* With chains such as a + b + c, which recurse as well. */
    FORMULA_LOCALS_MAX = 32,      /* Parameters of functions inside one another. */
    FORMULA_STEPS_MAX = 200000000 /* A few seconds' work. */
};

/* What one evaluation may allocate, counting what it builds along the way. */
#define FORMULA_MEMORY_BYTES (1024 * MIB)

typedef enum node_kind {
    NODE_CONSTANT,
    NODE_SLOT,
    NODE_LOCAL,
    NODE_FIELD,
    NODE_INDEX,
    NODE_LIST,
    NODE_MAP,
    NODE_ENTRIES, /* A map in which streams stay streams. */
    NODE_PAIRS,   /* A map with computed keys: the items are keys and values in turn. */
    NODE_TEMPLATE,
    NODE_NOT,
    NODE_NEGATE,
    NODE_AND,
    NODE_OR,
    NODE_DEFAULT,
    NODE_IF,
    NODE_OPERATOR,
    NODE_FILTER,
    NODE_CALL,     /* The items are the receiver, if any, then one for each parameter. */
    NODE_FUNCTION, /* x => …; like the next, only ever an argument. */
    NODE_PATTERN,
} node_kind;

typedef enum operation {
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_MODULO,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_IN,
} operation;

typedef struct node {
    node_kind kind;
    uint32_t count;
    const struct node **items;
    union {
        value constant;
        uint32_t slot; /* Or a local's index. */
        struct {
            text name, loose_name;
            atomic_uint
                *hint; /* Where it was last found. Only ever a guess, so threads share it. */
        } field;
        const shape *keys;
        operation operation;
        formula_filter filter;
        const struct method *method;
        struct {
            uint32_t first, count;
        } locals;
    };
    /* A list or map that it gives is no deeper than the formula, or is already due for measuring.
     */
    bool is_shallow;
    bool varies;           /* It cannot be worked out when compiling. */
    uint32_t lowest_local; /* The outermost parameter that it reads and does not bind itself. */
    uint32_t height, weight;
    const yaml_node *source; /* NULL if it was not written in a file. */
    size_t offset;
} node;

struct formula {
    const node *root;
    const uint32_t *reads;
    size_t read_count;
    bool is_volatile;
};

typedef struct run {
    arena *mem;
    const value *slots;
    formula_host *host;
    error *err;
    int64_t steps_left;
    size_t held_bytes_max;
    bool must_measure; /* The result may be too deep or too large. */
    bool looks_ahead, wanted_host;
    bool holds_secret;
    value locals[FORMULA_LOCALS_MAX]; /* Not cleared: each is set before it is read. */
} run;

enum {
    VALUE_FAILED = VALUE_UNKNOWN + 1
};

#define FAILED ((value){.kind = VALUE_FAILED})

static inline bool value_failed(value v)
{
    return __builtin_expect(v.kind == VALUE_FAILED, false);
}

/* Declares `name`, or passes a failure up. */
#define LET(name, expression)                                                                      \
    value name = (expression);                                                                     \
    if (value_failed(name))                                                                        \
    return FAILED

static inline bool value_is_collection(value v)
{
    return v.kind == VALUE_LIST || v.kind == VALUE_MAP;
}

static inline void run_start(run *r, const formula_env *env, error *err)
{
    r->mem = env->mem;
    r->slots = env->slots;
    r->host = env->host;
    r->err = err;
    r->steps_left = FORMULA_STEPS_MAX;
    r->held_bytes_max = env->mem->held_bytes + FORMULA_MEMORY_BYTES;
    r->must_measure = r->looks_ahead = r->wanted_host = r->holds_secret = false;
}

/* eval.c */
extern value (*const NODE_EVALUATORS[])(run *r, const node *n);

static inline value run_node(run *r, const node *n)
{
    if (n->kind == NODE_CONSTANT)
        return n->constant;
    if (n->kind == NODE_SLOT)
        return r->slots[n->slot];
    return NODE_EVALUATORS[n->kind](r, n);
}

/* Runs the node, and checks the size and depth of its result. */
value run_whole(run *r, const node *n);

/* `base.name`, without a hint. */
value run_field(run *r, const node *at, value base, text name);

/* True or false; null counts as false, and anything else fails. */
value run_condition(run *r, const node *at, value v);

/* A scalar other than null, as a text. */
value run_map_key(run *r, const node *at, value key);

value map_without_omitted(arena *mem, value map);

/* run.c */
void run_report(run *r, const node *at, const char *format, ...) PRINTF_LIKE(3);
#define run_fail(r, at, ...) (run_report((r), (at), __VA_ARGS__), FAILED)

/* For messages: `text "abc"`, `the number 5`, `a list`. */
const char *run_describe(run *r, value v);

void run_report_spent(run *r, const node *at);

/* False, with the error set, once the run has used up its work or its memory. */
static inline bool run_spend(run *r, const node *at, size_t steps)
{
    r->steps_left -= (int64_t)steps;
    if (__builtin_expect(r->steps_left >= 0 && r->mem->held_bytes <= r->held_bytes_max, true))
        return true;
    run_report_spent(r, at);
    return false;
}

/* `v`, unless it is too deep or too large to walk. */
value run_measure(run *r, const node *at, value v);

/* False, and the caller must fail, if the run is only looking ahead. */
bool run_may_use_host(run *r);

value run_read_stream(run *r, const node *at, value stream);

/* Runs a node whose value will be looked into, so that a stream becomes a list. */
static inline value run_operand(run *r, const node *n)
{
    value v = run_node(r, n);
    return v.kind == VALUE_STREAM ? run_read_stream(r, n, v) : v;
}

/* As "${…}" inserts it: null is empty, and a list or a map is JSON. */
value run_to_text(run *r, const node *at, value v);

/* operators.c */
value run_operation(run *r, const node *at, operation op, value a, value b);
value run_equal(run *r, const node *at, value a, value b);
bool run_compare(run *r, const node *at, value a, value b, int *order);

/* Bytes that are the same for equal values, as a text. */
value run_key(run *r, const node *at, value v);

/* writer.c: builds a text in an arena. Start with `{.mem = mem}`. */
typedef struct writer {
    arena *mem;
    char *bytes;
    size_t len, capacity;
    bool failed; /* It passed LIMIT_RECORD_BYTES. Sticky. */
} writer;

void writer_add(writer *out, text bytes);
void writer_repeat(writer *out, text bytes, size_t times);
value writer_finish(writer *out, run *r, const node *at);

static inline void writer_add_byte(writer *out, char byte)
{
    writer_add(out, (text){&byte, 1});
}
