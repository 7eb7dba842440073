/* inputs.c: a recipe's inputs, as declared, as passed by a `call`, and as given to a job. */
#include "format/json.h"
#include "recipe/loader.h"
#include "value/map.h"

static const char *const INPUT_KEYS[] = {"default", "type", "required", "help", NULL};

static const char *const TYPE_NAMES[] = {"any",      "text", "integer", "number", "boolean",
                                         "duration", "list", "map",     NULL};
static const field_type TYPES[] = {FIELD_ANY,  FIELD_TEXT,     FIELD_INTEGER, FIELD_NUMBER,
                                   FIELD_BOOL, FIELD_DURATION, FIELD_RECORDS, FIELD_MAP};

static field_spec field_of(const recipe_input *input)
{
    return (field_spec){
        .name = input->name, .type = input->type, .required = input->required, .help = input->help};
}

static field_type type_of(value example)
{
    switch (example.kind) {
    case VALUE_BOOL:
        return FIELD_BOOL;
    case VALUE_NUMBER:
        return FIELD_NUMBER;
    case VALUE_LIST:
        return FIELD_RECORDS;
    case VALUE_MAP:
        return FIELD_MAP;
    default:
        return FIELD_ANY;
    }
}

/* A command line has only text. What does not read as the type is left for field_check. */
static value read_as(arena *mem, field_type type, value given)
{
    if (type == FIELD_TEXT && given.kind == VALUE_NUMBER)
        return value_text(value_as_text(given));
    if (given.kind != VALUE_TEXT || type == FIELD_ANY || type == FIELD_TEXT ||
        type == FIELD_DURATION)
        return given;
    int64_t whole = 0;
    if (text_to_int(value_as_text(given), &whole))
        return value_int(mem, whole);
    value parsed = VALUE_NIL;
    error ignored;
    text written =
        type == FIELD_BOOL ? text_lower(mem, value_as_text(given)) : value_as_text(given);
    return json_parse(mem, written, &parsed, &ignored) == STATUS_OK ? parsed : given;
}

static status declare_one(loader *l, const yaml_node *node, recipe_input *out, error *err)
{
    static const field_spec REQUIRED = {.name = "required", .type = FIELD_BOOL, .required = true};
    if (!yaml_is_null(node) && node->kind != YAML_MAP)
        return yaml_error(err, node->place,
                          "an input is described by a map; write `%s: { default: ... }` or "
                          "`%s: { type: text }`",
                          out->name, out->name);
    TRY(keys_check(&l->scratch, node, "an input", INPUT_KEYS, err));
    TRY(keys_text(node, "help", &out->help, err));
    size_t type = 0;
    TRY(keys_choice(&l->scratch, node, "type", TYPE_NAMES, &type, err));
    out->type = TYPES[type];

    const yaml_node *preset = yaml_get(node, "default");
    if (preset) {
        field_spec field = {.name = "default", .type = out->type};
        TRY(scope_constant(l, preset, &field, &out->default_value, err));
        out->default_value = read_as(l->mem, out->type, out->default_value);
        if (!yaml_get(node, "type"))
            out->type = type_of(out->default_value);
    }
    value required = value_bool(!preset);
    if (yaml_get(node, "required"))
        TRY(scope_constant(l, yaml_get(node, "required"), &REQUIRED, &required, err));
    out->required = value_is_true(required) && out->default_value.kind == VALUE_NULL;
    return STATUS_OK;
}

status inputs_declare(loader *l, const yaml_node *root, recipe_input **out, size_t *count,
                      error *err)
{
    const yaml_node *all = yaml_get(root, "inputs");
    TRY(keys_expect_map(all, "`inputs`", err));
    *count = all ? all->count : 0;
    *out = arena_array(l->mem, recipe_input, *count);

    /* Defaults see what every recipe does, and nothing of a caller. */
    size_t first_name = l->first_name;
    size_t name_count = l->name_count;
    scope_begin_file(l, SLOT_INPUT, NULL, 0);
    for (size_t i = 0; i < *count; i++) {
        (*out)[i].name = all->keys[i]->scalar.ptr;
        TRY(declare_one(l, all->items[i], &(*out)[i], err));
    }
    l->first_name = first_name;
    l->name_count = name_count;
    return STATUS_OK;
}

static status check_declared(arena *mem, text name, const recipe_input *inputs, size_t count,
                             error *err)
{
    for (size_t i = 0; i < count; i++)
        if (text_is(name, inputs[i].name))
            return STATUS_OK;
    choices known = {.mem = mem, .nearest.typed = name};
    for (size_t i = 0; i < count; i++)
        choices_offer(&known, text_of(inputs[i].name));
    return error_set(err, STATUS_INVALID, "the recipe has no input `%.*s`; %s", TEXT_ARGS(name),
                     count ? choices_advice(&known) : "declare it under `inputs:`");
}

/* Takes a value under `with:` as a job takes one at its start. */
static status accept_passed(const void *declared, arena *mem, value *passed, error *err)
{
    const recipe_input *input = declared;
    field_spec field = field_of(input);
    *passed = read_as(mem, input->type, *passed);
    if (field_check(&field, *passed, err) != STATUS_OK)
        return error_prefix(err, "the called recipe's input ");
    if (passed->kind == VALUE_NULL || passed->kind == VALUE_OMIT)
        *passed = input->default_value;
    return STATUS_OK;
}

static status pass_one(loader *l, const yaml_node *node, const recipe_input *input,
                       const formula **out, error *err)
{
    field_spec field = field_of(input);
    TRY(scope_compile_field(l, node, &field, out, err));
    if (input->type != FIELD_ANY || input->default_value.kind != VALUE_NULL)
        *out = formula_filtered(l->mem, *out, (formula_filter){accept_passed, input});
    return STATUS_OK;
}

status inputs_pass(loader *l, const step *call, const yaml_node *with, const recipe_input *inputs,
                   size_t count, const formula **out, error *err)
{
    TRY(keys_expect_map(with, "`with`", err));
    for (size_t i = 0; with && i < with->count; i++)
        if (check_declared(&l->scratch, with->keys[i]->scalar, inputs, count, err) != STATUS_OK)
            return yaml_locate(err, with->keys[i]->place);

    text *keys = arena_array(l->mem, text, count);
    const formula **items = arena_array(l->mem, const formula *, count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = text_of(inputs[i].name);
        const yaml_node *node = yaml_get(with, inputs[i].name);
        if (node)
            TRY(pass_one(l, node, &inputs[i], &items[i], err));
        else if (!inputs[i].required)
            items[i] = formula_constant(l->mem, inputs[i].default_value);
        else
            return yaml_error(err, call->place,
                              "the recipe needs the input `%s`; give it under `with:`",
                              inputs[i].name);
    }
    *out = formula_of_entries(l->mem, keys, items, count);
    return STATUS_OK;
}

status recipe_bind_inputs(arena *mem, const recipe *loaded, value given, value *out, error *err)
{
    for (size_t i = 0; i < map_count(given); i++)
        if (check_declared(mem, map_key(given, i), loaded->inputs, loaded->input_count, err) !=
            STATUS_OK)
            return error_prefix(err, "%s: ", loaded->path);

    map_builder bound = {.mem = mem};
    for (size_t i = 0; i < loaded->input_count; i++) {
        const recipe_input *input = &loaded->inputs[i];
        value item = read_as(mem, input->type, map_get(given, input->name));
        if (item.kind == VALUE_NULL && input->required)
            return error_set(err, STATUS_INVALID,
                             "%s needs the input `%s`; give it with --input %s=VALUE%s%s",
                             loaded->path, input->name, input->name, input->help ? ". " : "",
                             input->help ? input->help : "");
        field_spec field = field_of(input);
        if (field_check(&field, item, err) != STATUS_OK)
            return error_prefix(err, "%s: the input ", loaded->path);
        map_put(&bound, text_of(input->name),
                item.kind == VALUE_NULL ? input->default_value : item);
    }
    *out = map_finish(&bound);
    return STATUS_OK;
}
