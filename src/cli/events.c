/* events.c: `galley events`, to find an event by a value in it and see what became of it. */
#include "cli/board.h"
#include "cli/table.h"
#include "format/json.h"
#include "hub/trace.h"
#include "recipe/policy.h"
#include "value/map.h"

enum {
    LIMIT_DEFAULT = 20,
    LIMIT_MAX = 1000,
    EXCERPT_BYTES = 70
};

static void print_events(arena *mem, value events)
{
    table rows = TABLE(mem, ">Event", "Received", "Recipe", "State", ">Job", ">Record", "");
    for (size_t i = 0; i < list_count(events); i++) {
        value row = events.items[i];
        value event = map_get(row, "event");
        const value *body = map_find(event, TEXT("body"));
        TABLE_ROW(
            &rows, board_cell(mem, row, "id"), show_time(mem, map_get(row, "received_at").time_us),
            board_cell(mem, row, "recipe"), board_cell(mem, row, "state"),
            board_cell(mem, row, "job_id"), board_cell(mem, row, "label"),
            map_text(row, "note").len ? board_cell(mem, row, "note")
                                      : json_excerpt(mem, body ? *body : event, EXCERPT_BYTES));
    }
    if (list_count(events))
        table_print(&rows, stdout);
    else
        print(stderr, "No event was found.\n");
}

static status list_events(invocation *call, error *err)
{
    workspace *space = NULL;
    store *db = NULL;
    int64_t limit = LIMIT_DEFAULT;
    TRY(cli_option_int(call, "limit", 1, LIMIT_MAX, &limit, err));
    TRY(cli_workspace(call, &space, err));
    TRY(cli_store_to_read(call, &db, err));
    event_filter filter = {.environment = space->environment,
                           .recipe = cli_option(call, "recipe"),
                           .value = text_of(call->argument_count ? call->arguments[0] : NULL),
                           .limit = (size_t)limit};
    value events = VALUE_NIL;
    TRY(trace_events(db, call->mem, &filter, space->policy->mask, &events, err));
    if (call->json)
        print_json(MAP_OF(call->mem, {"events", events}));
    else
        print_events(call->mem, events);
    return STATUS_OK;
}

const command COMMAND_EVENTS = {
    .name = "events",
    .arguments = "[VALUE]",
    .summary = "Find the events that hold a value, and the jobs they went through",
    .options =
        (const command_option[]){
            {.name = "recipe", .placeholder = "NAME", .help = "Only this recipe's"},
            {.name = "limit", .placeholder = "N", .help = "How many, newest first (20)"},
            {0},
        },
    .run = list_events,
};
