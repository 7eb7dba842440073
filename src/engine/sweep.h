/* sweep.h: decides which waiting lanes may act, so that batching changes no result. */
#pragma once

#include "engine/lane.h"

/* Queues each waiting lane that no earlier lane is in the way of. Gives the lane that may open its
 * feed, if the very first lane wants to. */
lane *sweep(job *j);
