/* attempt.h: what `run`, `retry` and `jobs settle` share: hosting a job, and saying how it ended.
 */
#pragma once

#include "cli/allowance.h"
#include "cli/watch.h"

typedef struct attempt {
    invocation *call;
    watch watch;
    job_host host;
    allowance allowance;
    bool dry_run;
    job_result result;
    const recipe *profiled; /* These two are set under --profile. */
    profile *profile;
} attempt;

/* Readies `out->host` and starts catching Ctrl-C. A dry run gets a store in memory. */
status attempt_begin(invocation *call, bool dry_run, attempt *out, error *err);

/* Holds the job to the budgets. If it may not start, pass the failure to attempt_end. */
status attempt_limit(attempt *self, hub_work work, error *err);

/* Takes what the engine returned; if the job ran, reports it and sets the exit code. */
status attempt_end(attempt *self, status ran, error *err);

/* Finds the job that the first argument names, and opens the workspace in its environment. */
status attempt_find_job(invocation *call, job_row *out, error *err);

/* Where events that came through a pipe are kept until their job has succeeded. */
const char *attempt_events_folder(arena *mem, const workspace *space);

status attempt_resume(invocation *call, job_id id, const retry_options *options, error *err);
