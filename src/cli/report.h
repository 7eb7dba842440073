/* report.h: a job as people read it, shared by `run`, `retry` and `jobs`. All goes to stdout. */
#pragma once

#include "cli/output.h"
#include "engine/summary.h"

style report_style(job_status state);

/* "3,000 records: 2,998 succeeded, 2 failed" */
const char *report_counts(arena *mem, const int64_t records[OUTCOME_COUNT]);

/* How it ended, why, and what became of its records. `title` is "Job 7" or "Dry run". */
void report_ending(arena *mem, const char *title, const job_summary *summary);

/* Tasks against tasks as written, and calls, for each step, with the steps' remarks. */
void report_cost(arena *mem, const job_summary *summary);

/* One unresolved record: its error, and its input cut to `input_bytes_max`. */
void report_record(arena *mem, const record_row *row, size_t input_bytes_max);

/* The commands that take an unfinished job further. */
void report_next_steps(arena *mem, const job_row *job);

/* "line 9, record 17: the message" */
const char *report_log_line(arena *mem, const log_row *row);
