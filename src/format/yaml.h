/* yaml.h: a YAML file as a tree that remembers where everything stands. */
#pragma once

#include "value/value.h"

typedef struct yaml_file {
    const char *name; /* As messages show it. */
    text source;
} yaml_file;

typedef struct yaml_place {
    const yaml_file *file;
    uint32_t line, column; /* From 1; columns count characters. */
    uint32_t offset;       /* Bytes into the source. */
} yaml_place;

typedef enum yaml_kind {
    YAML_SCALAR,
    YAML_LIST,
    YAML_MAP
} yaml_kind;

typedef struct yaml_node {
    yaml_kind kind;
    yaml_place place;
    uint32_t end_offset;
    text scalar;   /* Ends in a NUL. */
    bool unquoted; /* Only such a scalar can be a number, true, false or null. */
    size_t count;
    const struct yaml_node **keys; /* Of a map: scalars, without repeats. */
    const struct yaml_node **items;
} yaml_node;

/* Borrows `name` and `source`. An empty file gives an empty unquoted scalar. Refuses repeated
 * keys, deep nesting and aliases that expand too far, and explains the ways in which YAML trips
 * on a formula. */
status yaml_parse(arena *mem, const char *name, text source, const yaml_node **out, error *err);

/* NULL if `map` is NULL, is not a map or lacks the key. */
const yaml_node *yaml_get(const yaml_node *map, const char *key);
const yaml_node *yaml_key(const yaml_node *map, const char *key); /* The key's own node. */

/* Whether the node is absent, empty or `null`. */
bool yaml_is_null(const yaml_node *node);

/* The node as plain data, with no formulas. */
value yaml_value(arena *mem, const yaml_node *node);

/* The place of a byte of the scalar's text, as nearly as its quoting allows. */
yaml_place yaml_place_within(const yaml_node *scalar, size_t offset);

/* The place of a byte of the source; the second counts on from a place before it. */
yaml_place yaml_place_of(const yaml_file *file, size_t offset);
yaml_place yaml_place_after(yaml_place place, size_t offset);

/* The line that holds a place, without its line break or a byte order mark. */
text yaml_line(yaml_place place);
size_t yaml_line_start(text source, size_t offset);

/* Makes the message in `err` read "file:line:column: message", then the source line and a caret.
 * Gives its status. */
status yaml_locate(error *err, yaml_place place);

#define yaml_error(err, place, ...)                                                                \
    (error_format((err), STATUS_INVALID, __VA_ARGS__), yaml_locate((err), (place)), STATUS_INVALID)
