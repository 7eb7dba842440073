/* active_hours.c: outside a recipe's hours, no job of it starts or resumes. One that is under way
 * runs to its end. */
#include "hub/triggers.h"

static bool allows(void *state, const hub_work *work, error *err)
{
    if (work->connection || !work->active || active_hours_include(work->active, clock_now_us()))
        return true;
    error_format(err, STATUS_CONFLICT, "it is outside its `active` hours");
    return false;
}

const hub_duty ACTIVE_HOURS_DUTY = {.allows = allows};
