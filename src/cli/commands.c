/* commands.c: every command, in the order that --help lists them. */
#include "cli/command.h"

extern const command COMMAND_INIT, COMMAND_CHECK, COMMAND_EXPLAIN, COMMAND_CONNECTOR_LIST,
    COMMAND_CONNECTOR_SHOW, COMMAND_CONNECTOR_DOCS;

const command *const COMMANDS[] = {
    &COMMAND_INIT,
    &COMMAND_CHECK,
    &COMMAND_EXPLAIN,
    &COMMAND_CONNECTOR_LIST,
    &COMMAND_CONNECTOR_SHOW,
    &COMMAND_CONNECTOR_DOCS,
    NULL,
};
