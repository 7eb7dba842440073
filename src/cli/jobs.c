/* jobs.c: `galley jobs`, the history of a workspace. */
#include "cli/command.h"

#include <inttypes.h>

#include "cli/report.h"
#include "cli/table.h"
#include "value/map.h"

enum {
    LIMIT_DEFAULT = 20,
    LIMIT_MAX = 100000,
    STATUS_COLUMN = 3,
};

static void print_jobs(arena *mem, const job_row *jobs, size_t count)
{
    table rows = TABLE(mem, ">Job", "Recipe", "Env", "Status", "Started", ">Records", ">Failed",
                       ">Tasks", ">As written", ">Calls");
    for (const job_row *job = jobs; job < jobs + count; job++) {
        int64_t unresolved = job->records[OUTCOME_FAILED] + job->records[OUTCOME_IN_DOUBT];
        table_row *row =
            TABLE_ROW(&rows, string_format(mem, "%" PRId64, job->id), job->recipe, job->environment,
                      job_status_name(job->status), show_time(mem, job->created_us),
                      show_count(mem, summary_total(job->records)), show_count(mem, unresolved),
                      show_count(mem, job->cost.tasks), show_count(mem, job->cost.tasks_as_written),
                      show_count(mem, job->cost.calls));
        row->cells[STATUS_COLUMN].look = report_style(job->status);
    }
    table_print(&rows, stdout);
}

static status list_jobs(invocation *call, error *err)
{
    int64_t limit = LIMIT_DEFAULT;
    job_filter filter = {.recipe = cli_option(call, "recipe"),
                         .project = cli_option(call, "project"),
                         .environment = call->environment};
    TRY(cli_option_int(call, "limit", 1, LIMIT_MAX, &limit, err));
    TRY(cli_option_int(call, "before", 1, INT64_MAX, &filter.before, err));
    filter.limit = (size_t)limit + 1;

    job_status wanted = JOB_QUEUED;
    if (cli_flag(call, "status")) {
        while (strcmp(job_status_name(wanted), cli_option(call, "status")) != 0)
            wanted++;
        filter.status = &wanted;
    }

    store *db;
    job_row *jobs;
    size_t count;
    TRY(cli_store_to_read(call, &db, err));
    TRY(store_jobs_list(db, call->mem, &filter, &jobs, &count, err));
    bool more = count > (size_t)limit;
    count -= more;

    if (call->json) {
        value *items = arena_array(call->mem, value, count);
        for (size_t i = 0; i < count; i++)
            items[i] = summary_job_json(call->mem, &jobs[i]);
        print_json(
            MAP_OF(call->mem, {"jobs", value_list(items, count)}, {"more", value_bool(more)}));
    } else if (count == 0) {
        print(stderr, call->option_count || call->environment
                          ? "No job matches.\n"
                          : "No jobs yet. `galley run RECIPE` starts one.\n");
    } else {
        print_jobs(call->mem, jobs, count);
        if (more)
            print(stderr, "For older jobs, add --before %" PRId64 "\n", jobs[count - 1].id);
    }
    return STATUS_OK;
}

const command COMMAND_JOBS = {
    .name = "jobs",
    .summary = "List jobs, newest first",
    .options =
        (const command_option[]){
            {.name = "recipe", .placeholder = "NAME", .help = "Only this recipe's"},
            {.name = "project", .placeholder = "NAME", .help = "Only this project's"},
            {.name = "status",
             .placeholder = "STATUS",
             .choices = "queued|running|paused|succeeded|partial|failed|stopped",
             .help = "Only those running, paused, succeeded, partial, failed, stopped or queued"},
            {.name = "before", .placeholder = "ID", .help = "Only those older than this job"},
            {.name = "limit", .placeholder = "N", .help = "At most this many (20)"},
            {0},
        },
    .run = list_jobs,
};
