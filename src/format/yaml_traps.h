/* yaml_traps.h: the places where YAML reads unquoted text otherwise than its writer meant. */
#pragma once

#include "format/yaml.h"

/* Whether an unquoted scalar may have been cut short. Quick, and errs toward yes. */
bool yaml_traps_suspect(const yaml_node *scalar);

/* Fails, showing the line correctly quoted, if a value on the line of `place` needs quotes.
 * `brackets` are the `{` and `[` that earlier lines left open. */
status yaml_traps_examine(yaml_place place, text brackets, error *err);
