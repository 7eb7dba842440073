/* hosts.c: finds the steps whose URL's host a record could choose. Their requests are kept from
 * private addresses; a host that comes from the recipe, its inputs or properties is trusted. */
#include "recipe/loader.h"

/* Every value is stood in for by an unknown, whose origin says whether data has a part in it. */
enum {
    FROM_AUTHOR,
    FROM_DATA
};

/* Where the path or the query starts, from `at` on, or the end. */
static size_t path_start(text written, size_t at)
{
    for (; at < written.len; at++) {
        if (text_starts_with(text_slice(written, at, written.len), TEXT("://")))
            at += 2;
        else if (written.ptr[at] == '/' || written.ptr[at] == '?')
            break;
    }
    return at;
}

/* In a formula, the path must start in a quoted text to which the rest is only added. Gives the
 * formula up to that text's closing quote, or nothing. */
static text formula_through(text written, size_t at)
{
    at += strcspn(written.ptr + at, "\"'");
    if (at == written.len)
        return TEXT("");
    text rest = text_trim(text_slice(written, at + 1, written.len));
    return text_starts_with(rest, TEXT("+")) ? text_slice(written, 0, at + 1) : TEXT("");
}

const formula *hosts_compile(loader *l, const yaml_node *url)
{
    const formula *compiled = NULL;
    error ignored;
    text written = url->scalar;
    size_t at = path_start(written, 0);
    yaml_node start = *url;
    start.unquoted = false;
    start.scalar = text_starts_with(written, TEXT("="))
                       ? formula_through(written, at)
                       : text_slice(written, 0, at + (at < written.len));
    start.scalar = text_copy(l->mem, start.scalar);
    /* A cut that falls inside brackets does not compile, and then the whole URL counts. */
    if (start.scalar.len && scope_compile(l, &start, &compiled, &ignored) == STATUS_OK)
        return compiled;
    return scope_compile(l, url, &compiled, &ignored) == STATUS_OK ? compiled : NULL;
}

static uint32_t origin_of(value v)
{
    uint32_t origin = v.kind == VALUE_UNKNOWN ? v.origin : FROM_AUTHOR;
    for (size_t i = 0; i < list_count(v); i++)
        origin |= origin_of(v.items[i]);
    for (size_t i = 0; i < map_count(v); i++)
        origin |= origin_of(map_item(v, i));
    return origin;
}

static value trace(const formula *f, const formula_env *env)
{
    bool failed = false;
    value result = formula_eval_partial(f, env, &failed);
    return failed ? value_unknown(FROM_DATA) : result;
}

/* A called recipe's inputs are told apart, since a host is often passed beside a record. */
static value trace_inputs(const formula *f, const formula_env *env)
{
    value inputs = trace(f, env);
    map_builder each = {.mem = env->mem};
    for (size_t i = 0; i < map_count(inputs); i++)
        map_put(&each, map_key(inputs, i), value_unknown(origin_of(map_item(inputs, i))));
    return inputs.kind == VALUE_MAP ? map_finish(&each) : inputs;
}

/* True if a variable was newly found to hold data, which steps before this one may read. */
static bool follow(step *s, value *slots, arena *mem)
{
    formula_env env = {.mem = mem, .slots = slots};
    if (s->kind == STEP_FOR && s->formula)
        slots[s->name_slot] = value_unknown(origin_of(trace(s->formula, &env)));
    if (s->kind == STEP_CALL)
        slots[s->name_slot] = trace_inputs(s->formula, &env);
    if (s->action.host)
        s->action.host_from_data = origin_of(trace(s->action.host, &env)) == FROM_DATA;
    bool spread = false;
    for (size_t i = 0; i < s->assignment_count; i++) {
        value *variable = &slots[s->assignments[i].slot];
        if (variable->origin == FROM_AUTHOR &&
            origin_of(trace(s->assignments[i].value, &env)) == FROM_DATA) {
            *variable = value_unknown(FROM_DATA);
            spread = true;
        }
    }
    return spread;
}

void hosts_trace(loader *l)
{
    const recipe *loaded = l->out;
    value *slots = arena_array(&l->scratch, value, loaded->slot_count);
    for (size_t i = 0; i < loaded->slot_count; i++)
        slots[i] = value_unknown(i == SLOT_INPUT || i == SLOT_PROPERTY ? FROM_AUTHOR : FROM_DATA);
    bool has_urls = false;
    for (size_t i = 0; i < loaded->step_count; i++) {
        const step *s = loaded->all_steps[i];
        has_urls = has_urls || s->action.host;
        for (size_t k = 0; k < s->assignment_count; k++)
            slots[s->assignments[k].slot] = value_unknown(FROM_AUTHOR);
    }
    arena_mark start = arena_here(&l->scratch);
    for (bool spread = has_urls; spread; arena_rewind(&l->scratch, start)) {
        spread = false;
        for (size_t i = 0; i < loaded->step_count; i++)
            spread = follow(loaded->all_steps[i], slots, &l->scratch) || spread;
    }
}
