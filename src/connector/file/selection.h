/* selection.h: settles which files, and which members of archives, a file.read covers. */
#pragma once

#include "connector/file/pattern.h"

/* Gives a list of the maps that dataset.h describes. */
status selection_make(context *ctx, value options, const matches *found, value *out, error *err);
