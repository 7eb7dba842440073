/* commands.c: every command, in the order that --help lists them. */
#include "cli/command.h"

extern const command COMMAND_RUN, COMMAND_RETRY, COMMAND_JOBS, COMMAND_JOBS_SHOW,
    COMMAND_JOBS_SETTLE;
extern const command COMMAND_INIT, COMMAND_CHECK, COMMAND_EXPLAIN, COMMAND_CONNECTOR_LIST,
    COMMAND_CONNECTOR_SHOW, COMMAND_CONNECTOR_DOCS;

const command *const COMMANDS[] = {
    &COMMAND_JOBS,           &COMMAND_JOBS_SHOW,      &COMMAND_INIT,
    &COMMAND_CHECK,          &COMMAND_EXPLAIN,        &COMMAND_CONNECTOR_LIST,
    &COMMAND_CONNECTOR_SHOW, &COMMAND_CONNECTOR_DOCS, NULL,
};
