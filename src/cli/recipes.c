/* recipes.c: `galley recipes`, and starting and stopping one. */
#include "cli/board.h"
#include "cli/table.h"
#include "value/map.h"

static status list_recipes(invocation *call, error *err)
{
    arena *mem = call->mem;
    value recipes = VALUE_NIL;
    TRY(board_read(call, hub_recipes_json, &recipes, err));
    if (call->json) {
        print_json(MAP_OF(mem, {"recipes", recipes}));
        return STATUS_OK;
    }
    table rows = TABLE(mem, "Recipe", "Project", "Trigger", "Group", "State", ">Waiting", "");
    for (size_t i = 0; i < list_count(recipes); i++) {
        value row = recipes.items[i];
        TABLE_ROW(&rows, board_cell(mem, row, "name"), board_cell(mem, row, "project"),
                  board_cell(mem, row, "trigger"), board_cell(mem, row, "group"),
                  board_cell(mem, row, "state"), board_cell(mem, row, "backlog"),
                  board_cell(mem, row, "reason"));
    }
    table_print(&rows, stdout);
    return STATUS_OK;
}

static status start_recipe(invocation *call, error *err)
{
    return board_switch(call, SWITCH_RECIPE, false, "started", err);
}

static status stop_recipe(invocation *call, error *err)
{
    return board_switch(call, SWITCH_RECIPE, true, "stopped", err);
}

const command COMMAND_RECIPES = {
    .name = "recipes",
    .summary = "List the recipes, with their triggers and waiting events",
    .run = list_recipes,
};

const command COMMAND_RECIPES_START = {
    .name = "recipes start",
    .arguments = "RECIPE",
    .summary = "Let the hub run a recipe that was stopped",
    .run = start_recipe,
};

const command COMMAND_RECIPES_STOP = {
    .name = "recipes stop",
    .arguments = "RECIPE",
    .summary = "Keep the hub from starting a recipe's jobs; its events still queue",
    .run = stop_recipe,
};
