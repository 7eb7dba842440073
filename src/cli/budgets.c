/* budgets.c: `galley budgets`, how each budget stands. */
#include "hub/budgets.h"

#include "cli/board.h"
#include "cli/table.h"
#include "value/map.h"

static const char *time_cell(arena *mem, value row, const char *key)
{
    value time = map_get(row, key);
    return time.kind == VALUE_TIME ? show_time(mem, time.time_us) : NULL;
}

static void print_budgets(arena *mem, value budgets)
{
    table rows = TABLE(mem, "Budget", ">Used", ">Limit", "State", "Runs out", "Starts again");
    for (size_t i = 0; i < list_count(budgets); i++) {
        value row = budgets.items[i];
        TABLE_ROW(&rows, board_cell(mem, row, "name"), show_count(mem, map_int(row, "used", 0)),
                  show_count(mem, map_int(row, "limit", 0)), board_cell(mem, row, "state"),
                  time_cell(mem, row, "runs_out_at"), time_cell(mem, row, "resets_at"));
    }
    table_print(&rows, stdout);
    for (size_t i = 0; i < list_count(budgets); i++)
        if (list_count(map_get(budgets.items[i], "paused")))
            print_styled(stdout, STYLE_WARNING, "Paused: %s.\n",
                         board_cell(mem, budgets.items[i], "message"));
}

static status list_budgets(invocation *call, error *err)
{
    store *db;
    value budgets = VALUE_NIL;
    TRY(cli_store_to_read(call, &db, err));
    TRY(budgets_json(call->services->workspace, db, call->mem, &budgets, err));
    if (call->json)
        print_json(MAP_OF(call->mem, {"budgets", budgets}));
    else if (list_count(budgets))
        print_budgets(call->mem, budgets);
    else
        print(stderr, "No budgets. Add one to galley.yaml:\n"
                      "budgets:\n  - { tasks: 25000, per: month }\n");
    return STATUS_OK;
}

const command COMMAND_BUDGETS = {
    .name = "budgets",
    .summary = "Show what each budget has used, and when it runs out",
    .run = list_budgets,
};
