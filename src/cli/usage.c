/* usage.c: `galley usage`, what was spent in a period. */
#include "hub/usage.h"

#include "cli/command.h"
#include "cli/table.h"
#include "value/map.h"

static const char *const HEADINGS[][2] = {
    {"day", "Day"},
    {"month", "Month"},
    {"environment", "Env"},
    {"project", "Project"},
    {"recipe", "Recipe"},
    {"line", ">Line"},
    {"action", "Step"},
    {"connector", "Connector"},
    {"connection", "Connection"},
    {"tasks", ">Tasks"},
    {"tasks_as_written", ">As written"},
    {"calls", ">Calls"},
    {"jobs_succeeded", ">Jobs succeeded"},
    {"jobs_failed", ">Jobs failed"},
};

typedef struct layout {
    const char *keys[COUNT_OF(HEADINGS)], *headings[COUNT_OF(HEADINGS)];
    size_t count;
} layout;

static void add_row(table *rows, const layout *columns, value row, const char *first)
{
    const char *cells[COUNT_OF(HEADINGS)];
    for (size_t i = 0; i < columns->count; i++) {
        value cell = map_get(row, columns->keys[i]);
        cells[i] = cell.kind == VALUE_NUMBER ? show_count(rows->mem, value_as_int(cell, 0))
                                             : text_string(rows->mem, value_as_text(cell));
    }
    if (first)
        cells[0] = first;
    table_add(rows, cells, columns->count);
}

static void print_table(arena *mem, value report)
{
    char from[TIME_TEXT_BYTES];
    char to[TIME_TEXT_BYTES];
    text first = time_format(map_get(report, "from"), from);
    text last = time_format(map_get(report, "to"), to);
    value lines = map_get(report, "rows");
    print(stdout, "%s from %.*s to %.*s (UTC)\n", list_count(lines) ? "Usage" : "No usage",
          TEXT_ARGS(first), TEXT_ARGS(last));
    if (list_count(lines) == 0)
        return;

    layout columns = {0};
    value names = map_get(report, "columns");
    for (size_t i = 0; i < list_count(names); i++)
        for (size_t k = 0; k < COUNT_OF(HEADINGS); k++)
            if (text_is(value_as_text(names.items[i]), HEADINGS[k][0])) {
                columns.keys[columns.count] = HEADINGS[k][0];
                columns.headings[columns.count++] = HEADINGS[k][1];
            }
    table rows = table_make(mem, columns.headings, columns.count);
    for (size_t i = 0; i < list_count(lines); i++)
        add_row(&rows, &columns, lines.items[i], NULL);
    add_row(&rows, &columns, map_get(report, "total"), "Total");
    table_mark_total(&rows);
    table_print(&rows, stdout);
}

static value query_of(const invocation *call)
{
    map_builder query = {.mem = call->mem};
    for (const field_spec *field = USAGE_QUERY; field->name; field++) {
        const char *option = strcmp(field->name, "environment") == 0 ? "env" : field->name;
        const char *joined = NULL;
        for (const char **given = cli_option_values(call, option); *given; given++)
            joined = joined ? string_format(call->mem, "%s,%s", joined, *given) : *given;
        if (joined)
            map_put(&query, text_of(field->name),
                    field->type == FIELD_BOOL ? value_bool(true) : value_string(joined));
    }
    return map_finish(&query);
}

static status show_usage(invocation *call, error *err)
{
    store *db;
    value report = VALUE_NIL;
    text format = text_of(call->json ? "json" : cli_option(call, "format"));
    TRY(cli_store_to_read(call, &db, err));
    TRY(usage_report(call->services->workspace, db, call->mem, query_of(call), NULL, &report, err));
    if (text_is(format, "json"))
        print_json(report);
    else if (text_is(format, "csv"))
        print_data(usage_csv(call->mem, report));
    else
        print_table(call->mem, report);

    value hubs = map_get(report, "hubs");
    for (size_t i = 0; i < list_count(hubs); i++) {
        text problem = map_text(hubs.items[i], "problem");
        if (problem.len == 0)
            continue;
        print_styled(stderr, STYLE_WARNING, "The hub %.*s is missing from these figures: %.*s\n",
                     TEXT_ARGS(map_text(hubs.items[i], "name")), TEXT_ARGS(problem));
        call->exit_code = EXIT_UNFINISHED;
    }
    return STATUS_OK;
}

const command COMMAND_USAGE = {
    .name = "usage",
    .summary = "Show the tasks, calls and jobs of a period",
    .details = "It covers all environments unless --env names one, and the `hubs:` of galley.yaml. "
               "A PERIOD is 2026, 2026-12, 2026-12-25, today, yesterday, this-month, last-month, "
               "30d or all, in UTC. COLUMNS are any of day, month, environment, project, recipe, "
               "step, connector and connection. Exits with 1 if a hub does not answer.",
    .options =
        (const command_option[]){
            {.name = "period", .placeholder = "PERIOD", .help = "Which days (this-month)"},
            {.name = "from", .placeholder = "PERIOD", .help = "From the start of this"},
            {.name = "to", .placeholder = "PERIOD", .help = "To the end of this"},
            {.name = "by",
             .placeholder = "COLUMNS",
             .repeats = true,
             .help = "Split it by these (environment,project,recipe)"},
            {.name = "project", .placeholder = "NAME", .help = "Only this project's"},
            {.name = "recipe", .placeholder = "NAME", .help = "Only this recipe's"},
            {.name = "connector", .placeholder = "NAME", .help = "Only this connector's"},
            {.name = "connection", .placeholder = "NAME", .help = "Only this connection's"},
            {.name = "local", .help = "Leave out the other hubs"},
            {.name = "format", .choices = "table|csv|json", .help = "How to print it (table)"},
            {0},
        },
    .run = show_usage,
};
