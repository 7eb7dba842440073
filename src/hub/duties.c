/* duties.c: what stands beside the hub, in the order it is started. */
#include "hub/hub.h"
#include "hub/tally.h"
#include "hub/triggers.h"

const hub_duty *const HUB_DUTIES[] = {
    &TALLY_DUTY, &ACTIVE_HOURS_DUTY, &SCHEDULE_DUTY, &POLLING_DUTY, NULL,
};
