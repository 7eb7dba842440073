/* scalar.h: ids and times as Salesforce spells them. */
#pragma once

#include "value/value.h"

/* The 18-character form of an id, which stays distinct where letter case is ignored.
 * False if `id` is not one. */
bool sf_id_widen(arena *mem, text id, text *out);

/* Takes a time, or ISO 8601 text: a day, or a day and a time, in UTC unless it has an offset. */
bool sf_time_read(value given, value *out);

text sf_date_text(arena *mem, value time);     /* 2026-03-01, in the time's own offset. */
text sf_datetime_text(arena *mem, value time); /* 2026-03-01T09:30:05.000Z */
