/* store.h: everything Galley keeps, behind whole transitions. No SQL exists outside src/store.
 *
 * Any thread may call any function. Each is one transaction. Results live in the arena given.
 * This file opens the store; jobs.h, progress.h and the others beside it hold its parts.
 */
#pragma once

#include "value/value.h"

typedef struct store store;

/* Opens or makes the store in `folder`, migrating an older format. One from a newer release is
 * refused untouched. With NULL, a store that lives only in memory. */
status store_open(const char *folder, store **out, error *err);
void store_close(store *db);

bool store_exists(const char *folder);
