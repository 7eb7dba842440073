/* memo.h: what a record has learnt from outside, so that it can be run again without asking twice.
 *
 * Given its input and its memo, a record's steps always take the same course. So resuming is
 * replaying from the first step, and no variable or place in the program is ever stored.
 */
#pragma once

#include "base/dict.h"
#include "store/progress.h"
#include "value/codec.h"

/* Stored, so they keep their numbers. */
typedef enum memo_kind {
    MEMO_DONE = 1,     /* An action's output. */
    MEMO_FAILED = 2,   /* An action's error: its code and message, as a list. */
    MEMO_SENT = 3,     /* A write is on the wire, with the note that its action saved, if any. */
    MEMO_NOT_SENT = 4, /* Takes that back. */
    MEMO_TIME = 5,     /* What now() gave. */
    MEMO_ASSIGNED = 6, /* A `set` has changed a variable outside the record. */
    MEMO_LOOP = 7,     /* A loop has begun, over items with these hashes if they may change. */
} memo_kind;

typedef struct memo_entry {
    struct memo_entry *older;
    text path;
    value value;
    write_key key; /* Of a write; zero if it has none. */
    uint8_t kind;
    bool writes;
    bool rereadable; /* A read that led to a `fail:`, which a retry should ask again. */
    bool unsaved;    /* Not yet in the journal. */
    bool dropped;    /* Left out when the record is stored. */
} memo_entry;

typedef struct memo {
    memo_entry *newest;
    dict *earlier; /* By path: those of earlier attempts. */
    size_t unsaved_count;
} memo;

memo_entry *memo_add(memo *m, arena *mem, memo_entry entry);

/* Adds an entry of an earlier attempt, in place of the one before it at that place. */
void memo_restore(memo *m, arena *mem, memo_entry entry);

/* The earlier attempt's entry at `path`, or NULL. MEMO_DONE stands for all an action's kinds. */
memo_entry *memo_find(const memo *m, arena *mem, text path, memo_kind kind);

void memo_put_entry(buf *out, const memo_entry *entry);
memo_entry memo_get_entry(codec_reader *in);

/* All that a retry of an unresolved record needs besides its input. */
typedef struct record_state {
    int64_t journal_mark; /* Journal entries up to this one are in here already. */
    uint64_t weight;
    bool is_malformed;
    value tally;         /* A map from a step's path to the list of its counters. */
    memo_entry *entries; /* Oldest first. */
    size_t entry_count;
} record_state;

/* The job's note that holds the state of its steps outside any loop. */
#define ROOT_NOTE TEXT("root")

/* Takes the entries from `m`. */
text record_state_encode(arena *mem, const record_state *state, const memo *m);
status record_state_decode(arena *mem, text bytes, record_state *out, error *err);
