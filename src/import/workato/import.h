/* import.h: writes a Workato export as a workspace. */
#pragma once

#include "value/value.h"

/* Gives {recipes, complete, steps, steps_translated, refused} and, under `details`, how each recipe
 * went. Refuses to write over anything. */
status workato_import(arena *mem, const char *path, const char *folder, value *out, error *err);
