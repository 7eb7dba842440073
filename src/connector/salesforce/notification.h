/* notification.h: reads the SOAP of an outbound message. */
#pragma once

#include "value/value.h"

/* All that is taken from a message. Its session id, URLs and field values are never used. */
typedef struct sf_notifications {
    text org_id;
    text object; /* Of the last. A message is about one object. */
    value *record_ids;
    size_t count;
} sf_notifications;

status sf_notifications_parse(arena *mem, text xml, sf_notifications *out, error *err);
