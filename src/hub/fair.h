/* fair.h: which waiting batch gets the next free worker. Nothing here blocks or reads a clock.
 *
 * A worker is held for one batch, so a long load gives way between its batches. Workers go to the
 * project that holds the fewest, and within it to the highest priority, but for a turn now and
 * then to one that has been passed over.
 */
#pragma once

#include "base/dict.h"
#include "recipe/groups.h"

typedef struct project_share project_share;

/* One job, as the scheduler sees it. */
typedef struct claimant {
    project_share *project;
    priority priority;
    size_t held;
} claimant;

typedef struct ticket {
    claimant *by;
    bool is_granted;
    struct ticket *next;
} ticket;

/* Start with `{.free_workers = n}`. */
typedef struct fair {
    size_t free_workers;
    arena mem;
    dict projects;
    ticket *waiting; /* Oldest first. */
    uint64_t turn;
} fair;

claimant fair_claimant(fair *f, const char *project, priority rank);
void fair_wait(fair *f, ticket *t);
void fair_withdraw(fair *f, const ticket *t); /* One that has not been granted. */

/* Grants one ticket; NULL if no worker is free or none waits. */
ticket *fair_grant(fair *f);
void fair_release(fair *f, claimant *by);
