/* recipe.c: loads a recipe file, and in place of each `call` the file that it names. */
#include "recipe/recipe.h"

#include <stdlib.h>

#include "connector/flow/flow.h"
#include "os/file.h"
#include "recipe/loader.h"
#include "value/map.h"

static const char *const RECIPE_KEYS[] = {"name",  "description", "inputs", "trigger", "steps",
                                          "group", "timeout",     "active", NULL};
static const char *const CALL_KEYS[] = {"recipe", "with", "wait", NULL};

/* Checks a file's outline, and keeps its text for the job to pin. */
static status take_file(loader *l, const recipe_file *file, error *err)
{
    const yaml_node *root = file->root;
    if (root->kind == YAML_MAP)
        TRY(keys_check(&l->scratch, root, "a recipe", RECIPE_KEYS, err));
    if (!yaml_get(root, "steps"))
        return yaml_error(err, root->place,
                          "a recipe needs `steps:`; put a list of steps under that key");
    map_put(&l->sources, text_of(file->path), value_text(root->place.file->source));
    return STATUS_OK;
}

static status open_called(loader *l, const step *s, recipe_file **out, error *err)
{
    const yaml_node *call = yaml_get(s->node, "call");
    if (call->kind == YAML_MAP)
        TRY(keys_check(&l->scratch, call, "`call`", CALL_KEYS, err));
    const yaml_node *name = call->kind == YAML_MAP ? yaml_get(call, "recipe") : call;
    if (!name || name->scalar.len == 0 || name->scalar.ptr[0] == '=')
        return yaml_error(err, name ? name->place : s->place,
                          "`call` needs a recipe's name, written out: `call: { recipe: NAME }`");
    status outcome = files_open(l, name->scalar.ptr, out, err);
    if (outcome == STATUS_NOT_FOUND || outcome == STATUS_CONFLICT)
        return yaml_error(err, name->place, "%s", err->message);
    TRY(outcome);
    if ((*out)->loading)
        return yaml_error(err, name->place,
                          "%s would call itself, and recipes cannot recurse; repeat with `while:` "
                          "or `for:`",
                          (*out)->path);
    if (yaml_get((*out)->root, "trigger"))
        return yaml_error(err, name->place,
                          "%s has a trigger, so it cannot be called; move the steps to share into "
                          "a recipe without one",
                          (*out)->path);
    return take_file(l, *out, err);
}

/* Makes the step an action whose inputs are those of the called recipe. */
static status defer_call(loader *l, step *s, const recipe_file *called, const recipe_input *inputs,
                         size_t input_count, error *err)
{
    if (!text_starts_with(text_of(called->path), TEXT("recipes/")) &&
        (called->path[0] == '/' || path_is_folder(path_join(l->mem, l->space->folder, "recipes"))))
        return yaml_error(err, s->place,
                          "with `wait: false` the hub runs %s, so move it under recipes/",
                          called->path);
    const char *name = files_stem(l->mem, called->path);
    TRY(keys_text(called->root, "name", &name, err));
    field_spec *fields = arena_array(l->mem, field_spec, input_count + 1);
    for (size_t i = 0; i < input_count; i++) /* A stream would not outlast this job. */
        fields[i] =
            (field_spec){.name = inputs[i].name,
                         .type = inputs[i].type == FIELD_RECORDS ? FIELD_LIST : inputs[i].type,
                         .required = inputs[i].required};
    action_spec *spec = arena_copy(l->mem, &CALL_LATER, sizeof CALL_LATER);
    spec->inputs = fields;
    spec->detail = name;
    s->kind = STEP_ACTION;
    s->action = (action_use){.connector = &CALL_CONNECTOR,
                             .spec = spec,
                             .connection = "",
                             .batch_wide = formula_constant(l->mem, map_empty()),
                             .inputs = s->formula};
    s->formula = NULL;
    return STATUS_OK;
}

status recipe_load_call(loader *l, step *s, error *err)
{
    recipe_file *called = NULL;
    recipe_input *inputs = NULL;
    size_t input_count = 0;
    TRY(open_called(l, s, &called, err));
    TRY(inputs_declare(l, called->root, &inputs, &input_count, err));
    TRY(inputs_pass(l, s, yaml_get(yaml_get(s->node, "call"), "with"), inputs, input_count,
                    &s->formula, err));
    const yaml_node *wait = yaml_get(yaml_get(s->node, "call"), "wait");
    value waits = value_bool(true);
    if (wait)
        TRY(scope_constant(l, wait,
                           &(field_spec){.name = "wait", .type = FIELD_BOOL, .required = true},
                           &waits, err));
    if (!value_is_true(waits))
        return defer_call(l, s, called, inputs, input_count, err);
    TRY(scope_new_slot(l, s->place, &s->name_slot, err));

    recipe_file *caller = l->file;
    size_t first_name = l->first_name;
    size_t name_count = l->name_count;
    l->file = called;
    called->loading = true;
    scope_begin_file(l, s->name_slot, inputs, input_count);
    if (steps_load(l, called->root, "steps", s, 0, err) != STATUS_OK)
        return error_append(err, "\n  called from %s:%u", caller->path, s->place.line);
    called->loading = false;
    l->file = caller;
    l->first_name = first_name;
    l->name_count = name_count;
    return STATUS_OK;
}

static const char *project_of(arena *mem, const char *path)
{
    text rest = text_of(path);
    bool in_recipes = text_is(text_cut(&rest, '/'), "recipes");
    text project = text_cut(&rest, '/');
    return in_recipes && rest.len > 0 ? text_string(mem, project) : "default";
}

static status load_first(loader *l, const char *name, error *err)
{
    recipe *out = l->out;
    recipe_file *file = NULL;
    TRY(files_open(l, name, &file, err));
    TRY(take_file(l, file, err));
    l->file = file;
    file->loading = true;

    out->path = file->path;
    out->root = file->root;
    out->name = files_stem(l->mem, file->path);
    out->project = project_of(l->mem, file->path);
    TRY(keys_text(out->root, "name", &out->name, err));
    TRY(keys_text(out->root, "description", &out->description, err));
    TRY(inputs_declare(l, out->root, &out->inputs, &out->input_count, err));

    while (out->slot_count < SLOT_FIRST_FREE)
        arena_push(l->mem, out->slot_owners, out->slot_count, NULL);
    scope_begin_file(l, SLOT_INPUT, out->inputs, out->input_count);
    TRY(serving_load(l, out->root, err));
    if (yaml_get(out->root, "trigger"))
        return loop_load_trigger(l, out->root, err);
    return steps_load(l, out->root, "steps", NULL, 0, err);
}

status recipe_load(arena *mem, workspace *space, const char *name, value pinned, recipe **out,
                   error *err)
{
    loader l = {
        .mem = mem,
        .held_at_start_bytes = mem->held_bytes,
        .space = space,
        .out = arena_new(mem, recipe),
        .pinned = pinned,
        .sources = {.mem = mem},
    };
    status outcome = load_first(&l, name, err);
    if (outcome == STATUS_OK)
        outcome = caching_check(&l, err);
    if (outcome == STATUS_OK) {
        hosts_trace(&l);
        l.out->sources = map_finish(&l.sources);
        *out = l.out;
    }
    free(l.bindings);
    free(l.names);
    arena_free(&l.scratch);
    return outcome;
}
