/* dataset_file.h: turns records of any number into the one gzip file that an upload is cut from. */
#pragma once

#include "connector/connector.h"

/* From the inputs `records`, `columns`, `key` and `dataset`. Of rows with one key, the last is
 * kept. Gives {rows, duplicates, metadata}. */
status sf_dataset_file_write(context *ctx, value inputs, const char *path, value *out, error *err);
