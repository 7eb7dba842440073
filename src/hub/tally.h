/* tally.h: what each recipe has spent since the hub started, for /metrics. */
#pragma once

#include "hub/hub.h"

extern const hub_duty TALLY_DUTY;

/* A list of maps, one for each recipe that has run. `state` is the duty's. */
value tally_json(void *state, arena *mem);
