/* numbering.h: gives a list's items positions that hold from one attempt to the next.
 *
 * A retry can change a list: what an earlier loop collected now includes the items that had failed.
 * By index, the journal would then speak of the wrong items. So such a list's items keep the
 * positions they had, known by their content, and new ones come after them.
 */
#pragma once

#include "engine/lane.h"

/* The items of the loop that `l` is at, in order of position. With `always_note`, the record's
 * memo shows that the loop has begun even if its list cannot change. */
source_item *numbering_for_loop(lane *l, value list, bool always_note);
