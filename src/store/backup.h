/* backup.h: a copy of the store and its jobs' files as they were at one moment, in a folder. */
#pragma once

#include "store/store.h"

/* Others may go on writing. `to` must not exist; it appears whole or not at all. */
status store_backup(store *db, const char *to, bool with_key, error *err);

/* Makes `folder` what the backup in `from` holds, once that has been checked and its key found.
 * A store that is there is refused without `replaces`; with it, `*set_aside` says where it went.
 * STATUS_CONFLICT while any process has that store open. */
status store_restore(arena *mem, const char *from, const char *folder, bool replaces,
                     const char **set_aside, error *err);
