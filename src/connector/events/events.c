/* events.c: declares `events: {}`. It has no callbacks, because its events are handed to the job.
 */
#include "connector/events/events.h"

static const action_spec EVENTS = {
    .name = "events",
    .summary = "Takes its events from `galley run --events FILE`, one line of JSON each.",
    .batching = "All the file's events make one job.",
    .example = "trigger:\n"
               "  events: {}\n"
               "steps:\n"
               "  - log: =event.id\n",
    .inputs = (const field_spec[]){{0}},
};

const connector_spec EVENTS_CONNECTOR = {
    .name = "events",
    .summary = "Runs a recipe over events that are handed to it.",
    .settings = (const field_spec[]){{0}},
    .actions = (const action_spec *const[]){&EVENTS, NULL},
    .works_without_connection = true,
};
