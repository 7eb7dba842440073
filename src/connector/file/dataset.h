/* dataset.h: the files that one file.read covers, as one source of records. */
#pragma once

#include "connector/file/decoder.h"
#include "connector/file/storage.h"

/* Opens one of a dataset's files, given as a map of `path`. Close `out` even on failure. */
status dataset_open_file(context *ctx, arena *mem, value options, value file, decoder *out,
                         error *err);

/* `state` is a map of `options`, `files` and `size` (of them all, in bytes). */
status dataset_open(context *ctx, value state, value cursor, source **out, error *err);
