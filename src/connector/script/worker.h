/* worker.h: a long-lived child program that runs one script for one record after another.
 *
 * It is sent lines of JSON: first the script's text, then each record's input. It replies once when
 * it has started and once to each line, with "NUMBER =RESULT" or "NUMBER !{line, message}",
 * counting from 0. Every reply is sent at once, so if the child hangs or dies, the record to blame
 * is the first without one.
 */
#pragma once

#include "connector/connector.h"
#include "os/process.h"

typedef struct script {
    const char *const *command;
    const char *name; /* For messages: its file, or "script". */
    text code_line;   /* As the child is sent it. */
    int64_t timeout_us, memory_mb;
} script;

/* One thread uses it at a time. Start with `{.runs = script}`. */
typedef struct worker {
    const script *runs;
    struct worker *next_idle;
    process child;
    buf received;
    size_t taken_bytes; /* Of `received`. */
    int64_t reply_count;
} worker;

/* Starts the child and has it load the script, unless it is running. */
status worker_start(worker *w, context *ctx, error *err);

/* Settles each item, whose payload is its line. A child that is lost is replaced. */
status worker_run(worker *w, context *ctx, batch *work, error *err);

void worker_stop(worker *w);
