/* locks.h: records that fail only because someone else holds their row for the moment. */
#pragma once

#include "connector/context.h"

bool sf_is_row_lock(text code, text message);

/* How often to send such a record in all. */
int sf_lock_attempts(const context *ctx);

/* Waits after the attempt with this number: longer each time, and by chance, to break step with
 * whoever holds the row. */
status sf_lock_wait(const context *ctx, int attempt, error *err);
