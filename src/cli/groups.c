/* groups.c: `galley groups`, and pausing and resuming one. */
#include "cli/board.h"
#include "cli/table.h"
#include "value/map.h"

static void print_blockers(arena *mem, value row)
{
    value blockers = map_get(row, "blocked_by");
    for (size_t i = 0; i < list_count(blockers); i++) {
        value job = blockers.items[i];
        const char *id = board_cell(mem, job, "job_id");
        const char *message = board_cell(mem, job, "message");
        print(stdout, "\n%s waits for job %s of %s, which is %s%s%s\n",
              board_cell(mem, row, "name"), id, board_cell(mem, job, "recipe"),
              board_cell(mem, job, "status"), message[0] ? ": " : "", message);
        print_styled(stdout, STYLE_DIM,
                     "  galley jobs show %s, then galley retry %s or galley jobs skip %s\n", id, id,
                     id);
    }
}

static status list_groups(invocation *call, error *err)
{
    arena *mem = call->mem;
    value groups = VALUE_NIL;
    TRY(board_read(call, hub_groups_json, &groups, err));
    if (call->json) {
        print_json(MAP_OF(mem, {"groups", groups}));
        return STATUS_OK;
    }
    table rows =
        TABLE(mem, "Group", "Order", "Priority", "State", ">Waiting", ">Oldest", ">Jobs running");
    for (size_t i = 0; i < list_count(groups); i++) {
        value row = groups.items[i];
        int64_t age_us = map_int(row, "oldest_age_ms", 0) * MILLISECOND_US;
        TABLE_ROW(&rows, board_cell(mem, row, "name"), board_cell(mem, row, "order"),
                  board_cell(mem, row, "priority"), board_cell(mem, row, "state"),
                  board_cell(mem, row, "depth"), age_us ? show_duration(mem, age_us) : NULL,
                  board_cell(mem, row, "running"));
    }
    table_print(&rows, stdout);
    for (size_t i = 0; i < list_count(groups); i++)
        print_blockers(mem, groups.items[i]);
    return STATUS_OK;
}

static status pause_group(invocation *call, error *err)
{
    return board_switch(call, SWITCH_GROUP, true, "paused", err);
}

static status resume_group(invocation *call, error *err)
{
    return board_switch(call, SWITCH_GROUP, false, "resumed", err);
}

const command COMMAND_GROUPS = {
    .name = "groups",
    .summary = "List the groups, with their depth and what blocks them",
    .run = list_groups,
};

const command COMMAND_GROUPS_PAUSE = {
    .name = "groups pause",
    .arguments = "GROUP",
    .summary = "Keep the hub from starting a group's jobs; its events still queue",
    .run = pause_group,
};

const command COMMAND_GROUPS_RESUME = {
    .name = "groups resume",
    .arguments = "GROUP",
    .summary = "Let a paused group go on",
    .run = resume_group,
};
