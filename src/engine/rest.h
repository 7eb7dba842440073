/* rest.h: lanes at a `wait` step. */
#pragma once

#include "engine/lane.h"

/* For when nothing else can move: sends on the lanes whose time has come, or else lets the job
 * rest. False if no lane is waiting. */
bool rest_advance(job *j);
