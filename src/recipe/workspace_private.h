/* workspace_private.h: what workspace.c and connections.c share. */
#pragma once

#include "recipe/workspace.h"

typedef struct connection_entry {
    declared_connection declared;
    const formula **settings; /* One for each entry of the node; NULL for `connector`. */
    connection *link;         /* Once it has been used. */
} connection_entry;

struct workspace_private {
    arena mem;
    pthread_mutex_t lock; /* Guards `mem`, `plain` and each `link` once the workspace is open. */
    formula_host *secrets;
    connection_entry *entries;
    size_t entry_count;
    connection **plain; /* Those made for connectors that need none. */
    size_t plain_count;
};

/* Checks and compiles the map of connections, which may be NULL. */
status connections_declare(workspace *space, const yaml_node *all, error *err);
void connections_close(workspace *space);
