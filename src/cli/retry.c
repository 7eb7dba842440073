/* retry.c: `galley retry`, which resumes a job where each of its records stopped. */
#include "cli/attempt.h"

static status retry_job(invocation *call, error *err)
{
    job_row job;
    TRY(attempt_find_job(call, &job, err));
    retry_options options = {.latest = cli_flag(call, "latest"), .force = cli_flag(call, "force")};
    return attempt_resume(call, job.id, &options, err);
}

const command COMMAND_RETRY = {
    .name = "retry",
    .arguments = "ID",
    .summary = "Resume a job's unfinished records",
    .details = "ID is a job's number, or `last`. Each record continues from the step where it\n"
               "stopped, in the job's own environment. Finished writes are not sent again.",
    .options =
        (const command_option[]){
            {.name = "latest",
             .help = "Use the recipe as it is now, if its finished steps are unchanged"},
            {.name = "force", .help = "Also retry records whose key has been written since"},
            {0},
        },
    .run = retry_job,
};
