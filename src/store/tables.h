/* tables.h: the tables that recipes keep. Each environment has its own. Keys and values both rest
 * encrypted; entries are as connector/context.h describes them. */
#pragma once

#include "connector/context.h"
#include "store/store.h"

typedef struct table_ref {
    const char *environment, *name;
} table_ref;

/* Fills `entries` with one for each key, or null. */
status store_table_get(store *db, arena *mem, table_ref which, const text *keys, size_t count,
                       value *entries, error *err);

/* In order, all or none, and durable on return. With `replaces`, all else is removed. */
status store_table_change(store *db, table_ref which, const table_change *changes, size_t count,
                          bool replaces, error *err);

/* In no useful order. An entry lives only for its visit. */
status store_table_each(store *db, table_ref which, table_visitor visit, void *self, error *err);

/* A list of maps of `name` and `entries`, in order of name. */
status store_tables_list(store *db, arena *mem, const char *environment, value *out, error *err);
