/* services.c: joins a workspace to its store, which is opened only when first needed. */
#include "engine/services.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/file.h"
#include "store/inbox.h"
#include "store/tables.h"
#include "store/topics.h"

#define LOCK_PAUSE_US (10 * MILLISECOND_US)

/* Quotas come with every reply, and are written down no more often than this. */
#define QUOTA_SAVE_US (5 * SECOND_US)

enum {
    QUEUED_RUNS_MAX = 1000000
};

typedef struct services_state {
    workspace_services public;
    pthread_mutex_t lock; /* Guards the opening of the stores. */
    store *on_disk, *empty;
    formula_host secrets;

    pthread_mutex_t quota_lock;
    arena quota_mem;
    quota_row *quotas;
    size_t quota_count;
    int64_t quotas_saved_us;
} services_state;

static status find_secret(formula_host *host, arena *mem, text name, text *out, error *err)
{
    workspace_services *self =
        &((services_state *)((char *)host - offsetof(services_state, secrets)))->public;
    store *db = NULL;
    TRY(services_store_to_read(self, &db, err));
    return store_secret_get(db, mem, self->workspace->environment, text_string(mem, name), out,
                            err);
}

static connection_slot slot_of(const services *base, const context *ctx, const char *name)
{
    return (connection_slot){
        .environment = ((const workspace_services *)base)->workspace->environment,
        .connection = ctx->connection->name,
        .name = name,
    };
}

static status recall(services *base, context *ctx, const char *name, value *out, error *err)
{
    store *db = NULL;
    TRY(services_store_to_read((workspace_services *)base, &db, err));
    return store_recall(db, ctx->mem, slot_of(base, ctx, name), out, err);
}

static status remember(services *base, context *ctx, const char *name, value kept, error *err)
{
    store *db = NULL;
    TRY(services_store((workspace_services *)base, &db, err));
    return store_remember(db, slot_of(base, ctx, name), kept, err);
}

static status wait_for_lock(int fd, const char *path, const cancel *stop, error *err)
{
    while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return error_system(err, "cannot lock %s", path);
        if (!clock_sleep(LOCK_PAUSE_US, stop))
            return error_set(err, STATUS_CANCELLED, "interrupted");
    }
    return STATUS_OK;
}

/* Each caller opens the file for itself, so the lock keeps threads apart as well as processes. */
static status exclusively(services *base, context *ctx, const char *name,
                          status (*work)(void *argument, error *err), void *argument, error *err)
{
    const char *folder =
        path_join(ctx->mem, ((workspace_services *)base)->workspace->state_folder, "locks");
    TRY(folder_make(folder, err));
    connection_slot slot = slot_of(base, ctx, name);
    const char *whole =
        string_format(ctx->mem, "%s/%s/%s", slot.environment, slot.connection, name);
    const char *path =
        string_format(ctx->mem, "%s/%016" PRIx64, folder, text_hash(text_of(whole), 0));
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_system(err, "cannot open %s", path);
    status outcome = wait_for_lock(fd, path, ctx->stop, err);
    if (outcome == STATUS_OK)
        outcome = work(argument, err);
    close(fd);
    return outcome;
}

/* Only for others to look at, so it makes no store and a failure troubles nobody. */
static void save_quotas(services_state *state)
{
    store *db = NULL;
    error ignored;
    if (state->quota_count == 0 || services_store_to_read(&state->public, &db, &ignored))
        return;
    for (size_t i = 0; i < state->quota_count; i++)
        if (state->quotas[i].seen_us >= state->quotas_saved_us)
            store_quota_put(db, &state->quotas[i], &ignored);
    state->quotas_saved_us = clock_now_us();
}

static quota_row *find_quota(services_state *state, connection_slot slot)
{
    for (size_t i = 0; i < state->quota_count; i++)
        if (strcmp(state->quotas[i].slot.connection, slot.connection) == 0 &&
            strcmp(state->quotas[i].slot.name, slot.name) == 0)
            return &state->quotas[i];
    slot.connection = text_string(&state->quota_mem, text_of(slot.connection));
    slot.name = text_string(&state->quota_mem, text_of(slot.name));
    arena_push(&state->quota_mem, state->quotas, state->quota_count, (quota_row){.slot = slot});
    return &state->quotas[state->quota_count - 1];
}

static void report_quota(services *base, context *ctx, const char *name, int64_t used,
                         int64_t limit)
{
    services_state *state = (services_state *)base;
    pthread_mutex_lock(&state->quota_lock);
    quota_row *quota = find_quota(state, slot_of(base, ctx, name));
    quota->used = used;
    quota->limit = limit;
    quota->seen_us = clock_now_us();
    if (quota->seen_us - state->quotas_saved_us > QUOTA_SAVE_US)
        save_quotas(state);
    pthread_mutex_unlock(&state->quota_lock);
}

quota_row *services_quotas(workspace_services *self, arena *mem, size_t *count)
{
    services_state *state = (services_state *)self;
    pthread_mutex_lock(&state->quota_lock);
    *count = state->quota_count;
    quota_row *quotas = arena_copy(mem, state->quotas, *count * sizeof *quotas);
    pthread_mutex_unlock(&state->quota_lock);
    return quotas;
}

static status find_connection(services *base, text prefix, text name, connection **out, error *err)
{
    return workspace_connection(((workspace_services *)base)->workspace, prefix, name, out, err);
}

static const char *environment_of(const services *base)
{
    return ((const workspace_services *)base)->workspace->environment;
}

static status queue_runs(services *base, context *ctx, const char *to, const parcel *all,
                         size_t count, error *err)
{
    store *db = NULL;
    TRY(services_store((workspace_services *)base, &db, err));
    bool is_full = false;
    TRY(store_inbox_is_full(db, environment_of(base), to, QUEUED_RUNS_MAX, &is_full, err));
    if (is_full)
        return error_set(err, STATUS_CONNECTION,
                         "%d runs of %s are waiting; let the hub work them off", QUEUED_RUNS_MAX,
                         to);
    inbox_arrival runs = {
        .recipe = to, .events = arena_array(ctx->mem, new_event, count), .count = count};
    for (size_t i = 0; i < count; i++)
        runs.events[i] = (new_event){.payload = all[i].payload, .dedupe = all[i].once};
    return store_inbox_append(db, environment_of(base), &runs, 1, err);
}

static status publish(services *base, context *ctx, const char *to, const parcel *all, size_t count,
                      error *err)
{
    store *db = NULL;
    TRY(services_store((workspace_services *)base, &db, err));
    return store_topic_publish(db, environment_of(base), to, all, count, err);
}

static status read_topic(services *base, context *ctx, const char *topic, int64_t after,
                         topic_page *out, error *err)
{
    store *db = NULL;
    TRY(services_store_to_read((workspace_services *)base, &db, err));
    return store_topic_read(db, ctx->mem, environment_of(base), topic, after, out, err);
}

static table_ref table_named(const services *base, const char *name)
{
    return (table_ref){((const workspace_services *)base)->workspace->environment, name};
}

static status get_entries(services *base, context *ctx, const char *name, const text *keys,
                          size_t count, value *entries, error *err)
{
    store *db = NULL;
    TRY(services_store_to_read((workspace_services *)base, &db, err));
    return store_table_get(db, ctx->mem, table_named(base, name), keys, count, entries, err);
}

static status change_entries(services *base, context *ctx, const char *name,
                             const table_change *changes, size_t count, error *err)
{
    store *db = NULL;
    TRY(services_store((workspace_services *)base, &db, err));
    return store_table_change(db, table_named(base, name), changes, count, false, err);
}

static status visit_entries(services *base, context *ctx, const char *name, table_visitor visit,
                            void *visitor, error *err)
{
    store *db = NULL;
    TRY(services_store_to_read((workspace_services *)base, &db, err));
    return store_table_each(db, table_named(base, name), visit, visitor, err);
}

status services_open(const char *start, const char *environment, workspace_services **out,
                     error *err)
{
    services_state *state = heap_zeroed(sizeof *state);
    state->secrets.secret = find_secret;
    workspace *space = NULL;
    status opened = workspace_open(start, environment, &state->secrets, &space, err);
    if (opened != STATUS_OK) {
        free(state);
        return opened;
    }
    pthread_mutex_init(&state->lock, NULL);
    pthread_mutex_init(&state->quota_lock, NULL);
    state->public = (workspace_services){
        .base = {.workspace = space->folder,
                 .state_folder = space->state_folder,
                 .recall = recall,
                 .remember = remember,
                 .exclusively = exclusively,
                 .report_quota = report_quota,
                 .table_get = get_entries,
                 .table_change = change_entries,
                 .table_each = visit_entries,
                 .find_connection = find_connection,
                 .queue_runs = queue_runs,
                 .publish = publish,
                 .read_topic = read_topic},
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
    save_quotas(state);
    workspace_close(self->workspace);
    if (state->on_disk)
        store_close(state->on_disk);
    if (state->empty)
        store_close(state->empty);
    pthread_mutex_destroy(&state->lock);
    pthread_mutex_destroy(&state->quota_lock);
    arena_free(&state->quota_mem);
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
