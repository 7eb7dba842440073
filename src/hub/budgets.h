/* budgets.h: holds work to the budgets of galley.yaml, in the hub and on the command line. */
#pragma once

#include "hub/budget.h"

/* The code of the error with which a budget holds work back. */
#define BUDGET_ERROR_CODE "budget"

extern const hub_duty BUDGETS_DUTY;

/* Asks the store, so that what other processes spend counts too. Any thread may use it. */
typedef struct budget_meter budget_meter;

budget_meter *budget_meter_make(store *db);
void budget_meter_free(budget_meter *meter); /* Takes NULL. */

status budget_meter_read(budget_meter *meter, const budget *b, int64_t now_us, budget_standing *out,
                         error *err);

/* Fails, saying which budget and until when, if the work must wait. */
status budgets_allow(budget_meter *meter, const workspace *space, const hub_work *work,
                     int64_t now_us, error *err);

/* A list of maps: how each stands. */
status budgets_json(const workspace *space, store *db, arena *mem, value *out, error *err);
