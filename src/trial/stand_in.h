/* stand_in.h: puts canned replies in place of the outside systems that a recipe uses. */
#pragma once

#include "engine/engine.h"
#include "trial/test_file.h"

typedef struct step_writes {
    value *inputs; /* Of each write that succeeded. */
    size_t count;
} step_writes;

/* What stands in for the world during one run. */
typedef struct stage {
    job_observer observer;
    pthread_mutex_t lock;
    arena mem;
    const test_case *test;
    bool *is_spent;         /* By reply. */
    step_writes *writes;    /* By step index. */
    const char *unanswered; /* The first read that had no reply, in words; or NULL. */
} stage;

/* Changes `loaded`, which must then be run only as a dry run under `out->observer`. Fails if a
 * reply names no step. */
status stage_set(stage *out, recipe *loaded, const test_case *test, error *err);
void stage_clear(stage *self);
