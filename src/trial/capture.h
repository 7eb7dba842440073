/* capture.h: a job's failed records as a test file. */
#pragma once

#include "engine/engine.h"

/* One test for each of the first `limit`, with the replies that the record really got. */
status capture_tests(arena *mem, workspace *space, store *db, job_id id, size_t limit, text *out,
                     error *err);
