/* projection.h: an estimate carried over a month, and the limits that it would meet. */
#pragma once

#include "plan/estimate.h"

#define DAYS_PER_MONTH 30.0

/* How the work arrives. */
typedef struct rhythm {
    double period_days;  /* 0 if none was given. */
    double jobs;         /* In each period; 0 if not known. */
    bool splits_records; /* N counts a period's records, not a job's. */
} rhythm;

typedef struct projection {
    estimate job;
    double jobs_per_month; /* 0 if unknown, and then `month` is empty. */
    price month;
    price *step_months; /* As job.steps. */
    const char **warnings, **notes;
    size_t warning_count, note_count;
} projection;

/* Leaves N in `v` as the records of one job. */
projection projection_make(arena *mem, volume *v, const explanation *told, meter_rules rules,
                           rhythm pace);

/* A month's cost of the steps that use this connection, or of all if that is NULL. */
price projection_month_on(const projection *made, const char *connection);

/* estimate_describe, with "month", "warnings" and "notes". */
value projection_describe(arena *mem, const projection *made);
