/* claim.h: what lanes touch, and whether a lane's action conflicts with what earlier lanes claim.
 *
 * Names and keys are kept as hashes. A collision merges two keys, which only costs a wait.
 */
#pragma once

#include "connector/connector.h"

typedef struct claim {
    uint64_t system;
    uint64_t resource; /* 0: the whole system. */
    uint64_t field;    /* 0: the whole resource, or a key that is not known yet. */
    uint64_t key;      /* Hashed with all of the above. */
    /* For each loop with a `key:`, the record's key, or 0. NULL if the recipe has no such loop. */
    const uint64_t *groups;
    bool writes;
} claim;

/* Never 0. Equal for values that any target might take for the same key. These hashes are stored.
 */
uint64_t key_hash(value key, uint64_t seed);
uint64_t key_hash_exact(value key, uint64_t seed); /* But for 7 and "7". */
uint64_t name_hash(text name, uint64_t seed);

/* Who has made a claim. Claims of a lane that is queued where batches apply in order are owned by
 * that outlet, and do not hold back the lanes that queue behind it. */
typedef const void *claim_owner;
extern const claim_owner OWNER_ANYONE;

static inline claim_owner owner_merge(claim_owner before, claim_owner added)
{
    return !before || before == added ? added : OWNER_ANYONE;
}

typedef enum conflict {
    CONFLICT_NONE,
    CONFLICT_SAME_KEY,
    CONFLICT_UNKNOWN_KEY, /* Or none, or one of another field. */
} conflict;

typedef struct claim_cell claim_cell;

/* Zeroed, it is empty. */
typedef struct claim_table {
    claim_cell *cells;
    size_t count, capacity, group_count;
    uint32_t epoch;
} claim_table;

void claim_table_clear(claim_table *table);
void claim_table_add(claim_table *table, const claim *made, claim_owner owner);

/* Disregards what `ally` owns; it may be NULL. */
conflict claim_table_check(const claim_table *table, const claim *wanted, claim_owner ally);
void claim_table_free(claim_table *table);
