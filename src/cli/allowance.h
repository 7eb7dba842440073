/* allowance.h: holds a job that the command line runs to the workspace's budgets. */
#pragma once

#include "hub/budgets.h"

typedef struct allowance {
    batch_gate gate;
    const workspace *space;
    budget_meter *meter; /* NULL if there are no budgets. */
    hub_work work;
} allowance;

/* Puts itself at the host's gate. Fails if the job may not even start. Close it either way. */
status allowance_open(allowance *self, job_host *host, hub_work work, error *err);

/* Warns of the budgets that the job has drawn on and that are running low. Takes a zeroed one. */
void allowance_close(allowance *self, bool warns);
