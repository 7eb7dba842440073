/* log_search.h: finds lines in the logs of all jobs. */
#pragma once

#include "store/progress.h"

typedef struct log_filter {
    const char *environment, *recipe, *level; /* NULL for any. */
    text part;                                /* Of the message, in any ASCII letter case. */
    int64_t since_us, until_us;
    int64_t before; /* A sequence number; 0 to start with the newest. */
    size_t limit;
} log_filter;

typedef struct found_line {
    log_row line;
    job_id job;
    const char *recipe, *environment;
} found_line;

/* Newest first. Messages are encrypted, so it reads all that the rest of the filter lets through,
 * until it has enough. */
status store_logs_search(store *db, arena *mem, const log_filter *filter, found_line **out,
                         size_t *count, error *err);
