/* workspace.h: a folder of recipes, and its galley.yaml as one environment sees it. */
#pragma once

#include "connector/connector.h"
#include "format/yaml.h"
#include "formula/formula.h"

typedef struct workspace_private workspace_private;

typedef struct workspace {
    const char *folder;       /* Absolute. */
    const char *state_folder; /* .galley inside it; made by whoever first needs it. */
    const char *environment;  /* "default" if none was named. */
    const yaml_node *config;  /* NULL without a galley.yaml. */
    value properties;
    const connector_spec *const *connectors; /* NULL-terminated. */
    workspace_private *private;
} workspace;

/* Finds the workspace at or above `start`. `environment` may be NULL. `secrets` answers secret()
 * and must outlive the workspace; it may be NULL. */
status workspace_open(const char *start, const char *environment, formula_host *secrets,
                      workspace **out, error *err);
void workspace_close(workspace *space);

/* The connection of this name, which must offer the actions of `prefix` unless that is empty.
 * With no name, the one that needs no settings.
 *
 * A connection's formulas are evaluated on first use, so that a recipe needs only the variables
 * and secrets of the connections it uses. Any thread may call this. */
status workspace_connection(workspace *space, text prefix, text name, connection **out, error *err);
