/* action.h: a lane's side of an action. Errors are left in the lane's chunk. */
#pragma once

#include "engine/lane.h"

/* Runs a local action, replays a remote one that has finished before, or leaves the lane waiting.
 */
status action_start(lane *l, const step *s);

/* Encodes a record for the output action `s`. */
status action_write_row(lane *l, const step *s);

/* Goes on from the remote action that the lane is at, as `entry` says it went. */
void action_settle(lane *l, memo_entry *entry);

/* Ends a waiting lane whose key a record in doubt holds. */
void action_hold(lane *l);

#define CODE_HELD "held"
