/* jobs_settle.c: `galley jobs settle`, for writes whose outcome only a person can find out. */
#include "cli/attempt.h"

#include <inttypes.h>

#include "cli/output.h"

static status settle_job(invocation *call, error *err)
{
    job_row job;
    store *db;
    TRY(attempt_find_job(call, &job, err));
    TRY(cli_store(call, &db, err));

    const char *label = cli_option(call, "record");
    bool written = strcmp(cli_option(call, "as"), "written") == 0;
    size_t count;
    TRY(store_records_settle(db, job.id, label, written ? VERDICT_WRITTEN : VERDICT_NOT_WRITTEN,
                             &count, err));
    if (count == 0) {
        const char *advice = job.status == JOB_PAUSED ? "retry" : "jobs show";
        return error_set(err, STATUS_NOT_FOUND,
                         "job %" PRId64 " has no record %s%sin doubt; try `galley %s %" PRId64 "`",
                         job.id, label ? label : "", label ? " " : "", advice, job.id);
    }

    print(stderr, "Settled %s as %s.\n", show_counted(call->mem, (int64_t)count, "record"),
          written ? "written" : "not written");
    return attempt_resume(call, job.id, &(retry_options){.only_settled = true}, err);
}

const command COMMAND_JOBS_SETTLE = {
    .name = "jobs settle",
    .arguments = "ID",
    .summary = "Say whether the writes in doubt arrived, and resume their records",
    .details = "Look in the target first. A record settled as written goes on to its next step;\n"
               "one settled as not written is sent again.",
    .options =
        (const command_option[]){
            {.name = "as",
             .choices = "written|not-written",
             .required = true,
             .help = "What you found in the target"},
            {.name = "record",
             .placeholder = "LABEL",
             .help = "Only this record, as `jobs show` labels it"},
            {0},
        },
    .run = settle_job,
};
