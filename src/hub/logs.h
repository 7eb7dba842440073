/* logs.h: the search of jobs' logs, the same for the command line and the REST API. */
#pragma once

#include "store/log_search.h"

/* `since` and `until` are as users write them, or NULL. Gives {logs, next}: the lines, newest
 * first, and the `before` of the next page or null. */
status logs_search(store *db, arena *mem, log_filter filter, const char *since, const char *until,
                   value *out, error *err);
