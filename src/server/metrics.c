/* metrics.c: the hub's figures in Prometheus's text format. */
#include "server/metrics.h"

#include <inttypes.h>

#include "base/limits.h"
#include "hub/tally.h"
#include "server/request.h"

/* A gauge that is read from each row of the hub's recipes or groups. */
typedef struct column {
    const char *metric, *help, *field;
    const char *when; /* If set, it is 1 where the field has this text, and else 0. */
    bool in_ms;
} column;

static const column RECIPE_COLUMNS[] = {
    {"recipe_backlog", "Events waiting for a job.", .field = "backlog"},
    {"recipe_jobs_running", "Jobs under way.", .field = "running"},
    {"recipe_stopped", "Whether it was stopped by hand.", "state", .when = "stopped"},
    {"recipe_waiting", "Whether a pause or a budget holds it back.", "state", .when = "waiting"},
    {0},
};

static const column GROUP_COLUMNS[] = {
    {"group_depth", "Events waiting for a job.", .field = "depth"},
    {"group_oldest_age_seconds", "How long the oldest has waited.", "oldest_age_ms", .in_ms = true},
    {"group_workers", "Batches on the wire.", .field = "workers"},
    {"group_blocked", "Whether a failure holds events back.", "state", .when = "blocked"},
    {"group_paused", "Whether it was paused by hand.", "state", .when = "paused"},
    {0},
};

static void declare(buf *out, const char *metric, const char *type, const char *help)
{
    buf_format(out, "# HELP galley_%s %s\n# TYPE galley_%s %s\n", metric, help, metric, type);
}

/* Up to the sample's value. */
static void begin_sample(buf *out, const char *metric, const char *label, text content)
{
    buf_format(out, "galley_%s{%s=\"", metric, label);
    for (const char *c = content.ptr; c < content.ptr + content.len; c++) {
        if (*c == '"' || *c == '\\' || *c == '\n')
            buf_add_byte(out, '\\');
        buf_add_byte(out, *c == '\n' ? 'n' : *c);
    }
    buf_add_string(out, "\"} ");
}

static void write_gauge(buf *out, const char *metric, const char *help, int64_t figure)
{
    declare(out, metric, "gauge", help);
    buf_format(out, "galley_%s %" PRId64 "\n", metric, figure);
}

static void write_columns(buf *out, const column *columns, const char *label, value rows)
{
    for (const column *c = columns; c->metric; c++) {
        declare(out, c->metric, "gauge", c->help);
        for (size_t i = 0; i < list_count(rows); i++) {
            value cell = map_get(rows.items[i], c->field);
            int64_t figure =
                c->when ? text_is(value_as_text(cell), c->when) : value_as_int(cell, 0);
            begin_sample(out, c->metric, label, map_text(rows.items[i], "name"));
            if (c->in_ms)
                buf_format(out, "%" PRId64 ".%03" PRId64 "\n", figure / 1000, figure % 1000);
            else
                buf_format(out, "%" PRId64 "\n", figure);
        }
    }
}

static void write_server(buf *out, server *s)
{
    static const char *const FATES[HOOK_COUNTS] = {"accepted", "repeated", "rejected"};
    write_gauge(out, "start_time_seconds", "When the hub started.", s->started_us / SECOND_US);
    write_gauge(out, "http_connections", "Open connections.", (int64_t)s->peer_count);
    declare(out, "http_requests_total", "counter", "Requests answered, by status.");
    for (size_t digit = 2; digit < COUNT_OF(s->replies); digit++)
        buf_format(out, "galley_http_requests_total{status=\"%zuxx\"} %zu\n", digit,
                   (size_t)s->replies[digit]);
    declare(out, "webhook_events_total", "counter", "Events posted to webhooks.");
    for (hook_count fate = 0; fate < HOOK_COUNTS; fate++)
        buf_format(out, "galley_webhook_events_total{result=\"%s\"} %zu\n", FATES[fate],
                   (size_t)s->events[fate]);
}

static void write_spending(buf *out, hub *h, arena *mem)
{
    static const struct {
        const char *field, *help;
    } COUNTERS[] = {
        {"tasks", "Tasks spent."},
        {"tasks_as_written", "What they would have been, one record at a time."},
        {"calls", "Calls made."},
        {"attempts_succeeded", "Attempts at jobs that succeeded."},
        {"attempts_failed", "Those that ended failed or partial."},
        {"attempts_paused", "Those that paused."},
    };
    value rows = tally_json(hub_duty_state(h, &TALLY_DUTY), mem);
    for (size_t c = 0; c < COUNT_OF(COUNTERS); c++) {
        const char *metric = string_format(mem, "%s_total", COUNTERS[c].field);
        declare(out, metric, "counter", COUNTERS[c].help);
        for (size_t i = 0; i < list_count(rows); i++) {
            begin_sample(out, metric, "recipe", map_text(rows.items[i], "name"));
            buf_format(out, "%" PRId64 "\n", map_int(rows.items[i], COUNTERS[c].field, 0));
        }
    }
}

status metrics_write(server *s, arena *mem, text *out, error *err)
{
    buf page = buf_make(LIMIT_RECORD_BYTES);
    write_server(&page, s);
    write_gauge(&page, "files_broken", "Files of the workspace that do not load.",
                (int64_t)list_count(hub_problems_json(s->hub, mem)));
    write_columns(&page, RECIPE_COLUMNS, "recipe", hub_recipes_json(s->hub, mem));
    write_columns(&page, GROUP_COLUMNS, "group", hub_groups_json(s->hub, mem));
    write_spending(&page, s->hub, mem);
    bool too_large = buf_failed(&page);
    *out = buf_take(&page, mem);
    return too_large ? error_set(err, STATUS_IO, "there are too many metrics to list") : STATUS_OK;
}
