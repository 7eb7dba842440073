/* services.c: joins a workspace to its store, which is opened only when first needed. */
#include "engine/services.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct services_state {
    workspace_services public;
    pthread_mutex_t lock; /* Guards the opening of the stores. */
    store *on_disk, *empty;
} services_state;

static status find_connection(services *base, text prefix, text name, connection **out, error *err)
{
    return workspace_connection(((workspace_services *)base)->workspace, prefix, name, out, err);
}

status services_open(const char *start, const char *environment, workspace_services **out,
                     error *err)
{
    workspace *space;
    TRY(workspace_open(start, environment, NULL, &space, err));

    services_state *state = heap_zeroed(sizeof *state);
    pthread_mutex_init(&state->lock, NULL);
    state->public = (workspace_services){
        .base = {.workspace = space->folder, .find_connection = find_connection},
        .workspace = space,
    };
    *out = &state->public;
    return STATUS_OK;
}

void services_close(workspace_services *self)
{
    services_state *state = (services_state *)self;
    if (!state)
        return;
    workspace_close(self->workspace);
    if (state->on_disk)
        store_close(state->on_disk);
    if (state->empty)
        store_close(state->empty);
    pthread_mutex_destroy(&state->lock);
    free(state);
}

static status open_once(services_state *state, const char *folder, store **slot, store **out,
                        error *err)
{
    pthread_mutex_lock(&state->lock);
    status opened = *slot ? STATUS_OK : store_open(folder, slot, err);
    *out = *slot;
    pthread_mutex_unlock(&state->lock);
    return opened;
}

status services_store(workspace_services *self, store **out, error *err)
{
    services_state *state = (services_state *)self;
    return open_once(state, self->workspace->state_folder, &state->on_disk, out, err);
}

status services_store_to_read(workspace_services *self, store **out, error *err)
{
    services_state *state = (services_state *)self;
    if (store_exists(self->workspace->state_folder))
        return services_store(self, out, err);
    return open_once(state, NULL, &state->empty, out, err);
}
