/* signature.h: tells whether a webhook request came from HubSpot (signature version 3). */
#pragma once

#include "base/text.h"

#define HUBSPOT_SIGNATURE_HEADER "X-HubSpot-Signature-v3"
#define HUBSPOT_TIMESTAMP_HEADER "X-HubSpot-Request-Timestamp"

typedef struct hubspot_webhook {
    text method;
    text url; /* The configured public address with the request's query; never from `Host`. */
    text body;
    text timestamp, signature; /* The two headers; empty if absent. */
} hubspot_webhook;

/* STATUS_INVALID unless the app with this client secret signed it within five minutes of now. */
status hubspot_signature_check(arena *mem, const hubspot_webhook *request, text client_secret,
                               int64_t now_us, error *err);
