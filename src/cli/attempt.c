/* attempt.c: one attempt at a job, from the command line's side. */
#include "cli/attempt.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/profile.h"
#include "cli/quota.h"
#include "cli/report.h"
#include "engine/mask.h"
#include "os/file.h"
#include "value/map.h"

enum {
    RECORDS_SHOWN = 5,
    RECORDS_IN_JSON = 100,
    INPUT_SHOWN_BYTES = 200,
};

typedef struct ending {
    job_summary summary;
    record_row *records;
    size_t record_count;
    bool has_more_records;
} ending;

status attempt_begin(invocation *call, bool dry_run, attempt *out, error *err)
{
    workspace_services *opened;
    store *db;
    TRY(cli_services(call, &opened, err));
    TRY(dry_run ? store_open(NULL, &db, err) : services_store(opened, &db, err));

    *out = (attempt){
        .call = call,
        .dry_run = dry_run,
        .host = {.workspace = opened->workspace,
                 .store = db,
                 .services = &opened->base,
                 .observer = &out->watch.observer,
                 .stop = cli_catch_interrupts()},
    };
    watch_start(&out->watch, call, out->host.stop);
    return STATUS_OK;
}

status attempt_limit(attempt *self, hub_work work, error *err)
{
    if (self->dry_run || allowance_open(&self->allowance, &self->host, work, err) == STATUS_OK)
        return STATUS_OK;
    if (strcmp(err->code, BUDGET_ERROR_CODE) == 0)
        self->call->exit_code = EXIT_PAUSED;
    return error_append(err, ". Nothing ran; give the same command again then");
}

static void print_as_json(const attempt *self, const ending *end)
{
    arena *mem = self->call->mem;
    value id = summary_id_json(mem, self->result.id);
    map_builder out = {.mem = mem};
    map_put(&out, TEXT("job_ids"), value_list(&id, self->dry_run ? 0 : 1));
    map_put_all(&out, summary_json(mem, &end->summary));
    map_put(&out, TEXT("attempt"), summary_cost_json(mem, self->result.cost));
    map_put(&out, TEXT("quotas"), quotas_seen_json(mem, self->call->services));
    map_put(&out, TEXT("failed_records"),
            summary_records_json(mem, end->records, end->record_count));
    map_put(&out, TEXT("more_failed_records"), value_bool(end->has_more_records));
    if (self->profile)
        map_put(&out, TEXT("profile"), profile_json(mem, self->profiled, self->profile));
    if (self->dry_run) {
        map_put(&out, TEXT("id"), VALUE_NIL);
        map_put(&out, TEXT("dry_run"), value_bool(true));
        map_put(&out, TEXT("write_count"), value_int(mem, self->watch.write_count));
        map_put(&out, TEXT("writes"), value_list(self->watch.writes, self->watch.kept_write_count));
    }
    print_json(map_finish(&out));

    if (self->result.status == JOB_PAUSED && !self->dry_run)
        print(stderr, "Paused: %s\nTo resume: galley retry %" PRId64 "\n", self->result.message,
              self->result.id);
}

static void print_for_people(const attempt *self, const ending *end)
{
    arena *mem = self->call->mem;
    const job_row *job = &end->summary.job;
    if (self->watch.write_count > 0)
        print(stdout, "\n");
    report_ending(mem, self->dry_run ? "Dry run" : string_format(mem, "Job %" PRId64, job->id),
                  &end->summary);
    report_cost(mem, &end->summary);
    quotas_print_seen(mem, self->call->services);
    if (job->attempts > 1)
        print(stdout, "Of the total, this attempt cost %s and %s.\n",
              show_counted(mem, self->result.cost.tasks, "task"),
              show_counted(mem, self->result.cost.calls, "call"));

    if (self->profile)
        profile_print(mem, self->profiled, self->profile);
    if (end->record_count > 0)
        print(stdout, "\n");
    for (size_t i = 0; i < end->record_count; i++)
        report_record(mem, &end->records[i], INPUT_SHOWN_BYTES);
    if (end->has_more_records)
        print(stdout, "These are the first %zu.\n", end->record_count);

    if (self->dry_run)
        print(stdout, "\nNothing was written.\n");
    else
        report_next_steps(mem, job);
}

static status report(const attempt *self, error *err)
{
    invocation *call = self->call;
    const job_result *result = &self->result;
    ending end;
    TRY(summary_load(self->host.store, call->mem, result->id, &end.summary, err));
    TRY(summary_load_records(self->host.store, call->mem, result->id,
                             call->json ? RECORDS_IN_JSON : RECORDS_SHOWN, &end.records,
                             &end.record_count, &end.has_more_records, err));
    mask_records(self->host.workspace->policy->mask, call->mem, end.records, end.record_count);

    /* The engine knows best: on a full disk, the store never heard how the attempt ended. */
    end.summary.job.status = result->status;
    end.summary.job.message = result->message;
    (call->json ? print_as_json : print_for_people)(self, &end);
    return STATUS_OK;
}

status attempt_end(attempt *self, status ran, error *err)
{
    watch_end(&self->watch);
    if (ran == STATUS_OK) {
        job_status state = self->result.status;
        self->call->exit_code = state == JOB_SUCCEEDED ? EXIT_DONE
                                : state == JOB_PAUSED  ? EXIT_PAUSED
                                                       : EXIT_UNFINISHED;
        ran = report(self, err);
        if (ran != STATUS_OK) {
            error_prefix(err,
                         "job %" PRId64 " is %s, but its report cannot be read: ", self->result.id,
                         job_status_name(state));
            if (state == JOB_SUCCEEDED)
                self->call->exit_code = EXIT_UNFINISHED;
        }
    }
    allowance_close(&self->allowance, ran == STATUS_OK && self->result.status != JOB_PAUSED);
    if (self->dry_run)
        store_close(self->host.store);
    return ran;
}

status attempt_find_job(invocation *call, job_row *out, error *err)
{
    store *db;
    TRY(cli_store_to_read(call, &db, err));
    TRY(summary_find_job(db, call->mem, call->arguments[0], call->environment, out, err));
    if (strcmp(out->environment, call->services->workspace->environment) == 0)
        return STATUS_OK;
    if (cli_flag(call, "env"))
        return error_set(err, STATUS_INVALID,
                         "job %" PRId64 " ran in environment %s and resumes only there; "
                         "leave out --env",
                         out->id, out->environment);

    services_close(call->services);
    call->services = NULL;
    call->environment = strcmp(out->environment, "default") == 0 ? NULL : out->environment;
    return cli_store(call, &db, err);
}

const char *attempt_events_folder(arena *mem, const workspace *space)
{
    return path_resolve(mem, path_join(mem, space->state_folder, "events"));
}

/* A superseded record can still be forced, and then needs the events. */
static void drop_kept_events(const attempt *self)
{
    arena *mem = self->call->mem;
    store *db = self->host.store;
    value definition;
    record_row *left;
    size_t left_count;
    error ignored; /* The worst result is a file that stays. */
    if (store_job_definition(db, mem, self->result.id, &definition, &ignored) != STATUS_OK ||
        store_records_list(db, mem, self->result.id,
                           &(record_filter){.after = TEXT(""), .limit = 1}, &left, &left_count,
                           &ignored) != STATUS_OK ||
        left_count > 0)
        return;
    const char *path = text_string(mem, map_text(definition, "events"));
    if (strcmp(path_folder(mem, path), attempt_events_folder(mem, self->host.workspace)) == 0)
        unlink(path);
}

static status limit_retry(attempt *self, job_id id, error *err)
{
    arena *mem = self->call->mem;
    job_row job;
    recipe *loaded = NULL;
    if (self->host.workspace->policy->budget_count == 0)
        return STATUS_OK;
    TRY(store_job_get(self->host.store, mem, id, &job, err));
    hub_work work = {.recipe = job.recipe, .project = job.project, .priority = PRIORITY_MEDIUM};
    /* Its file may be gone by now, and the job can be resumed without. */
    if (recipe_load(mem, self->host.workspace, job.recipe, VALUE_NIL, &loaded, err) == STATUS_OK)
        work.priority = loaded->serving.group.priority;
    return attempt_limit(self, work, err);
}

status attempt_resume(invocation *call, job_id id, const retry_options *options, error *err)
{
    attempt again;
    TRY(attempt_begin(call, false, &again, err));
    status ran = options->skip ? STATUS_OK : limit_retry(&again, id, err);
    if (ran == STATUS_OK)
        ran = engine_retry(&again.host, id, options, &again.result, err);
    TRY(attempt_end(&again, ran, err));
    if (again.result.status == JOB_SUCCEEDED)
        drop_kept_events(&again);
    return STATUS_OK;
}
