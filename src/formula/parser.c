/* parser.c: the grammar of formulas, by recursive descent. Names are resolved as they are read. */
#include "formula/parser.h"

typedef struct binary {
    const char *symbol;
    int precedence;
    node_kind kind;
    operation operation;
} binary;

enum {
    COMPARING = 3,
    NAMES_LISTED_MAX = 12
};

/* ?? binds tighter than a comparison, so `a ?? 0 > 5` reads as it is meant. */
static const binary BINARIES[] = {
    {"||", 1, NODE_OR, 0},
    {"&&", 2, NODE_AND, 0},
    {"==", COMPARING, NODE_OPERATOR, OP_EQUAL},
    {"!=", COMPARING, NODE_OPERATOR, OP_UNEQUAL},
    {"<=", COMPARING, NODE_OPERATOR, OP_AT_MOST},
    {">=", COMPARING, NODE_OPERATOR, OP_AT_LEAST},
    {"<", COMPARING, NODE_OPERATOR, OP_LESS},
    {">", COMPARING, NODE_OPERATOR, OP_GREATER},
    {"in", COMPARING, NODE_OPERATOR, OP_IN},
    {"??", 4, NODE_DEFAULT, 0},
    {"+", 5, NODE_OPERATOR, OP_ADD},
    {"-", 5, NODE_OPERATOR, OP_SUBTRACT},
    {"*", 6, NODE_OPERATOR, OP_MULTIPLY},
    {"/", 6, NODE_OPERATOR, OP_DIVIDE},
    {"%", 6, NODE_OPERATOR, OP_MODULO},
};

static const node *fail_for_name(parser *p, size_t offset, text name)
{
    if (method_find(name, false))
        return parser_fail(p, offset, "`%.*s` is a function; write %.*s()", TEXT_ARGS(name),
                           TEXT_ARGS(name));
    suggestion search = {.typed = name};
    const char *listed = "";
    for (size_t i = 0; i < p->local_count; i++)
        suggestion_offer(&search, p->locals[i]);
    for (size_t i = 0; i < p->scope->name_count; i++) {
        text known = p->scope->names[i].name;
        suggestion_offer(&search, known);
        if (known.len && p->scope->name_count - i <= NAMES_LISTED_MAX)
            listed = string_format(p->mem, "%s%s%.*s", listed, *listed ? ", " : "; names here are ",
                                   TEXT_ARGS(known));
    }
    suggestion_offer(&search, TEXT("true"));
    suggestion_offer(&search, TEXT("false"));
    suggestion_offer(&search, TEXT("null"));
    if (text_is(name, "nil") || text_is(name, "None"))
        search.best = TEXT("null");
    if (search.best.len)
        return parser_fail(p, offset, "unknown name `%.*s`; did you mean `%.*s`?", TEXT_ARGS(name),
                           TEXT_ARGS(search.best));
    return parser_fail(p, offset, "unknown name `%.*s`; if it is a text, put it in quotes%s",
                       TEXT_ARGS(name), listed);
}

static const node *parse_name(parser *p, size_t offset, text name)
{
    if (text_is(name, "true") || text_is(name, "false"))
        return node_constant(p, offset, value_bool(text_is(name, "true")));
    if (text_is(name, "null"))
        return node_constant(p, offset, VALUE_NIL);
    if (parser_take(p, "("))
        return parse_call(p, offset, name, NULL);
    for (uint32_t i = p->local_count; i-- > 0;)
        if (text_equal(p->locals[i], name))
            return node_make(p, offset, (node){.kind = NODE_LOCAL, .slot = i}, NULL, 0);
    for (size_t i = p->scope->name_count; i-- > 0;) {
        const formula_name *known = &p->scope->names[i];
        if (text_equal(known->name, name))
            return node_make(p, offset, (node){.kind = NODE_SLOT, .slot = known->slot}, NULL, 0);
    }
    return fail_for_name(p, offset, name);
}

static const node *parse_enclosed(parser *p, const char *closer)
{
    const node *inner = parse_expression(p);
    if (inner && !parser_take(p, closer))
        return parser_expected(p, string_format(p->mem, "`%s`", closer));
    return inner;
}

static const node *parse_list(parser *p, size_t offset)
{
    node_list list = {0};
    while (!parser_take(p, "]")) {
        const node *item = parse_expression(p);
        if (!item)
            return NULL;
        arena_push(p->mem, list.items, list.count, item);
        if (!parser_take(p, ",") && parser_peek(p) != ']')
            return parser_expected(p, "`,` or `]`");
    }
    return node_make(p, offset, (node){.kind = NODE_LIST}, list.items, list.count);
}

static const node *parse_key(parser *p)
{
    char first = parser_peek(p);
    size_t offset = p->at;
    if (first == '"' || first == '\'')
        return parse_string(p);
    if (first >= '0' && first <= '9')
        return parse_number(p);
    if (parser_take(p, "["))
        return parse_enclosed(p, "]");
    text name = parser_take_name(p);
    return name.len ? node_constant(p, offset, value_text(name)) : parser_expected(p, "a key");
}

bool parse_pair(parser *p, node_list *pairs)
{
    const node *key = parse_key(p);
    if (!key)
        return false;
    const node *item = parser_take(p, ":") ? parse_expression(p) : parser_expected(p, "`:`");
    arena_push(p->mem, pairs->items, pairs->count, key);
    arena_push(p->mem, pairs->items, pairs->count, item);
    return item != NULL;
}

static const node *parse_map(parser *p, size_t offset)
{
    node_list pairs = {0};
    while (!parser_take(p, "}")) {
        if (!parse_pair(p, &pairs))
            return NULL;
        if (!parser_take(p, ",") && parser_peek(p) != '}')
            return parser_expected(p, "`,` or `}`");
    }
    return node_map(p, offset, pairs);
}

static const node *parse_primary(parser *p)
{
    char first = parser_peek(p);
    size_t offset = p->at;
    if (first >= '0' && first <= '9')
        return parse_number(p);
    if (first == '"' || first == '\'')
        return parse_string(p);
    if (parser_take(p, "("))
        return parse_enclosed(p, ")");
    if (parser_take(p, "["))
        return parse_list(p, offset);
    if (parser_take(p, "{"))
        return parse_map(p, offset);
    if (first == '/')
        return parser_fail(p, offset,
                           "a /pattern/ can only be the argument of a method such as match()");
    text name = parser_take_name(p);
    return name.len ? parse_name(p, offset, name) : parser_expected(p, "a value");
}

/* False, having said so, if `base` is a name whose fields are all known and `name` is not one. */
static bool check_field(parser *p, size_t offset, const node *base, text name)
{
    for (size_t i = 0; base->kind == NODE_SLOT && i < p->scope->name_count; i++) {
        const formula_name *known = &p->scope->names[i];
        if (known->slot != base->slot || known->fields.kind != VALUE_MAP ||
            map_find(known->fields, name))
            continue;
        suggestion search = {.typed = name};
        for (size_t k = 0; k < map_count(known->fields); k++)
            suggestion_offer(&search, map_key(known->fields, k));
        const char *advice =
            search.best.len ? string_format(p->mem, "did you mean `%.*s`?", TEXT_ARGS(search.best))
                            : known->advice;
        parser_report(p, offset, "`%.*s` has no `%.*s`; %s", TEXT_ARGS(known->name),
                      TEXT_ARGS(name), advice);
        return false;
    }
    return true;
}

static const node *make_field(parser *p, size_t offset, const node *base, text name)
{
    if (!check_field(p, offset, base, name))
        return NULL;
    node draft = {
        .kind = NODE_FIELD,
        .field = {name, key_loosen(p->mem, name), arena_new(p->mem, atomic_uint)},
    };
    return node_make(p, offset, draft, &base, 1);
}

static const node *parse_member(parser *p, const node *base)
{
    size_t offset = parser_skip_space(p);
    text name = parser_take_name(p);
    if (name.len == 0)
        return parser_expected(p, "a name (write others as [\"2nd name\"] or [0])");
    return parser_take(p, "(") ? parse_call(p, offset, name, base)
                               : make_field(p, offset, base, name);
}

static const node *parse_index(parser *p, const node *base)
{
    size_t offset = parser_skip_space(p);
    const node *index = parse_enclosed(p, "]");
    if (!index)
        return NULL;
    if (index->kind == NODE_CONSTANT && index->constant.kind == VALUE_TEXT)
        return make_field(p, offset, base, value_as_text(index->constant));
    return node_make(p, offset, (node){.kind = NODE_INDEX}, (const node *[]){base, index}, 2);
}

static const node *parse_postfix(parser *p, const node *n)
{
    while (n) {
        if (parser_take(p, "."))
            n = parse_member(p, n);
        else if (parser_take(p, "["))
            n = parse_index(p, n);
        else
            break;
    }
    return n;
}

static const node *parse_unary(parser *p);

static const node *parse_signed(parser *p)
{
    size_t offset = parser_skip_space(p);
    bool negates = parser_take(p, "-");
    if (!negates && !parser_take(p, "!"))
        return parse_postfix(p, parse_primary(p));
    /* The sign belongs to a number that it touches, so -5.abs() is 5. */
    bool is_literal = negates && p->input.ptr[p->at] >= '0' && p->input.ptr[p->at] <= '9';
    const node *operand = is_literal ? parse_number(p) : parse_unary(p);
    if (!operand)
        return NULL;
    const node *n =
        node_make(p, offset, (node){.kind = negates ? NODE_NEGATE : NODE_NOT}, &operand, 1);
    return is_literal ? parse_postfix(p, n) : n;
}

static const node *parse_unary(parser *p)
{
    if (p->nesting == FORMULA_NESTING_MAX)
        return parser_fail(p, p->at,
                           "this formula is nested more than %d deep; split it with `set`",
                           FORMULA_NESTING_MAX);
    p->nesting++;
    const node *n = parse_signed(p);
    p->nesting--;
    return n;
}

static const binary *take_binary(parser *p, int precedence_min)
{
    for (const binary *b = BINARIES; b < BINARIES + COUNT_OF(BINARIES); b++)
        if (b->precedence >= precedence_min &&
            (b->operation == OP_IN ? parser_take_word(p, b->symbol) : parser_take(p, b->symbol)))
            return b;
    return NULL;
}

static const node *parse_binary(parser *p, int precedence_min)
{
    const node *left = parse_unary(p);
    for (int previous = 0; left;) {
        size_t offset = parser_skip_space(p);
        const binary *b = take_binary(p, precedence_min);
        if (!b)
            break;
        if (b->precedence == COMPARING && previous == COMPARING)
            return parser_fail(p, offset, "comparisons cannot be chained; join two with &&");
        previous = b->precedence;
        const node *right = parse_binary(p, b->precedence + 1);
        if (!right)
            return NULL;
        left = node_make(p, offset, (node){.kind = b->kind, .operation = b->operation},
                         (const node *[]){left, right}, 2);
    }
    return left;
}

const node *parse_expression(parser *p)
{
    return parse_binary(p, 1);
}
