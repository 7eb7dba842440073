/* recipe.c: loads a recipe file, and in place of each `call` the file that it names. */
#include "recipe/recipe.h"

#include <stdlib.h>

#include "recipe/loader.h"
#include "value/map.h"

static const char *const RECIPE_KEYS[] = {"name",  "description", "inputs",  "trigger",
                                          "steps", "group",       "timeout", NULL};
static const char *const CALL_KEYS[] = {"recipe", "with", NULL};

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

status recipe_load_call(loader *l, step *s, error *err)
{
    recipe_file *called = NULL;
    recipe_input *inputs = NULL;
    size_t input_count = 0;
    TRY(open_called(l, s, &called, err));
    TRY(inputs_declare(l, called->root, &inputs, &input_count, err));
    TRY(inputs_pass(l, s, yaml_get(yaml_get(s->node, "call"), "with"), inputs, input_count,
                    &s->formula, err));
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
