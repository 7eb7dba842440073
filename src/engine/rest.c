/* rest.c: a lane's wait counts from its now(), which is journaled before the job rests. So a replay
 * arrives at the same time, and a paused job needs nothing else to go on waiting. */
#include "engine/rest.h"

#include "engine/dispatch.h"
#include "engine/job.h"

/* Lanes that are due within this of the first go with it, to share their later batches. */
#define GATHER_US SECOND_US
#define BRIEF_WAIT_US (2 * SECOND_US)

/* The earliest time at which a lane is due, or with `within_us` the latest up to that. */
static int64_t find_due(const job *j, int64_t within_us)
{
    int64_t found_us = within_us ? INT64_MIN : INT64_MAX;
    for (size_t i = 0; i < j->outlets.busy_count; i++) {
        for (const lane *l = j->outlets.busy[i]->first; l; l = l->request->next_queued) {
            int64_t due_us = l->state == LANE_CANCELLED ? 1 : l->request->due_us;
            if (within_us ? due_us > found_us && due_us <= within_us : due_us < found_us)
                found_us = due_us;
        }
    }
    return found_us;
}

static status save_starts(job *j, const outlet *o, error *err)
{
    buf entry = journal_begin(VALUE_NIL);
    size_t empty_len = entry.len;
    for (const lane *l = o->first; l; l = l->request->next_queued)
        journal_add_unsaved(&entry, l);
    int64_t sequence = 0;
    status stored =
        entry.len > empty_len ? journal_append(j, &entry, NULL, true, &sequence, err) : STATUS_OK;
    buf_free(&entry);
    if (stored != STATUS_OK || !sequence)
        return stored;
    journal_hold *hold = NULL;
    const chunk *kept = NULL;
    for (const lane *l = o->first; l; kept = l->chunk, l = l->request->next_queued)
        if (l->chunk != kept)
            journal_keep(l->chunk, sequence, &hold);
    if (sequence > j->journal.newest)
        j->journal.newest = sequence;
    return STATUS_OK;
}

static void rest_until(job *j, int64_t due_us, int64_t now_us)
{
    error err;
    for (size_t i = 0; i < j->outlets.busy_count; i++) {
        if (save_starts(j, j->outlets.busy[i], &err) != STATUS_OK) {
            job_pause(j, &err);
            return;
        }
    }
    if (due_us - now_us <= BRIEF_WAIT_US || due_us == j->rests_until_us)
        return;
    j->rests_until_us = due_us;
    char room[TIME_TEXT_BYTES];
    text shown = time_format(value_time(due_us - due_us % SECOND_US, 0), room);
    error_format(&err, STATUS_CONNECTION, "waiting until %.*s", TEXT_ARGS(shown));
    if (j->host->pauses_to_wait) {
        j->wake_us = due_us;
        job_pause(j, &err);
    } else {
        job_show_log(j, &(log_row){.time_us = now_us,
                                   .level = "info",
                                   .record = "",
                                   .message = text_of(err.message)});
    }
}

bool rest_advance(job *j)
{
    int64_t first_us = find_due(j, 0);
    if (first_us == INT64_MAX)
        return false;
    int64_t now_us = j->dry_run ? INT64_MAX : clock_now_us();
    int64_t due_us = find_due(j, first_us + GATHER_US);
    if (due_us > now_us)
        rest_until(j, due_us, now_us);
    for (size_t i = 0; due_us <= now_us && i < j->outlets.busy_count; i++)
        dispatch_due(j, j->outlets.busy[i], now_us);
    return true;
}
