/* attempt.h: one attempt at a job, from its root's first step to its last checkpoint. */
#pragma once

#include "engine/engine.h"
#include "engine/lane.h"

/* The root's stored state; `*out` is NULL if it has none. */
status attempt_load_root(job *j, record_state **out, error *err);

/* `definition` is what the job pins. The job has its plan and its lease. */
void attempt_run(job *j, value definition, const record_state *root, job_result *out);
