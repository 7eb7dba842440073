/* ledger.h: gathers what retired records leave behind, and commits it as checkpoints. */
#pragma once

#include "engine/keyset.h"
#include "engine/lane.h"

typedef struct ledger_page ledger_page;

typedef struct ledger {
    ledger_page *open;
    bool is_committing;
    bool is_broken; /* Something was lost on its way here, so nothing more may be committed. */
    int64_t committed_us;

    int64_t *tally;      /* Not yet in a checkpoint; by the plan's counters. */
    int64_t *as_written; /* By step, over all attempts. */
    int32_t *root_counted;
    const char **remarks; /* By step. */

    keyset open_keys, resources_loaded;
} ledger;

/* Loads the totals of earlier attempts. */
status ledger_open(job *j, error *err);
void ledger_free(job *j);

/* The checkpoint being gathered, and the memory for what goes into it. */
checkpoint *ledger_changes(job *j);
arena *ledger_mem(job *j);
bool ledger_is_full(const job *j);

void ledger_put_note(job *j, text name, text bytes);
void ledger_drop_journal_entry(job *j, int64_t sequence);
void ledger_note_written(job *j, write_key key, text path);
void ledger_note_open_key(job *j, write_key key);

/* Starts a checkpoint in the background if one is due. */
void ledger_tick(job *j);

/* Commits and waits. Anything but JOB_RUNNING ends the attempt. A failure also pauses the job. */
status ledger_commit(job *j, job_status state, const char *message, error *err);
