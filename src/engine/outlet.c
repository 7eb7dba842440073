/* outlet.c: finds the outlet for a step and its batch-wide inputs. */
#include "engine/outlet.h"

#include <stdlib.h>

#include "engine/job.h"
#include "value/map.h"

/* A job may write a file for each customer, but not one for each of millions of rows. */
enum {
    OUTLETS_MAX = 100000
};

static status open_target(job *j, outlet *o, value batch_wide, error *err)
{
    const action_use *use = &o->step->action;
    TRY(workspace_connection(j->host->workspace, text_of(connector_prefix(use->connector)),
                             text_of(use->connection), &o->connection, err));
    context ctx = job_context(j, &o->mem, o->connection);
    ctx.retry = use->retry;
    o->seen = files_seen_make(&j->file_versions, &o->mem);
    ctx.witness = j->definitions ? &o->seen.witness : NULL;
    status opened = target_open(&ctx, use->spec, value_copy(&o->mem, batch_wide), &o->target, err);
    job_charge(j, o->step, &ctx);
    TRY(opened);

    o->system = name_hash(text_of(o->target.address), 0);
    bool stops_on_error = plan_of(j->plan, o->step)->under_stop && o->target.safety != SAFETY_READ;
    o->one_at_a_time = o->target.applies_in_order || stops_on_error;
    if (o->one_at_a_time)
        o->target.concurrency = 1;
    if (o->one_at_a_time || !plan_of(j->plan, o->step)->batched)
        o->target.bulk_above = 0;
    size_t batch_size = j->plan->recipe->serving.group.batch_size;
    if (batch_size && batch_size < o->target.records_max)
        o->target.records_max = batch_size;
    if (batch_size)
        o->target.bulk_above = 0;
    if (use->spec->encode)
        o->output = spool_output_for(j, o);
    return STATUS_OK;
}

static status find_locked(job *j, const step *s, value batch_wide, text name, outlet **out,
                          error *err)
{
    outlets *all = &j->outlets;
    outlet *o = dict_get(&all->by_inputs, name);
    unsigned writes_sent = atomic_load(&j->writes_sent);
    bool is_new = !o;
    if (is_new) {
        if (all->count == OUTLETS_MAX)
            return error_set(err, STATUS_TOO_LARGE,
                             "a job can have at most %d different files, tables and addresses; "
                             "put what differs in the record instead",
                             OUTLETS_MAX);
        o = heap_zeroed(sizeof *o);
        *o = (outlet){.step = s, .next = all->first};
        all->first = o;
        all->count++;
        *dict_slot(&all->by_inputs, &all->mem, name) = o;
    }
    if (is_new || (o->failed && o->failed_at != writes_sent)) {
        arena_reset(&o->mem);
        bool opened = open_target(j, o, batch_wide, err) == STATUS_OK;
        o->failed = opened ? NULL : arena_copy(&o->mem, err, sizeof *err);
        o->failed_at = writes_sent;
    }
    if (o->failed) {
        *err = *o->failed;
        return err->status == STATUS_OK ? STATUS_INVALID : err->status;
    }
    *out = o;
    return STATUS_OK;
}

status outlet_find(chunk *c, const step *s, value batch_wide, outlet **out, error *err)
{
    outlet **last = &c->last_outlets[s->index];
    if (!*last || !value_identical((*last)->target.inputs, batch_wide)) {
        buf name = buf_make(SIZE_MAX / 2);
        codec_put_uint(&name, s->index);
        codec_put_value(&name, batch_wide);
        pthread_mutex_lock(&c->job->outlets.lock);
        status found = find_locked(c->job, s, batch_wide, buf_text(&name), last, err);
        pthread_mutex_unlock(&c->job->outlets.lock);
        buf_free(&name);
        TRY(found);
    }
    *out = *last;
    return STATUS_OK;
}

value outlet_all_inputs(arena *mem, const outlet *into, value inputs)
{
    map_builder all = {.mem = mem};
    map_put_all(&all, into->target.inputs);
    map_put_all(&all, inputs);
    return map_finish(&all);
}

static void close_target(outlet *o)
{
    if (!o->failed && o->target.action->close)
        o->target.action->close(&o->target);
}

void outlets_refresh(job *j)
{
    unsigned writes_sent = atomic_load(&j->writes_sent);
    if (j->outlets.refreshed_at == writes_sent)
        return;
    j->outlets.refreshed_at = writes_sent;
    static const error STALE = {.status = STATUS_INVALID};
    for (outlet *o = j->outlets.first; o; o = o->next) {
        if (o->failed || !step_is_remote(o->step))
            continue;
        close_target(o);
        o->failed = &STALE;
        o->failed_at = writes_sent - 1;
        j->root.chunk->last_outlets[o->step->index] = NULL;
    }
}

void outlets_free(job *j)
{
    while (j->outlets.first) {
        outlet *o = j->outlets.first;
        j->outlets.first = o->next;
        close_target(o);
        arena_free(&o->mem);
        free(o);
    }
    free(j->outlets.busy);
    arena_free(&j->outlets.mem);
}
