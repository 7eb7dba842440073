/* dataset.h: the files that one file.read covers, as one source of records. */
#pragma once

#include "connector/file/decoder.h"
#include "connector/file/storage.h"

/* Opens one of a dataset's files. Close `out` even on failure. `file` is a map of its `path`,
 * `version`, `size` and `parameters` and, inside an archive, its `member` name and `index`. */
status dataset_open_file(context *ctx, arena *mem, value options, value file, decoder *out,
                         error *err);

/* `state` is a map of `options`, `files`, and `columns`: the names in all their headers. */
status dataset_open(context *ctx, value state, value cursor, source **out, error *err);
