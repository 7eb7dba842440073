/* credentials.h: passwords, tokens and the names they go by; for the API and the command line. */
#pragma once

#include "store/accounts.h"

#define TOKEN_PREFIX "galley_"

/* 256 random bits after `prefix`. */
const char *credential_make(arena *mem, const char *prefix);

/* What the store keeps of one. They are random, so a quick hash is enough. */
const char *credential_hash(arena *mem, text credential);

status account_name_check(text name, error *err);

/* For the audit log: "role editor, new password". */
const char *account_change_text(arena *mem, const account *changes);

/* Argon2id. Refuses a password that is too short or too long. */
status password_hash(arena *mem, text password, const char **out, error *err);

/* With NULL for `hash` it takes as long, so that the time does not tell which names exist. */
bool password_matches(text password, const char *hash);

/* Makes and stores an API token. `lifetime` is a duration, or null for one that never expires. */
status token_issue(store *db, arena *mem, text name, role rank, value lifetime, const char **out,
                   error *err);
