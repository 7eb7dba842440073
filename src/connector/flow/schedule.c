/* schedule.c: declares `schedule:`. The loader reads it into a timetable, which the hub follows. */
#include "connector/flow/flow.h"

static const field_spec INPUTS[] = {
    {.name = "cron",
     .type = FIELD_TEXT,
     .help = "Minute, hour, day, month and weekday; with six fields, the second comes first."},
    {.name = "every", .type = FIELD_DURATION, .help = "In place of `cron`: 1s or more."},
    {.name = "start", .help = "No tick comes before this time, and `every` counts from it."},
    {.name = "time_zone",
     .type = FIELD_TEXT,
     .default_json = "\"UTC\"",
     .help = "Such as Europe/Paris."},
    {.name = "missed",
     .type = FIELD_TEXT,
     .default_json = "\"once\"",
     .choices = (const char *const[]){"once", "skip", "all", NULL},
     .help = "Of the ticks that passed while the hub was down, run the last, none or each."},
    {.name = "overlap",
     .type = FIELD_TEXT,
     .default_json = "\"skip\"",
     .choices = (const char *const[]){"skip", "queue", NULL},
     .help = "What becomes of a tick while the run before it has not ended."},
    {0},
};

const action_spec SCHEDULE = {
    .name = "schedule",
    .summary = "Runs the recipe once at each tick of a cron expression or an interval.",
    .batching = "A tick is not a record: each makes one job.",
    .example = "trigger:\n"
               "  schedule: { cron: 30 6 * * mon-fri, time_zone: Europe/Paris }\n"
               "steps:\n"
               "  - log: Good morning\n",
    .inputs = INPUTS,
};

const connector_spec SCHEDULE_CONNECTOR = {
    .name = "schedule",
    .summary = "Runs a recipe at set times.",
    .settings = (const field_spec[]){{0}},
    .actions = (const action_spec *const[]){&SCHEDULE, NULL},
    .works_without_connection = true,
};
