/* explain.c: `galley explain` prints which steps are batched, and what holds back the rest. */
#include "plan/explain.h"

#include "cli/command.h"
#include "cli/output.h"

enum {
    SOURCE_COLUMNS_MAX = 100
};

static void print_account(arena *mem, const recipe *loaded, const step_account *account)
{
    static const style LOOKS[] = {[VERDICT_ONCE] = STYLE_DIM,
                                  [VERDICT_BATCHED] = STYLE_GOOD,
                                  [VERDICT_SINGLE] = STYLE_WARNING};
    yaml_place place = account->step->place;
    if (place.file == loaded->root->place.file)
        print(stdout, "\nline %u: ", place.line);
    else
        print(stdout, "\n%s:%u: ", place.file->name, place.line);
    print_styled(stdout, STYLE_BOLD, "%s ", account->step->name);

    const char *said = account->verdict == VERDICT_ONCE ? "runs once" : "goes one record at a time";
    if (account->verdict == VERDICT_BATCHED)
        said = account->records_max ? string_format(mem, "is batched, up to %s records at a time",
                                                    show_count(mem, (int64_t)account->records_max))
                                    : "is batched";
    print_styled(stdout, LOOKS[account->verdict], "%s\n", said);
    print(stdout, "  %s\n", account->why);
    if (account->obstacle == OBSTACLE_NONE)
        return;
    yaml_place blocker = account->in_the_way;
    print(stdout, "  In the way: %s:%u: %s\n  To batch it: %s\n", blocker.file->name, blocker.line,
          show_line(mem, text_trim(yaml_line(blocker)), SOURCE_COLUMNS_MAX), account->change);
}

static status explain(invocation *call, error *err)
{
    workspace *space;
    recipe *loaded;
    TRY(cli_workspace(call, &space, err));
    TRY(recipe_load(call->mem, space, call->arguments[0], VALUE_NIL, &loaded, err));
    explanation told = explain_recipe(call->mem, space, loaded);
    if (call->json) {
        print_json(explanation_describe(call->mem, loaded, &told));
        return STATUS_OK;
    }
    print_styled(stdout, STYLE_BOLD, "%s", loaded->name);
    print(stdout, " (%s)\n", loaded->path);
    if (told.count == 0)
        print(stdout, "\nNo step costs a task.\n");
    for (size_t i = 0; i < told.count; i++)
        print_account(call->mem, loaded, &told.steps[i]);
    if (told.assumption_count > 0)
        print(stdout, "\nAssumed:\n");
    for (size_t i = 0; i < told.assumption_count; i++)
        print(stdout, "  - %s\n", told.assumptions[i]);
    return STATUS_OK;
}

const command COMMAND_EXPLAIN = {
    .name = "explain",
    .arguments = "RECIPE",
    .summary = "Say which steps are batched, and what is in the way of the rest",
    .details = "It reads only the recipe: no system is called, and nothing is made or changed.",
    .run = explain,
};
