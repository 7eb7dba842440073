/* retention.h: keeps the store's size level, as `retention:` asks. */
#pragma once

#include "hub/hub.h"
#include "store/retention.h"

extern const hub_duty RETENTION_DUTY;

/* One whole pass over all environments, with the folders of jobs that are gone. */
status retention_apply(store *db, const char *state_folder, pruning *pass, const cancel *stop,
                       error *err);
