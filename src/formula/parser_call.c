/* parser_call.c: reads a call's arguments and binds them to the method's parameters. */
#include "formula/parser.h"

enum {
    FUNCTION_PARAMETERS_MAX = 2
};

typedef struct arguments {
    node_list placed;
    node_list named; /* Keys and values in turn. */
} arguments;

/* Takes "x =>" or "(x, y) =>". Gives the number of names, or 0 with nothing taken. */
static uint32_t take_function_head(parser *p, text names[FUNCTION_PARAMETERS_MAX])
{
    size_t start = p->at;
    bool is_enclosed = parser_take(p, "(");
    uint32_t count = 0;
    do
        names[count++] = parser_take_name(p);
    while (is_enclosed && count < FUNCTION_PARAMETERS_MAX && parser_take(p, ","));
    if (names[0].len && names[count - 1].len && (!is_enclosed || parser_take(p, ")")) &&
        parser_take(p, "=>"))
        return count;
    p->at = start;
    return 0;
}

static const node *parse_function(parser *p, size_t offset, const text *names, uint32_t count)
{
    if (p->local_count + count > FORMULA_LOCALS_MAX)
        return parser_fail(p, offset,
                           "functions are nested too deep; split the formula with `set`");
    node draft = {.kind = NODE_FUNCTION, .locals = {p->local_count, count}};
    for (uint32_t i = 0; i < count; i++)
        p->locals[p->local_count++] = names[i];
    const node *body = parse_expression(p);
    p->local_count -= count;
    return body ? node_make(p, offset, draft, &body, 1) : NULL;
}

static const node *parse_argument(parser *p)
{
    size_t offset = parser_skip_space(p);
    if (parser_peek(p) == '/')
        return parse_pattern(p);
    text names[FUNCTION_PARAMETERS_MAX];
    uint32_t count = take_function_head(p, names);
    return count ? parse_function(p, offset, names, count) : parse_expression(p);
}

static bool is_at_named_argument(parser *p)
{
    size_t start = p->at;
    char first = parser_peek(p);
    bool has_key =
        first == '"' || first == '\'' ? parse_string(p) != NULL : parser_take_name(p).len;
    bool is_named = has_key && parser_take(p, ":");
    p->at = start;
    return is_named;
}

static bool parse_arguments(parser *p, arguments *given)
{
    while (!parser_take(p, ")")) {
        if (given->named.count || is_at_named_argument(p)) {
            if (!parse_pair(p, &given->named))
                return false;
        } else {
            const node *argument = parse_argument(p);
            if (!argument)
                return false;
            arena_push(p->mem, given->placed.items, given->placed.count, argument);
        }
        if (!parser_take(p, ",") && parser_peek(p) != ')')
            return parser_expected(p, "`,` or `)`") != NULL;
    }
    return true;
}

static const node *fail_usage(parser *p, size_t offset, const method *m, const char *problem)
{
    return parser_fail(p, offset, "%s %s; for example: %s", method_signature(p->mem, m), problem,
                       m->example);
}

static bool check_form(parser *p, const method *m, const parameter *wanted, const node *argument)
{
    bool fits = wanted->kinds != IS_FUNCTION;
    if (argument->kind == NODE_FUNCTION)
        fits = wanted->kinds & IS_FUNCTION;
    else if (argument->kind == NODE_PATTERN)
        fits = wanted->kinds & IS_PATTERN;
    if (!fits)
        fail_usage(p, argument->offset, m,
                   string_format(p->mem, "cannot take this as its %s", wanted->name));
    return fits;
}

static bool bind_named(parser *p, const method *m, node_list named, const node **bound)
{
    size_t count = method_parameter_count(m);
    for (size_t i = 0; i < named.count; i += 2) {
        const node *key = named.items[i];
        text name = key->kind == NODE_CONSTANT ? value_as_text(key->constant) : TEXT("");
        size_t at = 0;
        while (at < count && !text_is(name, m->parameters[at].name))
            at++;
        if (at == count || bound[at]) {
            const char *problem = at == count ? "has no argument called" : "was already given its";
            fail_usage(p, key->offset, m,
                       string_format(p->mem, "%s %.*s", problem, TEXT_ARGS(name)));
            return false;
        }
        bound[at] = named.items[i + 1];
    }
    return true;
}

static const node *gather_rest(parser *p, size_t offset, const method *m, node_list placed,
                               size_t from)
{
    for (size_t i = from; i < placed.count; i++)
        if (!check_form(p, m, &m->parameters[from], placed.items[i]))
            return NULL;
    return node_make(p, offset, (node){.kind = NODE_LIST}, placed.items + from,
                     placed.count - from);
}

static bool bind(parser *p, size_t offset, const method *m, arguments given, const node **bound)
{
    size_t count = method_parameter_count(m);
    size_t placed_count = given.placed.count;
    for (size_t i = 0; i < count && i < given.placed.count; i++) {
        bound[i] = given.placed.items[i];
        if (m->parameters[i].repeats) {
            placed_count = count;
            bound[i] = gather_rest(p, offset, m, given.placed, i);
            if (!bound[i])
                return false;
        }
    }
    if (placed_count > count)
        return fail_usage(p, given.placed.items[count]->offset, m, "was given too much") != NULL;
    /* Where a map is due, as in where(status: "open"), the named arguments are that map. */
    if (given.named.count && placed_count < count && m->parameters[placed_count].kinds == IS_MAP) {
        bound[placed_count] = node_map(p, offset, given.named);
        if (!bound[placed_count])
            return false;
    } else if (!bind_named(p, m, given.named, bound)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const parameter *wanted = &m->parameters[i];
        if (!bound[i] && !wanted->is_optional)
            return fail_usage(p, offset, m, string_format(p->mem, "needs its %s", wanted->name)) !=
                   NULL;
        if (!bound[i])
            bound[i] = node_constant(p, offset, VALUE_NIL);
        else if (!check_form(p, m, wanted, bound[i]))
            return false;
    }
    return true;
}

static const node *fail_for_method(parser *p, size_t offset, text name, bool has_receiver)
{
    if (method_find(name, !has_receiver))
        return parser_fail(p, offset, "%.*s() is a %s; for example: %s", TEXT_ARGS(name),
                           has_receiver ? "function, not a method" : "method, not a function",
                           method_find(name, !has_receiver)->example);
    const char *what = has_receiver ? "method" : "function";
    text closest = method_suggest(name, has_receiver);
    if (closest.len)
        return parser_fail(p, offset, "unknown %s `%.*s`; did you mean `%.*s`?", what,
                           TEXT_ARGS(name), TEXT_ARGS(closest));
    return parser_fail(p, offset, "unknown %s `%.*s`; docs/methods.md lists them all", what,
                       TEXT_ARGS(name));
}

const node *parse_call(parser *p, size_t offset, text name, const node *receiver)
{
    const method *m = method_find(name, receiver != NULL);
    if (!m)
        return fail_for_method(p, offset, name, receiver != NULL);
    if (m->need == NEEDS_ENV && !p->scope->allows_env)
        return parser_fail(p, offset,
                           "env() works only in galley.yaml; set a property there, and read it "
                           "here as property.NAME");
    if (m->need == NEEDS_SECRETS && !p->scope->allows_secret)
        return parser_fail(p, offset,
                           "secret() works only in the connections of galley.yaml, so that no "
                           "secret can reach a log or a job's history");
    arguments given = {0};
    const node *items[1 + PARAMETERS_MAX] = {receiver};
    const node **bound = items + (receiver != NULL);
    if (!parse_arguments(p, &given) || !bind(p, offset, m, given, bound))
        return NULL;
    size_t count = (receiver != NULL) + method_parameter_count(m);
    if (!m->run) /* A form of the language, declared as a function for its checks and its docs. */
        return node_make(p, offset, (node){.kind = (node_kind)m->variant}, items, count);
    return node_make(p, offset, (node){.kind = NODE_CALL, .method = m}, items, count);
}
