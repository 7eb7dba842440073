/* version.h: finds the events that a newer one for the same key has overtaken. */
#pragma once

#include "store/inbox.h"

/* For each event, whether its version is older than `applied` or than that of one before it.
 * Numbers, and texts that hold them, compare by value, and times by the instant; other texts by
 * their bytes. Versions that cannot be compared overtake nothing. */
const bool *versions_find_stale(arena *mem, const event_row *events, const value *applied,
                                size_t count);
