/* process.h: a child program behind three pipes. No shell is involved, so arguments stay text.
 *
 * The child leads its own process group and inherits nothing but the pipes: no other descriptor,
 * no blocked signal, and only the environment it is given. One thread uses it at a time.
 */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "os/clock.h"

typedef struct process_options {
    const char *const *arguments;   /* NULL-terminated. The first is the program's path. */
    const char *const *environment; /* NULL-terminated "NAME=value"; NULL for none at all. */
    const char *folder;             /* Where it starts; NULL for ours. */
} process_options;

typedef struct process {
    pid_t id;                  /* 0 once it has been ended. */
    int input, output, errors; /* Our ends; -1 once closed. */
    buf complaints;            /* The last few KiB of its standard error. */
} process;

/* Where PATH has the program, or NULL. */
const char *process_find(arena *mem, const char *name);

status process_start(const process_options *options, process *out, error *err);

/* Waits up to `timeout_us` for any pipe to be ready, then moves what it can: bytes from the front
 * of `*unsent` (which may be NULL) to the child, and its output to the end of `received`. Call it
 * in a loop; `output` is -1 once the child has closed it. What a child will not take is dropped.
 * STATUS_TOO_LARGE means that `received` is full. */
status process_pump(process *child, text *unsent, buf *received, int64_t timeout_us, error *err);

void process_close_input(process *child);

/* Gives it `grace_us` to exit, kills its group, and releases all but `complaints`, which the caller
 * frees. Gives the exit status, or 128 plus the signal. */
int process_end(process *child, int64_t grace_us);

/* Runs a program to its end on `input`. If it does not exit with 0, gives STATUS_INVALID with its
 * standard error as the message; past `timeout_us`, STATUS_TOO_LARGE. */
status process_run(const process_options *options, text input, buf *received, int64_t timeout_us,
                   const cancel *stop, error *err);
