/* journal.c: the layout of journal entries, which is part of the store's format. */
#include "engine/journal.h"

#include <stdlib.h>

#include "engine/job.h"

/* The first byte. A new layout takes a new letter. */
enum {
    ENTRY_MEMOS = 'm',
    ENTRY_PAGE = 'p'
};

typedef struct recovered {
    struct recovered *next, *last; /* `last` is kept in a record's first. */
    int64_t sequence;
    memo_entry entry;
} recovered;

buf journal_begin(value note)
{
    buf entry = buf_make(SIZE_MAX / 2);
    buf_add_byte(&entry, ENTRY_MEMOS);
    codec_put_value(&entry, note);
    return entry;
}

void journal_add(buf *entry, size_t record_path_len, const memo_entry *learnt)
{
    codec_put_uint(entry, record_path_len);
    memo_put_entry(entry, learnt);
}

void journal_add_unsaved(buf *entry, const lane *l)
{
    memo *m = &l->record->memo;
    for (memo_entry *learnt = m->newest; m->unsaved_count > 0; learnt = learnt->older) {
        if (!learnt->unsaved)
            continue;
        journal_add(entry, record_path(l).len, learnt);
        learnt->unsaved = false;
        m->unsaved_count--;
    }
}

status journal_append(job *j, const buf *entry, const step_row *spent, bool sync, int64_t *sequence,
                      error *err)
{
    status stored = store_journal_append(j->host->store, j->lease, buf_text(entry), spent,
                                         sync && !j->dry_run, sequence, err);
    /* Whatever is wrong with the store is no record's fault. */
    if (stored != STATUS_OK)
        err->status = STATUS_IO;
    return stored == STATUS_OK ? STATUS_OK : STATUS_IO;
}

status journal_append_page(job *j, text loop_path, const source_page *page, int64_t *sequence,
                           error *err)
{
    buf entry = buf_make(SIZE_MAX / 2);
    buf_add_byte(&entry, ENTRY_PAGE);
    codec_put_text(&entry, loop_path);
    codec_put_value(&entry, page->cursor);
    codec_put_uint(&entry, page->last);
    for (size_t i = 0; i < page->count; i++) {
        codec_put_uint(&entry, page->items[i].position);
        codec_put_text(&entry, text_of(page->items[i].problem));
        codec_put_value(&entry, page->items[i].value);
    }
    status stored = journal_append(j, &entry, NULL, false, sequence, err);
    buf_free(&entry);
    return stored;
}

static void recover_page(job *j, codec_reader *in)
{
    journal_page **link =
        (journal_page **)dict_slot(&j->journal.pages, &j->mem, codec_get_text(in));
    while (*link)
        link = &(*link)->next;
    *link = arena_new(&j->mem, journal_page);
    source_page *page = &(*link)->page;
    page->cursor = codec_get_value(in);
    page->last = codec_get_uint(in);
    while (in->rest.len > 0 && !in->failed) {
        source_item item = {.position = codec_get_uint(in)};
        text problem = codec_get_text(in);
        item.problem = problem.len ? text_string(&j->mem, problem) : NULL;
        item.value = codec_get_value(in);
        arena_push(&j->mem, page->items, page->count, item);
    }
}

static void recover_memos(job *j, int64_t sequence, codec_reader *in)
{
    value note = codec_get_value(in);
    while (in->rest.len > 0 && !in->failed) {
        size_t path_len = codec_get_uint(in);
        recovered *found = arena_new(&j->mem, recovered);
        *found = (recovered){.sequence = sequence, .entry = memo_get_entry(in)};
        in->failed |= path_len > found->entry.path.len;
        if (in->failed)
            return;
        if (found->entry.kind == MEMO_SENT)
            found->entry.value = note;

        text path = text_slice(found->entry.path, 0, path_len);
        recovered **first = (recovered **)dict_slot(&j->journal.records, &j->mem, path);
        *(*first ? &(*first)->last->next : first) = found;
        (*first)->last = found;
        /* No retry may put older data over a write that happened but was never checkpointed. */
        if (found->entry.kind == MEMO_DONE)
            ledger_note_written(j, found->entry.key, path);
    }
}

status journal_recover(job *j, error *err)
{
    journal_row *rows = NULL;
    size_t count = 0;
    TRY(store_journal_read(j->host->store, &j->mem, j->lease.job, &rows, &count, err));
    for (size_t i = 0; i < count; i++) {
        text entry = rows[i].entry;
        int layout = entry.len ? entry.ptr[0] : 0;
        codec_reader in = {.mem = &j->mem, .rest = text_slice(entry, entry.len > 0, entry.len)};
        if (layout == ENTRY_PAGE)
            recover_page(j, &in);
        else if (layout == ENTRY_MEMOS)
            recover_memos(j, rows[i].sequence, &in);
        else
            in.failed = true;
        TRY(codec_check(&in, "the job's journal", err));
        j->journal.newest = rows[i].sequence;
    }
    return STATUS_OK;
}

void journal_restore(const job *j, arena *mem, text record_path, const record_state *stored,
                     verdict given, memo *into)
{
    for (size_t i = 0; stored && i < stored->entry_count; i++) {
        memo_entry entry = stored->entries[i];
        if (entry.rereadable && !j->retry.latest)
            continue;
        entry.rereadable = false;
        if (entry.kind == MEMO_SENT && given != VERDICT_NONE) {
            entry.kind = given == VERDICT_WRITTEN ? MEMO_DONE : MEMO_NOT_SENT;
            entry.value = VALUE_NIL;
        }
        memo_restore(into, mem, entry);
    }
    const recovered *found = dict_get(&j->journal.records, record_path);
    for (; found; found = found->next)
        if (!stored || found->sequence > stored->journal_mark)
            memo_restore(into, mem, found->entry);
}

void journal_each_entry(const job *j, void (*visit)(void *self, const memo_entry *entry),
                        void *self)
{
    const dict *records = &j->journal.records;
    for (size_t i = 0; i < records->capacity; i++)
        for (const recovered *found = records->entries[i].item; found; found = found->next)
            visit(self, &found->entry);
}

const journal_page *journal_pages_of(const job *j, text loop_path)
{
    return dict_get(&j->journal.pages, loop_path);
}

void journal_keep(chunk *c, int64_t sequence, journal_hold **hold)
{
    if (!*hold) {
        *hold = heap_zeroed(sizeof **hold);
        (*hold)->sequence = sequence;
    }
    (*hold)->holders++;
    arena_push(&c->holds_mem, c->holds, c->hold_count, *hold);
}

void journal_release(chunk *c, bool retired)
{
    for (size_t i = 0; i < c->hold_count; i++) {
        journal_hold *hold = c->holds[i];
        /* One chunk that has not retired is enough to keep the entry. */
        if (!retired)
            hold->sequence = 0;
        if (--hold->holders > 0)
            continue;
        if (hold->sequence)
            ledger_drop_journal_entry(c->job, hold->sequence);
        free(hold);
    }
    c->hold_count = 0;
    arena_free(&c->holds_mem);
}
