/* call.c: checks a call's receiver and arguments against the table, so that no method has to. */
#include "formula/method.h"
#include "value/decimal.h"

enum {
    /* Items that share a long text add up, so a longer list is always measured. */
    UNMEASURED_ITEMS_MAX = 16,
    BYTES_PER_STEP = 8,
};

static const char *advice_for(value given, unsigned wanted)
{
    if (given.kind == VALUE_TEXT && (wanted & (IS_NUMBER | IS_INTEGER)))
        return "; convert it with to_number()";
    if (given.kind == VALUE_TEXT && (wanted & IS_TIME))
        return "; convert it with to_time() or to_date()";
    if (given.kind > VALUE_NULL && given.kind < VALUE_LIST && (wanted & IS_TEXT))
        return "; convert it with to_s()";
    return "";
}

static bool is_acceptable(const parameter *p, value given)
{
    int64_t whole = 0;
    if (p->kinds & 1U << given.kind)
        return true;
    if (given.kind == VALUE_NUMBER)
        return (p->kinds & IS_INTEGER) && decimal_to_int(value_as_text(given), &whole);
    return given.kind == VALUE_NULL && p->is_optional;
}

static bool eval_arguments(call *c, size_t count)
{
    const method *m = c->node->method;
    for (size_t i = 0; i < count; i++) {
        const node *written = c->arg_nodes[i];
        if (written->kind == NODE_FUNCTION) {
            c->args[i] = VALUE_NIL;
            continue;
        }
        value given = c->args[i] = run_operand(c->run, written);
        if (value_failed(given))
            return false;
        const parameter *p = &m->parameters[i];
        if (!is_acceptable(p, given)) {
            run_report(c->run, written, "the %s of %s() must be %s, but this is %s%s", p->name,
                       m->name, method_kinds_name(c->mem, p->kinds), run_describe(c->run, given),
                       advice_for(given, p->kinds));
            return false;
        }
    }
    return true;
}

static size_t steps_for(const method *m, value self)
{
    if (m->is_instant)
        return 1;
    return 1 + (value_is_collection(self) ? self.len : value_as_text(self).len / BYTES_PER_STEP);
}

value call_eval(run *r, const node *n)
{
    const method *m = n->method;
    bool has_receiver = m->receivers != 0;
    call c; /* Not cleared: only the declared arguments are read. */
    c.run = r;
    c.mem = r->mem;
    c.node = n;
    c.arg_nodes = n->items + has_receiver;
    c.self = has_receiver ? run_operand(r, n->items[0]) : VALUE_NIL;
    if (has_receiver && !(m->receivers & 1U << c.self.kind)) {
        if (c.self.kind == VALUE_NULL || value_failed(c.self))
            return c.self;
        return run_fail(r, n, "%s() works on %s, but this is %s%s", m->name,
                        method_kinds_name(r->mem, m->receivers), run_describe(r, c.self),
                        advice_for(c.self, m->receivers));
    }
    if (n->count > has_receiver && !eval_arguments(&c, n->count - has_receiver))
        return FAILED;
    if ((m->need && !run_may_use_host(r)) || !run_spend(r, n, steps_for(m, c.self)))
        return FAILED;
    value result = m->run(&c);
    if (value_is_collection(result) && (!m->is_shallow || result.len > UNMEASURED_ITEMS_MAX))
        r->must_measure = true;
    return result;
}

int64_t call_int(const call *c, size_t arg, int64_t fallback)
{
    if (c->args[arg].kind == VALUE_NUMBER)
        decimal_to_int(value_as_text(c->args[arg]), &fallback);
    return fallback;
}

value call_apply(call *c, size_t arg, value first, value second)
{
    run *r = c->run;
    const node *function = c->arg_nodes[arg];
    if (function->kind != NODE_FUNCTION) {
        value picked = c->args[arg].kind == VALUE_TEXT
                           ? run_field(r, function, first, value_as_text(c->args[arg]))
                           : first;
        r->must_measure |= value_is_collection(picked);
        return picked;
    }
    if (!run_spend(r, c->node, function->weight))
        return FAILED;
    r->locals[function->locals.first] = first;
    if (function->locals.count > 1)
        r->locals[function->locals.first + 1] = second;
    const node *body = function->items[0];
    value result = run_operand(r, body);
    if (!body->is_shallow && value_is_collection(result))
        r->must_measure = true;
    return result;
}

value call_apply_at(call *c, size_t arg, size_t index)
{
    const node *function = c->arg_nodes[arg];
    bool takes_two = function->kind == NODE_FUNCTION && function->locals.count > 1;
    if (c->self.kind == VALUE_LIST)
        return call_apply(c, arg, c->self.items[index],
                          takes_two ? value_int(c->mem, (int64_t)index) : VALUE_NIL);
    if (!takes_two)
        return call_fail(c, "on a map, %s() takes a function of the key and the value: (k, v) => …",
                         call_name(c));
    return call_apply(c, arg, value_text(map_key(c->self, index)), map_item(c->self, index));
}

value *call_items(call *c, size_t count)
{
    if (count > LIMIT_DOCUMENT_BYTES / sizeof(value)) {
        run_report(c->run, c->node, "%s() would give more than %zu items, the most in one list",
                   call_name(c), LIMIT_DOCUMENT_BYTES / sizeof(value));
        return NULL;
    }
    return run_spend(c->run, c->node, count) ? arena_alloc(c->mem, count * sizeof(value)) : NULL;
}
