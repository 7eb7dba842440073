/* services.h: an open workspace with its store, and what they offer to connectors. */
#pragma once

#include "recipe/workspace.h"
#include "store/vault.h"

typedef struct workspace_services {
    services base; /* For job_host and context. */
    workspace *workspace;
} workspace_services;

/* Opens the workspace at or above `start`. `environment` may be NULL. Writes nothing. */
status services_open(const char *start, const char *environment, workspace_services **out,
                     error *err);
void services_close(workspace_services *self); /* Takes NULL. */

/* The workspace's store, made if need be. It closes with `self`. Any thread may call these. */
status services_store(workspace_services *self, store **out, error *err);

/* The same for reading only: where there is no store yet, gives an empty one and makes none. */
status services_store_to_read(workspace_services *self, store **out, error *err);

/* The vendors' quotas that connectors have reported since `self` was opened, each as last seen. */
quota_row *services_quotas(workspace_services *self, arena *mem, size_t *count);
