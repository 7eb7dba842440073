/* forecast.h: what a record may still do, found by running its steps ahead without acting.
 *
 * What a remote action will give is unknown, and so is all that is made from it. Everything else is
 * evaluated for real, so a key that comes from the record itself is known long before its step, and
 * a branch that will not be taken is not walked. Where a condition is unknown, both ways are.
 */
#pragma once

#include "plan/plan.h"

/* Embed it in whatever the callbacks need. */
typedef struct forecast {
    const plan *plan;
    arena *mem;

    /* A remote action that may be reached. Its inputs may hold unknowns. */
    void (*meet)(struct forecast *self, const step *s, value batch_wide, value inputs,
                 const value *slots);
    /* Optional: runs a local action whose inputs are all known. False if it fails. */
    bool (*compute)(struct forecast *self, const step *s, value batch_wide, value inputs,
                    value *out);
    bool passes_failures; /* Walk on after a `fail`, as a mended recipe would. */

    /* What it found. */
    bool may_stop; /* The job. */
    bool may_fail; /* The record, other than at the step after which the walk began. */

    bool may_set_aside;
    size_t steps_walked;
} forecast;

/* These walk to the end of the innermost loop's body around `s`, or of the recipe, on a copy of
 * `slots`, which has plan.slot_count values. */
void forecast_from(forecast *f, const step *s, const value *slots);
void forecast_after(forecast *f, const step *s, const value *slots);

/* The slots before any record arrives: properties, the inputs' defaults, and unknowns. */
value *forecast_first_slots(arena *mem, const plan *p, const workspace *space);

/* A slot may hold unknowns only at its top or directly inside a map. */
value forecast_fit_for_slot(const forecast *f, value v);

/* Makes unknown all that `s` and the steps inside it can assign. */
void forecast_forget(const forecast *f, const step *s, uint32_t origin, value *slots);
