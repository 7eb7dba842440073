/* period.h: stretches of time as people write them, in UTC. */
#pragma once

#include "recipe/policy.h"

typedef struct span {
    int64_t start_us, end_us; /* The end is not part of it. */
} span;

/* The hour, day or month that holds `time_us`. */
span period_around(budget_period period, int64_t time_us);

/* Whole days: "2026", "2026-12", "2026-12-25", "today", "yesterday", "this-month", "last-month",
 * "30d" (ending with today) or "all". */
status period_parse(const char *written, int64_t now_us, span *out, error *err);

/* A moment: "2h" for that long ago, an ISO 8601 time, or the start (with `at_end`, the end) of
 * anything that period_parse takes. */
status period_parse_moment(const char *written, int64_t now_us, bool at_end, int64_t *out_us,
                           error *err);

/* The day that holds `time_us`, as a date. */
value period_date(int64_t time_us);
