/* api_jobs.c: /api/v1/jobs: history, and what can be done about a job that went wrong. */
#include <inttypes.h>

#include "base/encoding.h"
#include "engine/mask.h"
#include "engine/summary.h"
#include "server/route.h"

static const char *const STATUS_NAMES[] = {"queued",  "running", "paused",  "succeeded",
                                           "partial", "failed",  "stopped", NULL};

static status find_job(api_call *call, job_row *out, error *err)
{
    return summary_find_job(call->db, call->mem, api_path(call, "id"), hub_environment(call->hub),
                            out, err);
}

static status list_jobs(api_call *call, error *err)
{
    size_t limit;
    TRY(api_limit(call, &limit, err));
    job_filter filter = {.recipe = api_query(call, "recipe"),
                         .project = api_query(call, "project"),
                         .environment = hub_environment(call->hub),
                         .before = map_int(call->query, "before", 0),
                         .limit = limit + 1};
    job_status wanted = JOB_QUEUED;
    if (api_query(call, "status")) {
        while (!text_is(map_text(call->query, "status"), job_status_name(wanted)))
            wanted++;
        filter.status = &wanted;
    }
    job_row *jobs;
    size_t count;
    TRY(store_jobs_list(call->db, call->mem, &filter, &jobs, &count, err));
    bool more = count > limit;
    count -= more;
    value *items = arena_array(call->mem, value, count);
    for (size_t i = 0; i < count; i++)
        items[i] = summary_job_json(call->mem, &jobs[i]);
    call->reply.json =
        MAP_OF(call->mem, {"jobs", value_list(items, count)}, {"more", value_bool(more)});
    return STATUS_OK;
}

static status show_job(api_call *call, error *err)
{
    job_row job;
    job_summary summary;
    TRY(find_job(call, &job, err));
    TRY(summary_load(call->db, call->mem, job.id, &summary, err));
    call->reply.json = summary_json(call->mem, &summary);
    return STATUS_OK;
}

static status list_records(api_call *call, error *err)
{
    job_row job;
    record_filter filter = {0};
    TRY(find_job(call, &job, err));
    TRY(api_limit(call, &filter.limit, err));
    if (!hex_decode(call->mem, map_text(call->query, "after"), &filter.after))
        return error_set(err, STATUS_INVALID, "`after` must be the `next` of the page before");
    record_row *rows;
    size_t count;
    TRY(store_records_list(call->db, call->mem, job.id, &filter, &rows, &count, err));

    /* A page may be cut short by its size, so only a look past it tells whether it is the last. */
    record_row *later;
    size_t later_count = 0;
    if (count > 0) {
        filter = (record_filter){.after = rows[count - 1].path, .limit = 1};
        TRY(store_records_list(call->db, call->mem, job.id, &filter, &later, &later_count, err));
    }
    value next = later_count ? value_text(hex_encode(call->mem, filter.after)) : VALUE_NIL;
    mask_records(hub_mask(call->hub, call->mem), call->mem, rows, count);
    call->reply.json = MAP_OF(call->mem, {"records", summary_records_json(call->mem, rows, count)},
                              {"next", next});
    return STATUS_OK;
}

static status list_logs(api_call *call, error *err)
{
    job_row job;
    size_t limit;
    log_row *rows;
    size_t count;
    TRY(find_job(call, &job, err));
    TRY(api_limit(call, &limit, err));
    TRY(store_logs_list(call->db, call->mem, job.id, map_int(call->query, "after", 0), limit + 1,
                        &rows, &count, err));
    bool more = count > limit;
    count -= more;
    value next = more ? summary_id_json(call->mem, rows[count - 1].sequence) : VALUE_NIL;
    call->reply.json =
        MAP_OF(call->mem, {"logs", summary_logs_json(call->mem, rows, count)}, {"next", next});
    return STATUS_OK;
}

/* The `record` of the body, or NULL for all. */
static const char *chosen_record(api_call *call)
{
    value label = map_get(call->body, "record");
    if (label.kind == VALUE_NULL)
        return NULL;
    call->subject = string_format(call->mem, "record %.*s", TEXT_ARGS(value_as_text(label)));
    return text_string(call->mem, value_as_text(label));
}

static status resume(api_call *call, const retry_options *options, error *err)
{
    job_row job;
    TRY(find_job(call, &job, err));
    TRY(hub_retry(call->hub, job.id, options, err));
    call->reply.json = MAP_OF(call->mem, {"id", summary_id_json(call->mem, job.id)});
    return STATUS_OK;
}

static status retry_job(api_call *call, error *err)
{
    retry_options options = {.latest = value_is_true(map_get(call->body, "latest")),
                             .force = value_is_true(map_get(call->body, "force")),
                             .label = chosen_record(call)};
    return resume(call, &options, err);
}

static status skip_records(api_call *call, error *err)
{
    return resume(call, &(retry_options){.skip = true, .label = chosen_record(call)}, err);
}

static status settle_records(api_call *call, error *err)
{
    job_row job;
    size_t count;
    verdict given =
        text_is(map_text(call->body, "as"), "written") ? VERDICT_WRITTEN : VERDICT_NOT_WRITTEN;
    TRY(find_job(call, &job, err));
    TRY(store_records_settle(call->db, job.id, chosen_record(call), given, &count, err));
    if (count == 0)
        return error_set(err, STATUS_NOT_FOUND, "job %" PRId64 " has no such record in doubt",
                         job.id);
    return resume(call, &(retry_options){.only_settled = true}, err);
}

static status pause_job(api_call *call, error *err)
{
    job_row job;
    TRY(find_job(call, &job, err));
    call->reply.json = MAP_OF(call->mem, {"id", summary_id_json(call->mem, job.id)});
    return hub_pause(call->hub, job.id, err);
}

#define RECORD_FIELD                                                                               \
    {                                                                                              \
        .name = "record", .type = FIELD_TEXT, .help = "Only the record with this label."           \
    }

const route JOB_ROUTES[] = {
    {"GET", "/api/v1/jobs", ROLE_VIEWER, "List jobs, newest first", .handle = list_jobs,
     .query =
         (const field_spec[]){
             {.name = "recipe", .type = FIELD_TEXT, .help = "Only this recipe's."},
             {.name = "project", .type = FIELD_TEXT, .help = "Only this project's."},
             {.name = "status", .type = FIELD_TEXT, .choices = STATUS_NAMES, .help = "Only these."},
             {.name = "before", .type = FIELD_INTEGER, .help = "Only those older than this job."},
             API_LIMIT_FIELD,
             {0},
         }},
    {"GET", "/api/v1/jobs/{id}", ROLE_VIEWER, "Show a job with its steps and their cost",
     .handle = show_job},
    {"GET", "/api/v1/jobs/{id}/records", ROLE_VIEWER,
     "List a job's records that failed or are in doubt", .handle = list_records,
     .query =
         (const field_spec[]){
             {.name = "after", .type = FIELD_TEXT, .help = "The `next` of the page before."},
             API_LIMIT_FIELD,
             {0},
         }},
    {"GET", "/api/v1/jobs/{id}/logs", ROLE_VIEWER, "Read a job's log", .handle = list_logs,
     .query =
         (const field_spec[]){
             {.name = "after", .type = FIELD_INTEGER, .help = "The `next` of the page before."},
             API_LIMIT_FIELD,
             {0},
         }},
    {"POST", "/api/v1/jobs/{id}/retry", ROLE_OPERATOR, "Resume a job's unfinished records",
     .handle = retry_job, .status = 202,
     .body =
         (const field_spec[]){
             {.name = "latest", .type = FIELD_BOOL, .help = "Use the recipe as it is now."},
             {.name = "force", .type = FIELD_BOOL, .help = "Also retry superseded records."},
             RECORD_FIELD,
             {0},
         }},
    {"POST", "/api/v1/jobs/{id}/skip", ROLE_OPERATOR,
     "Give up on a job's failed records, and let those behind them go on", .handle = skip_records,
     .status = 202, .body = (const field_spec[]){RECORD_FIELD, {0}}},
    {"POST", "/api/v1/jobs/{id}/settle", ROLE_OPERATOR,
     "Say whether the writes in doubt arrived, and resume their records", .handle = settle_records,
     .status = 202,
     .body =
         (const field_spec[]){
             {.name = "as",
              .type = FIELD_TEXT,
              .required = true,
              .choices = (const char *const[]){"written", "not-written", NULL},
              .help = "What you found in the target."},
             RECORD_FIELD,
             {0},
         }},
    {"POST", "/api/v1/jobs/{id}/pause", ROLE_OPERATOR, "Pause a running job until it is retried",
     .handle = pause_job, .status = 202},
    {0},
};
