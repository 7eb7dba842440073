/* sandbox.h: the command that runs a language's runner shut off from the machine. */
#pragma once

#include "connector/context.h"
#include "connector/script/language.h"

/* Gives NULL-terminated arguments in ctx->mem. A missing program is STATUS_IO, so that the job
 * pauses and can go on once it is installed. */
status sandbox_command(context *ctx, const language *spoken, int64_t memory_mb,
                       const char *const **out, error *err);

/* Adds to the error of a runner that did not start what can be done about it. */
status sandbox_advise(error *err);
