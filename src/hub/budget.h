/* budget.h: what a budget decides, given what has been used. Nothing here reads a clock or a store.
 */
#pragma once

#include "hub/hub.h"
#include "hub/period.h"

typedef struct budget_standing {
    int64_t used;
    span period;
    int64_t runs_out_us; /* At the period's average pace; 0 if it lasts, and now if it is spent. */
    bool warns;
    bool pauses[PRIORITY_COUNT];
} budget_standing;

budget_standing budget_judge(const budget *b, int64_t used, int64_t now_us);

/* One on a connection covers that connection's batches, and not the start of a job. */
bool budget_covers(const budget *b, const char *environment, const hub_work *work);

/* "ok", "warning", "pausing" (some priorities) or "spent" (the whole limit is used). */
const char *budget_state_name(const budget *b, const budget_standing *now);

/* One sentence on how it stands, and until when. */
const char *budget_describe(arena *mem, const budget *b, const budget_standing *now);
