/* support.h: compiles and evaluates formulas against variables given as JSON. */
#pragma once

#include "format/json.h"
#include "formula/method.h"
#include "unit.h"

static arena mem;
static error err;

static inline int free_memory(void **state)
{
    arena_free(&mem);
    return 0;
}

static inline value json(const char *written)
{
    value parsed = VALUE_NIL;
    assert_ok(json_parse(&mem, text_of(written), &parsed, &err), &err);
    return parsed;
}

static inline text as_json(value v)
{
    text written = {0};
    assert_ok(json_encode(&mem, v, &written, &err), &err);
    return written;
}

/* Each entry of `variables` is a name, and its index is its slot. */
static inline status compile_yaml(const char *yaml, value variables, const formula **out)
{
    formula_name *names = arena_array(&mem, formula_name, variables.len);
    for (uint32_t i = 0; i < variables.len; i++)
        names[i] = (formula_name){.name = map_key(variables, i), .slot = i};
    formula_scope scope = {
        .names = names, .name_count = variables.len, .allows_env = true, .allows_secret = true};
    const yaml_node *root = NULL;
    TRY(yaml_parse(&mem, "r.yaml", text_of(yaml), &root, &err));
    return formula_compile(&mem, &scope, root, out, &err);
}

static inline const char *as_yaml(const char *expression)
{
    return as_json(value_string(string_format(&mem, "=%s", expression))).ptr;
}

static inline status evaluate_yaml(const char *yaml, value variables, value *out)
{
    const formula *f = NULL;
    TRY(compile_yaml(yaml, variables, &f));
    return formula_eval(f, &(formula_env){.mem = &mem, .slots = variables.map->items}, out, &err);
}

static inline void assert_yaml_gives(const char *yaml, value variables, const char *expected)
{
    value result = VALUE_NIL;
    if (evaluate_yaml(yaml, variables, &result) != STATUS_OK)
        fail_msg("%s failed: %s", yaml, err.message);
    if (!text_is(as_json(result), expected))
        fail_msg("%s gave %s, not %s", yaml, as_json(result).ptr, expected);
}

/* An expectation is JSON, or "!" and part of the error's message. */
static inline void assert_cases(const char *const cases[][2], size_t count, value variables)
{
    for (size_t i = 0; i < count; i++) {
        value result = VALUE_NIL;
        if (cases[i][1][0] != '!')
            assert_yaml_gives(as_yaml(cases[i][0]), variables, cases[i][1]);
        else if (evaluate_yaml(as_yaml(cases[i][0]), variables, &result) == STATUS_OK)
            fail_msg("%s gave %s, and should fail", cases[i][0], as_json(result).ptr);
        else
            assert_says(&err, cases[i][1] + 1);
    }
}
