/* watch.h: shows a job while it runs: a progress bar, its log, and the writes of a dry run. */
#pragma once

#include "cli/command.h"
#include "engine/engine.h"

typedef struct watch {
    job_observer observer;
    const invocation *call;
    const cancel *stop;
    arena scratch;
    int64_t started_us;
    uint64_t first_read; /* Where a resumed job started, for the time left. */
    bool has_progress, bar_is_shown, said_stopping;
    value *writes; /* The first ones of a dry run, kept only under --json. */
    size_t kept_write_count;
    int64_t write_count;
} watch;

void watch_start(watch *self, const invocation *call, const cancel *stop);
void watch_end(watch *self); /* Takes the bar away. The writes stay readable. */
