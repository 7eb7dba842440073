/* answers.h: spares calls for reads. Equal reads in a batch are sent once, and under `cache:` an
 * answer is reused until it is too old or a write goes to the system it came from. */
#pragma once

#include "engine/lane.h"

/* Any thread may use it. */
typedef struct answers {
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    arena mem; /* Of the answers; emptied when full. */
    dict by_key;
    arena writes_mem;
    dict writes; /* By system: how often a write to it has begun or ended. */
} answers;

void answers_init(answers *kept);
void answers_free(answers *kept);

/* Stands in for the `run` of an action that reads. */
status answers_run(job *j, const outlet *from, context *ctx, batch *work, error *err);

/* Call it before a write is sent, and again once it is back. */
void answers_outdate(job *j, uint64_t system);

/* Whether the job has written to the system; for CACHE_SEVERAL_SYSTEMS, to any. */
bool answers_are_outdated(job *j, uint64_t system);
