/* pager.h: a source whose whole state is two values: what it reads, and how far it has got. */
#pragma once

#include "connector/connector.h"

typedef struct sf_step {
    value rows;   /* A list. Its nulls are left out. */
    value cursor; /* On entry, where the last step ended: null at the start. */
    bool last;
    uint64_t progress, progress_total;
} sf_step;

typedef status (*sf_stepper)(context *ctx, value state, sf_step *step, error *err);

/* Copies `state` and `cursor`. */
source *sf_pager_make(sf_stepper advance, value state, value cursor);
