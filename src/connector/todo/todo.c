/* todo.c: a recipe with a `todo` loads, so that it can be checked and edited, but does not run. */
#include "connector/todo/todo.h"

#include "value/map.h"

static status refuse(const target *t, arena *mem, value inputs, value *out, error *err)
{
    return error_set(err, STATUS_INVALID, "this step is still to do: %.*s",
                     TEXT_ARGS(map_text(inputs, "why")));
}

static const action_spec TODO = {
    .name = "todo",
    .summary = "Marks a step that has yet to be written. `check` reports it, and `run` refuses the "
               "recipe.",
    .batching = "It never runs.",
    .inputs =
        (const field_spec[]){
            {.name = "why", .type = FIELD_TEXT, .required = true, .help = "What is missing."},
            {.name = "original", .help = "What an import found here."},
            {0},
        },
    .compute = refuse,
};

const connector_spec TODO_CONNECTOR = {
    .name = "todo",
    .summary = "Stands for what an import could not translate.",
    .settings = (const field_spec[]){{0}},
    .actions = (const action_spec *const[]){&TODO, NULL},
    .works_without_connection = true,
};
