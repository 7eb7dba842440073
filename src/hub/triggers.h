/* triggers.h: the duties that start recipes by the clock or by polling, and keep their hours. */
#pragma once

#include "hub/hub.h"

extern const hub_duty SCHEDULE_DUTY, POLLING_DUTY, ACTIVE_HOURS_DUTY;

/* Where a trigger has got to, and what it was reading: `subject`. After an edit, a place in one
 * table or timetable means nothing in another. */
value bookmark_make(arena *mem, value subject, value place);

/* Gives null if the recipe has no place in this subject. */
status bookmark_find(hub *h, arena *mem, const served *s, value subject, value *place, error *err);
