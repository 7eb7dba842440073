/* shipment.h: one batch on its way to a target and back, with the journal entries around it. */
#pragma once

#include "engine/lane.h"

/* Sends the lanes, which have been taken off the outlet's queue. `lanes` is heap memory that the
 * shipment takes over. */
void shipment_send(job *j, outlet *to, lane **lanes, size_t count);

status shipment_save_note(job_link *link, context *ctx, value note, error *err);
