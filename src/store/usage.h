/* usage.h: sums of what was spent. Days and hours count from 1970, in UTC. */
#pragma once

#include "store/jobs.h"

typedef enum usage_dimension {
    USAGE_DAY,
    USAGE_MONTH,
    USAGE_ENVIRONMENT,
    USAGE_PROJECT,
    USAGE_RECIPE,
    USAGE_STEP,
    USAGE_CONNECTOR,
    USAGE_CONNECTION,
    USAGE_DIMENSION_COUNT
} usage_dimension;

extern const char *const USAGE_DIMENSION_NAMES[]; /* NULL-terminated. */

typedef struct usage_filter {
    int64_t first_day, last_day;
    const char *environment, *project, *recipe, *connector, *connection; /* NULL for any. */
} usage_filter;

enum {
    USAGE_ROWS_MAX = 200000
};

/* Lists of maps, in no order. Each has the dimensions asked for, and some sums. `steps` has tasks,
 * tasks_as_written and calls; a step also has `line` and `action`. `jobs` has jobs_succeeded and
 * jobs_failed, and knows of no step, connector or connection. One with more than USAGE_ROWS_MAX
 * rows is refused. */
status store_usage(store *db, arena *mem, const usage_filter *filter,
                   const bool by[USAGE_DIMENSION_COUNT], value *steps, value *jobs, error *err);

/* The tasks and calls of those days or, unless `hour` is 0, of that hour if it is the latest. */
status store_usage_spent(store *db, const usage_filter *filter, int64_t hour, cost *out,
                         error *err);

/* Counts calls that no job made, such as those of a poll, for the recipe of `owner`. */
status store_usage_add(store *db, const job_row *owner, const step_row *spent, error *err);

/* The same for every process that has this store open, and different for a copy of it. */
const char *store_identity(store *db, arena *mem);
