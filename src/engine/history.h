/* history.h: what a recipe's past jobs say of its volumes. */
#pragma once

#include "plan/volume.h"
#include "store/jobs.h"

/* Uses the newest jobs that ran to their end with the recipe as it is now. */
status history_measure(store *db, const char *environment, volume *v, error *err);
