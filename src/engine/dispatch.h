/* dispatch.h: cuts the outlets' queues into batches. */
#pragma once

#include "engine/lane.h"

/* A step's remark names what kept its batches small once that has happened this often. */
enum {
    HINDERED_BATCHES_REMARKED = 3
};

/* Queues a lane that no earlier one stands in the way of. */
void dispatch_enqueue(job *j, lane *l);

/* Sends the queued lanes back to wait for the next sweep. */
void dispatch_revoke(job *j, outlet *from);

/* Sends the batches that are full. */
void dispatch_full(job *j);

/* For when nothing else can move: sends what the earliest step has, since that may fill the batches
 * of later steps. False if nothing is queued. */
bool dispatch_partial(job *j);

/* Sends the lanes at a `wait` that are due by `now_us`. Nothing else here sends them. */
void dispatch_due(job *j, outlet *o, int64_t now_us);

/* How many lanes at remote actions it takes to keep the busy outlets full. */
size_t dispatch_appetite(const job *j);
