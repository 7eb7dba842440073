/* schedule.c: retire, read, sweep, send, wait. A batch goes when it is full, or when nothing else
 * can move. */
#include "engine/schedule.h"

#include <assert.h>

#include "engine/dispatch.h"
#include "engine/feed.h"
#include "engine/job.h"
#include "engine/rest.h"
#include "engine/sweep.h"

#define PROGRESS_INTERVAL_US (100 * MILLISECOND_US)

/* A sweep looks at every lane, so it waits until this share of them has moved. */
enum {
    SWEEP_WHEN_ONE_IN = 3
};

static void sweep_and_send(job *j)
{
    lane *opener = sweep(j);
    if (opener)
        feed_open(j, opener);
    dispatch_full(j);
}

static bool is_idle(const job *j)
{
    return j->errand_count == (size_t)j->ledger.is_committing;
}

/* Starts what can be started. Gives false if there is more to do before waiting. */
static bool advance(job *j)
{
    const feed *before = j->feed;
    dispatch_full(j);
    bool is_reading = feed_read_ahead(j, false);
    bool is_stalled = !is_reading && j->batches_on_wire == 0;
    if (j->unswept > 0 && (is_stalled || j->unswept * SWEEP_WHEN_ONE_IN >= j->swept))
        sweep_and_send(j);
    if (j->feed != before)
        return false;
    if (!is_idle(j) || feed_read_ahead(j, true) || ledger_is_full(j))
        return true;
    if (j->unswept > 0)
        return false;
    if (dispatch_partial(j))
        return !is_idle(j);
    if (rest_advance(j))
        return true;
    /* The first lane never has to wait for another, so one more sweep must move it. */
    sweep_and_send(j);
    assert(j->feed != before || j->unswept > 0 || j->outlets.busy_count > 0 ||
           cancel_requested(&j->halt));
    return false;
}

static void show_progress(job *j, int64_t *shown_us)
{
    job_observer *observer = j->host->observer;
    if (!observer || !observer->progress || clock_steady_us() - *shown_us < PROGRESS_INTERVAL_US)
        return;
    *shown_us = clock_steady_us();
    pthread_mutex_lock(&j->lock);
    j->progress.cost = j->spent;
    observer->progress(observer, &j->progress);
    pthread_mutex_unlock(&j->lock);
}

void schedule_run(job *j)
{
    int64_t shown_us = clock_steady_us();
    j->unswept = 1;
    for (;;) {
        while (feed_advance(j))
            continue;
        if (!j->feed)
            retire_messages(j, &j->root);
        bool is_ending = j->root.state == LANE_ENDED || cancel_requested(&j->halt);
        if (is_ending && j->errand_count == 0)
            break;
        bool waits = is_ending || advance(j);
        if (!is_ending || !is_idle(j))
            ledger_tick(j);
        show_progress(j, &shown_us);
        job_finish_errands(j, waits ? PROGRESS_INTERVAL_US : 0);
    }
    feeds_abandon(j);
}
