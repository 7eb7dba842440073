/* meter.h: turns the tallies of retired records into tasks and record counts.
 *
 * A record counts every step it passes, replayed or not, and a retry reports only the difference
 * from what it reported before. So tasks as written come out the same however often a job resumes.
 */
#pragma once

#include "engine/lane.h"

status meter_load(job *j, error *err);

/* Reports the tally of a feed's item, and leaves in it what has now been reported in all.
 * Adds to `counts` the change in how the feed's items have ended. */
void meter_retire(job *j, lane *item, int64_t counts[OUTCOME_COUNT]);

/* Puts what has been reported into the open checkpoint. */
void meter_settle(job *j);

/* A tally that outlasts edits to the recipe, and back. `loop` is NULL for the root's. */
value meter_tally_to_value(arena *mem, const plan *p, const step *loop, const int32_t *tally);
int32_t *meter_tally_from_value(arena *mem, const plan *p, const step *loop, value stored);
