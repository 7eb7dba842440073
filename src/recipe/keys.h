/* keys.h: checks the form of what users write in YAML, and says what they may have meant.
 *
 * `what` names the thing in a message: "a recipe", "`for`". Lists of names end in NULL.
 */
#pragma once

#include "base/dict.h"
#include "connector/field.h"
#include "format/yaml.h"

/* Gathers the names that would have been right, to end a message with. Start with `mem` and
 * `nearest.typed`. */
typedef struct choices {
    arena *mem;
    suggestion nearest;
    const char *listed;
    size_t count;
    dict seen;
} choices;

void choices_offer(choices *known, text name);
void choices_offer_all(choices *known, const char *const *names);
void choices_offer_fields(choices *known, const field_spec *fields);

/* "did you mean `x`?", or failing a near one, "use one of: a, b". */
const char *choices_advice(const choices *known);

bool names_include(const char *const *names, text name);

/* Fails unless `node` is a map, or null for an empty one. */
status keys_expect_map(const yaml_node *node, const char *what, error *err);

/* The same, and each key must be in `known`. */
status keys_check(arena *mem, const yaml_node *node, const char *what, const char *const *known,
                  error *err);

/* The text under `key`, taken as it stands. Leaves `*out` alone if there is none. */
status keys_text(const yaml_node *map, const char *key, const char **out, error *err);

/* The index in `names` of the word under `key`. Leaves `*out` alone if there is none. */
status keys_choice(arena *mem, const yaml_node *map, const char *key, const char *const *names,
                   size_t *out, error *err);
