/* key.h: the key under which secrets and users' data rest in the store. Private to src/store. */
#pragma once

#include <sodium.h>

#include "base/text.h"

typedef struct store_key {
    unsigned char bytes[crypto_aead_xchacha20poly1305_ietf_KEYBYTES];
    /* Why there is no key, if so. Whatever is not sealed can still be read. */
    error missing;
} store_key;

/* Finds the key of the store in `folder`: in GALLEY_KEY, in the file that GALLEY_KEY_FILE names,
 * or in the folder. `fingerprint` is that of the key the store was made with; for a new store it
 * is empty, and a key file is made if need be. With no folder, the key is a random one. */
void key_load(store_key *key, const char *folder, text fingerprint);

/* Tells keys apart without giving one away. */
text key_fingerprint(const store_key *key, arena *mem);

/* The same for the same text, and meaningless without the key. */
text key_digest(const store_key *key, arena *mem, text plain);

status key_seal(const store_key *key, arena *mem, text plain, text *out, error *err);
status key_unseal(const store_key *key, arena *mem, text sealed, text *out, error *err);
