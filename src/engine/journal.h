/* journal.h: what has happened to records since their chunks were last checkpointed.
 *
 * An entry holds memo entries of many records, or a page of a source that cannot be read twice.
 * It is dropped by the checkpoint that retires the last chunk it speaks of.
 */
#pragma once

#include "engine/lane.h"

typedef struct journal_hold {
    int64_t sequence;
    size_t holders;
} journal_hold;

typedef struct journal_page {
    struct journal_page *next;
    source_page page;
} journal_page;

typedef struct journal {
    dict records, pages; /* From earlier attempts, by path. Any thread may read them. */
    int64_t newest;      /* The highest sequence number that the scheduler has seen. */
} journal;

/* Reads what earlier attempts left. */
status journal_recover(job *j, error *err);

/* Restores a record's memo from its stored state, if it has one, and then from the journal. */
void journal_restore(const job *j, arena *mem, text record_path, const record_state *stored,
                     verdict given, memo *into);

/* Calls `visit` with every recovered memo entry. */
void journal_each_entry(const job *j, void (*visit)(void *self, const memo_entry *entry),
                        void *self);

/* In order. */
const journal_page *journal_pages_of(const job *j, text loop_path);

/* To build an entry: begin, add, append. Any thread may do so. */
buf journal_begin(value note);
void journal_add(buf *entry, size_t record_path_len, const memo_entry *learnt);
void journal_add_unsaved(buf *entry, const lane *l);
status journal_append(job *j, const buf *entry, const step_row *spent, bool sync, int64_t *sequence,
                      error *err);
status journal_append_page(job *j, text loop_path, const source_page *page, int64_t *sequence,
                           error *err);

/* Keeps the entry until all chunks that hold it are released. Start with `*hold` NULL. */
void journal_keep(chunk *c, int64_t sequence, journal_hold **hold);

/* With `retired`, the next checkpoint drops the entries that only this chunk still held. */
void journal_release(chunk *c, bool retired);
