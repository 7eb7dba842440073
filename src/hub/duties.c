/* duties.c: what stands beside the hub, in the order it is started. */
#include "hub/hub.h"
#include "hub/tally.h"

const hub_duty *const HUB_DUTIES[] = {
    &TALLY_DUTY,
    NULL,
};
