/* dispatch.c: a batch is always a prefix of its queue, so order is kept. */
#include "engine/dispatch.h"

#include <stdlib.h>

#include "engine/job.h"
#include "engine/shipment.h"

void dispatch_enqueue(job *j, lane *l)
{
    outlet *o = l->request->outlet;
    outlets *all = &j->outlets;
    if (!o->is_busy) {
        o->is_busy = true;
        all->busy = heap_resize(all->busy, (all->busy_count + 1) * sizeof(outlet *));
        all->busy[all->busy_count++] = o;
    }
    l->state = LANE_CLEARED;
    l->chunk->cleared_count++;
    l->request->next_queued = NULL;
    *(o->first ? &o->last->request->next_queued : &o->first) = l;
    o->last = l;
    o->queued++;
    o->queued_bytes += l->request->size_bytes;
}

static lane *dequeue(outlet *o)
{
    lane *l = o->first;
    o->first = l->request->next_queued;
    o->queued--;
    o->queued_bytes -= l->request->size_bytes;
    return l;
}

void dispatch_revoke(job *j, outlet *from)
{
    j->unswept += from->queued;
    while (from->first) {
        lane *l = dequeue(from);
        l->chunk->cleared_count--;
        if (l->state == LANE_CLEARED)
            l->state = LANE_WAITING;
    }
}

/* Lanes that an earlier attempt left on the wire go only with those that were sent with them. */
static bool can_share_batch(const request *a, const request *b)
{
    if (!a->sent_before || !b->sent_before)
        return a->sent_before == b->sent_before;
    return value_identical(a->sent_before->value, b->sent_before->value);
}

static bool is_resuming_long_action(const outlet *o)
{
    const memo_entry *sent_before = o->first->request->sent_before;
    return sent_before && sent_before->value.kind != VALUE_NULL;
}

static bool goes_in_bulk(const outlet *o)
{
    return o->target.bulk_above && (o->queued > o->target.bulk_above || is_resuming_long_action(o));
}

static void send_one(job *j, outlet *o)
{
    bool bulk = goes_in_bulk(o);
    size_t records_max = bulk ? o->target.bulk_records_max : o->target.records_max;
    size_t bytes_max = bulk ? o->target.bulk_bytes_max : o->target.bytes_max;
    lane **lanes =
        heap_zeroed((o->queued < records_max ? o->queued : records_max) * sizeof(lane *));
    size_t count = 0;
    size_t size_bytes = 0;
    while (o->first && count < records_max) {
        const request *next = o->first->request;
        if (o->first->state == LANE_CANCELLED) {
            dequeue(o)->chunk->cleared_count--;
            continue;
        }
        size_bytes += next->size_bytes;
        if (count > 0 && (size_bytes > bytes_max || !can_share_batch(lanes[0]->request, next)))
            break;
        lanes[count++] = dequeue(o);
    }
    o->is_draining = o->is_draining && o->first;
    if (count > 0)
        shipment_send(j, o, lanes, count);
    else
        free(lanes);
}

static bool has_full_batch(const outlet *o)
{
    const target *t = &o->target;
    if (!t->bulk_above || o->is_draining)
        return o->queued >= t->records_max || o->queued_bytes >= t->bytes_max;
    return o->queued >= t->bulk_records_max || o->queued_bytes >= t->bulk_bytes_max;
}

static bool has_sendable(const outlet *o)
{
    return o->first && !o->target.action->due;
}

static bool has_room(const job *j, const outlet *o)
{
    /* One thread stays free for checkpoints, which keep the lease. */
    return has_sendable(o) && o->on_wire < o->target.concurrency &&
           j->batches_on_wire < IO_THREADS_MAX - 2;
}

void dispatch_full(job *j)
{
    outlets *all = &j->outlets;
    size_t kept = 0;
    for (size_t i = 0; i < all->busy_count; i++) {
        outlet *o = all->busy[i];
        while (has_room(j, o) && has_full_batch(o))
            send_one(j, o);
        o->is_busy = o->first || o->on_wire;
        if (o->is_busy)
            all->busy[kept++] = o;
    }
    all->busy_count = kept;
}

static void note_hindrance(job *j, outlet *o)
{
    if (o->obstacle_epoch != j->claims.epoch || o->queued >= o->target.records_max ||
        ++o->hindered_batches != HINDERED_BATCHES_REMARKED)
        return;
    j->ledger.remarks[o->step->index] =
        string_format(&j->mem, "batches went part full: %s", o->obstacle);
}

bool dispatch_partial(job *j)
{
    const outlets *all = &j->outlets;
    const step *earliest = NULL;
    for (size_t i = 0; i < all->busy_count; i++)
        if (has_sendable(all->busy[i]) &&
            (!earliest || all->busy[i]->step->index < earliest->index))
            earliest = all->busy[i]->step;
    for (size_t i = 0; i < all->busy_count; i++) {
        outlet *o = all->busy[i];
        if (o->step != earliest || !has_room(j, o))
            continue;
        note_hindrance(j, o);
        o->is_draining = !goes_in_bulk(o);
        send_one(j, o);
    }
    return earliest != NULL;
}

void dispatch_due(job *j, outlet *o, int64_t now_us)
{
    lane **lanes = heap_zeroed((o->queued + 1) * sizeof(lane *));
    size_t count = 0;
    for (size_t left = o->queued; left > 0; left--) {
        lane *l = dequeue(o);
        if (l->state != LANE_CANCELLED && l->request->due_us <= now_us) {
            lanes[count++] = l;
            continue;
        }
        l->chunk->cleared_count--;
        if (l->state != LANE_CANCELLED)
            dispatch_enqueue(j, l);
    }
    if (count > 0)
        shipment_send(j, o, lanes, count);
    else
        free(lanes);
}

size_t dispatch_appetite(const job *j)
{
    size_t lanes = 0;
    for (size_t i = 0; i < j->outlets.busy_count; i++) {
        const target *t = &j->outlets.busy[i]->target;
        lanes += t->bulk_above ? t->bulk_records_max : t->records_max * (t->concurrency + 1);
    }
    return lanes;
}
