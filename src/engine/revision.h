/* revision.h: whether a job can go on under an edited recipe. */
#pragma once

#include "engine/lane.h"

/* Fails unless every step that an unfinished record has finished is in `edited` as it was in the
 * job's plan, and in the same place. `root` is the root's stored state, or NULL. */
status revision_check(job *j, const plan *edited, const record_state *root, error *err);
