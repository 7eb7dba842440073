/* report.c: the cost table, failed records, and what to do next. */
#include "cli/report.h"

#include <inttypes.h>

#include "cli/table.h"
#include "format/json.h"
#include "os/file.h"

static const char *const OUTCOME_WORDS[] = {
    [OUTCOME_SUCCEEDED] = "succeeded",
    [OUTCOME_SKIPPED] = "skipped",
    [OUTCOME_FAILED] = "failed",
    [OUTCOME_IN_DOUBT] = "in doubt",
};

static const char *const ENDINGS[] = {
    [JOB_QUEUED] = "is queued",    [JOB_RUNNING] = "is running", [JOB_PAUSED] = "is paused",
    [JOB_SUCCEEDED] = "succeeded", [JOB_FAILED] = "failed",      [JOB_PARTIAL] = "partly succeeded",
    [JOB_STOPPED] = "was stopped",
};

style report_style(job_status state)
{
    switch (state) {
    case JOB_SUCCEEDED:
        return STYLE_GOOD;
    case JOB_FAILED:
        return STYLE_BAD;
    case JOB_QUEUED:
    case JOB_RUNNING:
        return STYLE_PLAIN;
    default:
        return STYLE_WARNING;
    }
}

const char *report_counts(arena *mem, const int64_t records[OUTCOME_COUNT])
{
    const char *counts = show_counted(mem, summary_total(records), "record");
    const char *separator = ":";
    for (size_t i = 0; i < OUTCOME_COUNT; i++) {
        if (records[i] == 0)
            continue;
        counts = string_format(mem, "%s%s %s %s", counts, separator, show_count(mem, records[i]),
                               OUTCOME_WORDS[i]);
        separator = ",";
    }
    return counts;
}

/* A line number is enough until a recipe calls another. */
static const char *place_of(arena *mem, const job_summary *summary, const step_row *row)
{
    for (size_t i = 0; i < summary->step_count; i++)
        if (strcmp(summary->steps[i].file, row->file) != 0)
            return string_format(mem, "%s:%" PRId64, path_name(row->file), row->line);
    return string_format(mem, "%" PRId64, row->line);
}

static void report_loops(arena *mem, const job_summary *summary)
{
    size_t loop_count = 0;
    for (size_t i = 0; i < summary->step_count; i++)
        loop_count += summary_is_loop(&summary->steps[i]);

    for (size_t i = 0; loop_count > 1 && i < summary->step_count; i++) {
        const step_row *row = &summary->steps[i];
        if (!summary_is_loop(row))
            continue;
        const char *kind = strcmp(row->action, "trigger") == 0 ? "trigger" : "loop";
        const char *named = *row->id ? string_format(mem, " (%s)", row->id) : "";
        print_styled(stdout, STYLE_DIM, "  The %s at line %s%s had %s\n", kind,
                     place_of(mem, summary, row), named, report_counts(mem, row->records));
    }
}

void report_ending(arena *mem, const char *title, const job_summary *summary)
{
    const job_row *job = &summary->job;
    print_styled(stdout, STYLE_BOLD, "%s of %s ", title,
                 show_line(mem, text_of(job->recipe), SIZE_MAX));
    print_styled(stdout, report_style(job->status), "%s", ENDINGS[job->status]);
    if (job->ended_us && job->attempts == 1)
        print(stdout, " %s %s", job->status == JOB_SUCCEEDED ? "in" : "after",
              show_duration(mem, job->ended_us - job->created_us));
    else if (job->attempts > 1)
        print(stdout, " on attempt %" PRId64, job->attempts);
    print(stdout, *job->message ? ": %s\n" : "%s\n", job->message);

    if (summary_total(job->records) > 0)
        print(stdout, "%s\n", report_counts(mem, job->records));
    report_loops(mem, summary);
}

static table_row *add_cost(table *rows, const char *place, const char *name, cost spent,
                           const char *time)
{
    arena *mem = rows->mem;
    return TABLE_ROW(rows, place, name, show_count(mem, spent.tasks),
                     show_count(mem, spent.tasks_as_written), show_count(mem, spent.calls), time);
}

static void report_saving(arena *mem, cost spent)
{
    if (spent.tasks >= spent.tasks_as_written)
        return;
    /* Rounded down, so that a job that cost anything never reads as 100%. */
    int64_t per_mille = (spent.tasks_as_written - spent.tasks) * 1000 / spent.tasks_as_written;
    print(stdout, "\n");
    print_styled(stdout, STYLE_GOOD, "%s instead of %s", show_counted(mem, spent.tasks, "task"),
                 show_count(mem, spent.tasks_as_written));
    print(stdout, ": %d.%d%% fewer than one record at a time.\n", (int)(per_mille / 10),
          (int)(per_mille % 10));
}

void report_cost(arena *mem, const job_summary *summary)
{
    table rows = TABLE(mem, ">Line", "Step", ">Tasks", ">As written", ">Calls", ">Time");
    rows.indent = 2;
    for (size_t i = 0; i < summary->step_count; i++) {
        const step_row *row = &summary->steps[i];
        if (!summary_is_task(row) && row->cost.calls == 0)
            continue;
        const char *name =
            *row->id ? string_format(mem, "%s (%s)", row->action, row->id) : row->action;
        add_cost(&rows, place_of(mem, summary, row), name, row->cost,
                 row->time_us ? show_duration(mem, row->time_us) : "");
    }
    if (rows.row_count == 0)
        return;
    add_cost(&rows, "", "Total", summary->job.cost, "");
    table_mark_total(&rows);
    print(stdout, "\n");
    table_print(&rows, stdout);

    for (size_t i = 0; i < summary->step_count; i++) {
        const step_row *row = &summary->steps[i];
        if (row->remark && *row->remark)
            print_styled(stdout, STYLE_WARNING, "  Line %s: %s\n", place_of(mem, summary, row),
                         show_line(mem, text_of(row->remark), SIZE_MAX));
    }
    if (summary->job.cost.setup_calls > 0)
        print_styled(stdout, STYLE_DIM, "  Also %s to sign in and read schemas.\n",
                     show_counted(mem, summary->job.cost.setup_calls, "call"));
    report_saving(mem, summary->job.cost);
}

void report_record(arena *mem, const record_row *row, size_t input_bytes_max)
{
    const char *state = row->superseded                    ? "was superseded after failing"
                        : row->outcome == OUTCOME_IN_DOUBT ? "is in doubt"
                                                           : "failed";
    print_styled(stdout, row->outcome == OUTCOME_FAILED ? STYLE_BAD : STYLE_WARNING, "Record %s %s",
                 row->label, state);
    if (row->line > 0)
        print(stdout, " in the step at recipe line %" PRId64 " (%s)", row->line, row->step);
    print(stdout, ": %s\n", show_line(mem, text_of(row->message), SIZE_MAX));
    print_styled(stdout, STYLE_DIM, "  %s\n", json_excerpt(mem, row->input, input_bytes_max));
}

void report_next_steps(arena *mem, const job_row *job)
{
    bool has_failures = job->records[OUTCOME_FAILED] > 0;
    bool has_doubts = job->records[OUTCOME_IN_DOUBT] > 0;
    table steps = TABLE(mem, "", "");
    if (has_failures || has_doubts)
        TABLE_ROW(
            &steps, "To list them for a spreadsheet:",
            string_format(mem, "galley jobs show %" PRId64 " --failed --format csv", job->id));
    if (has_doubts)
        TABLE_ROW(
            &steps, "Once you have checked the target:",
            string_format(mem, "galley jobs settle %" PRId64 " --as written|not-written", job->id));
    if (job->status == JOB_PAUSED || (job->status == JOB_FAILED && !has_doubts) ||
        (has_failures && job->status != JOB_RUNNING))
        TABLE_ROW(&steps, "To resume:", string_format(mem, "galley retry %" PRId64, job->id));
    if (steps.row_count == 0)
        return;
    print(stdout, "\n");
    table_print(&steps, stdout);
}

const char *report_log_line(arena *mem, const log_row *row)
{
    const char *place = row->line ? string_format(mem, "line %" PRId64, row->line) : "";
    if (*row->record)
        place = string_format(mem, "%s%srecord %s", place, *place ? ", " : "", row->record);
    return string_format(mem, "%s%s%s%s", strcmp(row->level, "warning") == 0 ? "warning: " : "",
                         place, *place ? ": " : "", show_line(mem, row->message, SIZE_MAX));
}
