/* link.c: a connection's sessions, opened as they are needed and kept for the next batch. */
#include <stdlib.h>

#include "connector/db/dialect.h"

enum {
    SESSIONS_MAX = 8
};

/* A server may have dropped a session that has been idle this long, so it is tried first. */
#define TRUSTED_IDLE_US (2 * SECOND_US)

typedef struct idle_session {
    sql_session *session;
    int64_t since_us;
} idle_session;

typedef struct db_link {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    idle_session idle[SESSIONS_MAX];
    size_t idle_count, lent_count;
    atomic_uint_fast64_t schema_epoch;
} db_link;

status db_connect(context *ctx, void **state, error *err)
{
    db_link *link = heap_zeroed(sizeof *link);
    pthread_mutex_init(&link->lock, NULL);
    pthread_cond_init(&link->returned, NULL);
    *state = link;
    return STATUS_OK;
}

void db_disconnect(void *state)
{
    db_link *link = state;
    for (size_t i = 0; i < link->idle_count; i++)
        sql_close(link->idle[i].session);
    pthread_mutex_destroy(&link->lock);
    pthread_cond_destroy(&link->returned);
    free(link);
}

const char *db_setting(context *ctx, const char *name)
{
    value setting = map_get(ctx->connection->settings, name);
    return setting.kind == VALUE_NULL ? NULL : text_string(ctx->mem, value_as_text(setting));
}

int64_t db_timeout_us(context *ctx, int64_t unless_set_us)
{
    int64_t timeout_us = 0;
    return duration_parse(map_get(ctx->connection->settings, "timeout"), &timeout_us)
               ? timeout_us
               : unless_set_us;
}

static db_link *link_of(context *ctx)
{
    void *state = NULL;
    error never;
    connection_state(ctx, &state, &never);
    return state;
}

static void release(db_link *link, sql_session *reusable)
{
    pthread_mutex_lock(&link->lock);
    link->lent_count--;
    if (reusable)
        link->idle[link->idle_count++] = (idle_session){reusable, clock_steady_us()};
    pthread_cond_signal(&link->returned);
    pthread_mutex_unlock(&link->lock);
}

status db_borrow(context *ctx, bool may_create, sql_session **out, error *err)
{
    const db_dialect *dialect = db_dialect_of(ctx);
    db_link *link = link_of(ctx);
    pthread_mutex_lock(&link->lock);
    while (link->lent_count >= dialect->sessions_max || link->lent_count >= SESSIONS_MAX)
        pthread_cond_wait(&link->returned, &link->lock);
    link->lent_count++;
    idle_session taken = link->idle_count ? link->idle[--link->idle_count] : (idle_session){0};
    pthread_mutex_unlock(&link->lock);

    if (taken.session && !dialect->is_local &&
        clock_steady_us() - taken.since_us > TRUSTED_IDLE_US &&
        sql_do(taken.session, "SELECT 1", err) != STATUS_OK) {
        sql_close(taken.session);
        taken.session = NULL;
    }
    status opened = taken.session ? STATUS_OK : dialect->open(ctx, may_create, &taken.session, err);
    if (opened != STATUS_OK) {
        release(link, NULL);
        return opened;
    }
    taken.session->stop = ctx->stop;
    *out = taken.session;
    return STATUS_OK;
}

void db_give_back(context *ctx, sql_session *session)
{
    sql_abandon(session);
    session->stop = NULL;
    bool broken = session->broken;
    if (broken)
        sql_close(session);
    release(link_of(ctx), broken ? NULL : session);
}

status db_blame(context *ctx, error *err)
{
    if (err->status == STATUS_INVALID || err->status == STATUS_TOO_LARGE ||
        err->status == STATUS_CANCELLED || err->status == STATUS_IN_DOUBT)
        return err->status;
    return error_set(err, STATUS_CONNECTION, "cannot use the database of connection %s: %s",
                     ctx->connection->name, err->message);
}

uint64_t db_schema_epoch(context *ctx)
{
    return atomic_load(&link_of(ctx)->schema_epoch);
}

void db_schema_changed(context *ctx)
{
    atomic_fetch_add(&link_of(ctx)->schema_epoch, 1);
}
