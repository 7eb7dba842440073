/* web_request.h: the parts of the raw `request` action, for actions that are variations on it. */
#pragma once

#include "connector/web.h"

extern const field_spec WEB_REQUEST_INPUTS[], WEB_REQUEST_OUTPUTS[];

/* From the inputs `method`, `url`, `query`, `headers`, and `body` or `form`, all optional. The
 * effect is left unsafe. */
status web_request_from(arena *mem, value inputs, net_request *out, error *err);

net_effect web_effect(safety declared);

/* Sets the target's safety from its inputs `method`, `idempotent` and `idempotency_header`. */
status web_request_open(context *ctx, target *t, error *err);

/* Sends the batch's one item, and settles it. `place`, if not NULL, has the last word on where it
 * goes. */
status web_request_run(context *ctx, batch *work,
                       status (*place)(context *ctx, net_request *request, error *err), error *err);

void web_request_preview(value batch_wide, value inputs, action_preview *out);
