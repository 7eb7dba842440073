/* chunk.h: making and reusing chunks, and answering what their formulas ask of the job. */
#pragma once

#include "engine/lane.h"

chunk *chunk_take(job *j, feed *from);
void chunk_release(chunk *c); /* Keeps a few for reuse. */
void chunks_free_spare(job *j);
size_t chunk_size_bytes(const chunk *c);
