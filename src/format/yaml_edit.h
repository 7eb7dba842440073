/* yaml_edit.h: changes a YAML file by splicing its text, so that all else stays as it was written.
 */
#pragma once

#include "format/yaml.h"

typedef struct yaml_splice {
    size_t from, to;
    text with;
} yaml_splice;

/* Start with `{.mem = mem, .root = root}`. Splices may not overlap. */
typedef struct yaml_edit {
    arena *mem;
    const yaml_node *root;
    yaml_splice *splices; /* In order. */
    size_t count;
} yaml_edit;

/* Line feeds in `with` become the file's own line ends. */
void yaml_edit_splice(yaml_edit *edit, size_t from, size_t to, const char *with);

/* The same, but comments in the way are kept, on lines of their own above it. */
void yaml_edit_replace(yaml_edit *edit, size_t from, size_t to, const char *with);

text yaml_edit_apply(const yaml_edit *edit);
const char *yaml_edit_diff(const yaml_edit *edit); /* Unified, with no lines of context. */

/* The node as it is written. */
text yaml_source(const yaml_node *node);

/* Where the line after the one that holds `offset` starts, or the end. */
size_t yaml_line_end(text source, size_t offset);

/* Whether some text stands for several nodes, so that an edit would change them all. */
bool yaml_has_alias(const yaml_node *root);

/* `scalar` as it must be written, inside `{ }` or out, to be read back. */
const char *yaml_quoted(arena *mem, text scalar, bool inside_braces);
