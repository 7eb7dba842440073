/* table.h: the table connector: lookups in a file, and tables that the hub keeps between jobs. */
#pragma once

#include "connector/connector.h"

/* To the engine, all tables are one system with this address. */
#define TABLES_ADDRESS "galley:tables"

extern const connector_spec TABLE_CONNECTOR;
extern const action_spec TABLE_LOOKUP;

/* The one spelling by which a key is found: the number 7 and the text "7" are the same key.
 * A key is a scalar or a list of them. It is empty if the key, or a part of it, is null. */
status table_key_spell(arena *mem, value key, text *out, error *err);

/* The key that the fields of `record` named in `fields` make. */
status table_key_of(arena *mem, value record, value fields, value *out, error *err);

/* What puts `kept` under `key`. */
status table_change_make(arena *mem, value key, value kept, table_change *out, error *err);

/* By key. */
void table_entries_sort(arena *mem, value *entries, size_t count);

status table_name_check(text name, error *err);
