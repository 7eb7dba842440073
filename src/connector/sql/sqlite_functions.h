/* sqlite_functions.h: what a query's SQLite gets in place of its own, to be exact and to agree
 * with DuckDB: sum, avg, lower, upper, and the collation `number` for digits held as text. */
#pragma once

#include <sqlite3.h>

#include "base/arena.h"

/* `scratch` must outlive `db`. Gives SQLITE_OK or a failure. */
int sqlite_functions_add(sqlite3 *db, arena *scratch);
