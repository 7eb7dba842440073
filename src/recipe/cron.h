/* cron.h: cron expressions, and the times on a wall clock that they name. No zone comes in here. */
#pragma once

#include "base/text.h"

typedef enum cron_field {
    CRON_SECOND,
    CRON_MINUTE,
    CRON_HOUR,
    CRON_DAY,
    CRON_MONTH,
    CRON_WEEKDAY, /* Sunday is 0. */
    CRON_FIELD_COUNT
} cron_field;

typedef struct cron {
    uint64_t sets[CRON_FIELD_COUNT]; /* A bit for each number. Day 0 is the last of the month. */
    bool either_day;                 /* Day and weekday are both given, and one is enough. */
    bool every_hour;
} cron;

#define CRON_NEVER INT64_MAX

status cron_parse(text written, cron *out, error *err);

/* Adds to `*set` what one field such as "mon-fri,sun" names. */
status cron_parse_field(cron_field field, text written, uint64_t *set, error *err);

/* The first match at or after `local_s`. Both count from 1970 as if the wall clock showed UTC. */
int64_t cron_next(const cron *c, int64_t local_s);
