/* logs.c: `galley logs`, a search of what all jobs have logged. */
#include "hub/logs.h"

#include "cli/board.h"
#include "cli/table.h"
#include "value/map.h"

enum {
    LIMIT_DEFAULT = 50,
    LIMIT_MAX = 100000
};

static void print_lines(arena *mem, value page)
{
    value lines = map_get(page, "logs");
    table rows = TABLE(mem, "Time", "Level", "Recipe", ">Job", ">Record", "Message");
    for (size_t i = list_count(lines); i-- > 0;) {
        value row = lines.items[i];
        TABLE_ROW(&rows, show_time(mem, map_get(row, "time").time_us),
                  board_cell(mem, row, "level"), board_cell(mem, row, "recipe"),
                  board_cell(mem, row, "job_id"), board_cell(mem, row, "record"),
                  board_cell(mem, row, "message"));
    }
    if (list_count(lines))
        table_print(&rows, stdout);
    else
        print(stderr, "No line matches.\n");
    if (map_text(page, "next").len)
        print(stderr, "For older lines, add --before %s\n", board_cell(mem, page, "next"));
}

static status search_logs(invocation *call, error *err)
{
    store *db = NULL;
    int64_t limit = LIMIT_DEFAULT;
    log_filter filter = {.environment = call->environment,
                         .recipe = cli_option(call, "recipe"),
                         .level = cli_option(call, "level"),
                         .part = text_of(call->argument_count ? call->arguments[0] : NULL)};
    TRY(cli_option_int(call, "limit", 1, LIMIT_MAX, &limit, err));
    TRY(cli_option_int(call, "before", 1, INT64_MAX, &filter.before, err));
    filter.limit = (size_t)limit;
    value page = VALUE_NIL;
    TRY(cli_store_to_read(call, &db, err));
    TRY(logs_search(db, call->mem, filter, cli_option(call, "since"), cli_option(call, "until"),
                    &page, err));
    if (call->json)
        print_json(page);
    else
        print_lines(call->mem, page);
    return STATUS_OK;
}

const command COMMAND_LOGS = {
    .name = "logs",
    .arguments = "[TEXT]",
    .summary = "Search the logs of all jobs",
    .details = "A TIME is 2h for two hours ago, today, 2026-12-25 or 2026-12-25T14:30:00Z. Days "
               "are in UTC.",
    .options =
        (const command_option[]){
            {.name = "level", .choices = "info|warning", .help = "Only lines of this level"},
            {.name = "recipe", .placeholder = "NAME", .help = "Only this recipe's"},
            {.name = "since", .placeholder = "TIME", .help = "Only from then on"},
            {.name = "until", .placeholder = "TIME", .help = "Only up to then"},
            {.name = "before", .placeholder = "N", .help = "Go on where the last page ended"},
            {.name = "limit", .placeholder = "N", .help = "The newest this many (50)"},
            {0},
        },
    .run = search_logs,
};
