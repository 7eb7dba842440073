/* commands.c: every command, in the order that --help lists them. */
#include "cli/command.h"

const command *const COMMANDS[] = {
    NULL,
};
