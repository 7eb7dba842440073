/* accounts.h: who may use the hub, and the audit log of what they did.
 *
 * Passwords and credentials arrive hashed. Names are matched without regard to letter case.
 */
#pragma once

#include "store/store.h"

/* Each may do all that those before it may. Zero is no role, so that one left out allows nothing.
 */
typedef enum role {
    ROLE_UNSET,
    ROLE_ANYONE,
    ROLE_VIEWER,
    ROLE_OPERATOR,
    ROLE_EDITOR,
    ROLE_ADMIN,
} role;

extern const char *const ROLE_NAMES[]; /* From the viewer's on; NULL-terminated. */

const char *role_name(role rank);
role role_find(text name); /* ROLE_UNSET if there is none. */

typedef struct account {
    const char *name;
    role role;
    const char *hash;   /* Of a user's password, or of a token. */
    int64_t expires_us; /* Of a token; 0 for never. */
} account;

/* STATUS_CONFLICT if the name is taken or, with `only_first`, if there is any user. */
status store_user_add(store *db, const account *user, bool only_first, error *err);
status store_user_get(store *db, arena *mem, const char *name, account *out, error *err);

/* Changes the role, the hash or both, where given. A new password ends the user's sessions.
 * Neither this nor removing may take away the last admin. */
status store_user_change(store *db, const account *changes, error *err);
status store_user_remove(store *db, const char *name, error *err);

status store_session_add(store *db, const char *user, const char *hash, int64_t expires_us,
                         error *err);
status store_session_remove(store *db, const char *hash, error *err);

status store_token_add(store *db, const account *token, error *err);
status store_token_remove(store *db, const char *name, error *err);

/* The user with this session, or the token. STATUS_NOT_FOUND if there is none or it has expired. */
status store_session_find(store *db, arena *mem, const char *hash, account *out, error *err);
status store_token_find(store *db, arena *mem, const char *hash, account *out, error *err);

/* Lists of maps, for showing. They hold no hash. */
status store_users_list(store *db, arena *mem, value *out, error *err);
status store_tokens_list(store *db, arena *mem, value *out, error *err);

typedef struct audit_entry {
    const char *actor, *address, *action, *subject, *result;
} audit_entry;

/* The newest million entries are kept. */
status store_audit_add(store *db, const audit_entry *entry, error *err);

/* Newest first, from before the entry `before` unless that is 0. */
status store_audit_list(store *db, arena *mem, int64_t before, size_t limit, value *out,
                        error *err);
