/* call_cache.h: `cache:` on a `call`. A result is filed under the inputs and the called recipes'
 * text, with the versions of the files that were read for it, and is used while those stand. */
#pragma once

#include "engine/digest.h"
#include "engine/lane.h"

/* Sets the job up for whatever `cache:` its recipe has. */
status call_cache_prepare(job *j, error *err);

/* As the lane arrives at the call. Sets `*found` and `*result` if it need not be made. */
status call_cache_enter(lane *l, const step *call, value inputs, bool *found, value *result);

/* Notes a remote action's outcome for the cached calls around it. */
void call_cache_note(lane *l, const outlet *from, bool is_done, const files_seen *seen);

/* As the lane leaves the call. Keeps the result if it can, and gives it, a stream as a list. */
value call_cache_leave(lane *l, const step *call, value result);
