/* groups.h: the named queues of galley.yaml. */
#pragma once

#include "recipe/workspace.h"

typedef enum group_order {
    ORDER_ANY,
    ORDER_KEY,
    ORDER_STRICT
} group_order;

typedef enum priority {
    PRIORITY_HIGH,
    PRIORITY_MEDIUM,
    PRIORITY_LOW,
    PRIORITY_COUNT
} priority;

extern const char *const ORDER_NAMES[], *const PRIORITY_NAMES[]; /* NULL-terminated. */

enum {
    PACKAGE_SIZE_MAX = 100000
};

typedef struct group {
    const char *name;
    group_order order;
    priority priority;
    size_t package_size; /* Events in one job. */
    size_t batch_size;   /* Records in one batch; 0 for the connector's own limit. */
    size_t concurrency;  /* Jobs at once; 0 for one for each recipe. */
} group;

/* The group as galley.yaml declares it. If it does not: with `implied`, one with the defaults, as
 * each project has; else STATUS_NOT_FOUND. */
status group_load(arena *mem, const workspace *space, const char *name, bool implied, group *out,
                  error *err);
