/* webhook.h: the trigger `webhook:`. */
#pragma once

#include "connector/hook.h"

extern const connector_spec WEBHOOK_CONNECTOR;

/* Checks the request's signature against the connection's `secret`, as its `scheme` says. Gives the
 * name of the header that held it. */
status webhook_signature_check(arena *mem, value settings, const hook_request *request,
                               int64_t now_us, text *header, error *err);
