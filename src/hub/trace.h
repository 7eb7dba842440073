/* trace.h: what became of an event. */
#pragma once

#include "store/inbox.h"

/* Finds events, and gives each with its state, its job, and its error if it has one. */
status trace_events(store *db, arena *mem, const event_filter *filter, value mask, value *out,
                    error *err);
