/* board.h: what the commands that look at a hub share. They work whether or not it is running. */
#pragma once

#include "cli/command.h"
#include "hub/hub.h"

/* Calls `view` on the workspace's hub. */
status board_read(invocation *call, value (*view)(hub *h, arena *mem), value *out, error *err);

/* Switches the recipe or group that the first argument names, and says that it is now `state`. */
status board_switch(invocation *call, switch_kind kind, bool off, const char *state, error *err);

/* A field of a row as a table's cell. */
const char *board_cell(arena *mem, value row, const char *key);
