/* jobs_skip.c: `galley jobs skip`, for records that hold back an ordered group. */
#include "cli/attempt.h"

static status skip_records(invocation *call, error *err)
{
    job_row job;
    TRY(attempt_find_job(call, &job, err));
    return attempt_resume(call, job.id,
                          &(retry_options){.skip = true, .label = cli_option(call, "record")}, err);
}

const command COMMAND_JOBS_SKIP = {
    .name = "jobs skip",
    .arguments = "ID",
    .summary = "Give up on a job's failed records, and go on with those behind them",
    .details = "The records count as skipped but are kept: `galley retry --force` runs them again.",
    .options =
        (const command_option[]){
            {.name = "record",
             .placeholder = "LABEL",
             .help = "Only this record, as `jobs show` labels it"},
            {0},
        },
    .run = skip_records,
};
