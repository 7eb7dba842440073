/* memo.c: a record's entries in memory and as bytes. */
#include "engine/memo.h"

enum {
    STATE_VERSION = 1
};
enum {
    FLAG_WRITES = 1,
    FLAG_REREADABLE = 2,
    FLAG_HAS_KEY = 4,
    FLAG_BITS = 3
};

memo_entry *memo_add(memo *m, arena *mem, memo_entry entry)
{
    entry.older = m->newest;
    m->newest = arena_copy(mem, &entry, sizeof entry);
    m->unsaved_count += entry.unsaved;
    return m->newest;
}

/* One step can have an entry of each family. */
static text name_of(arena *mem, text path, memo_kind kind)
{
    char *name = arena_alloc(mem, path.len + 1);
    name[0] = (char)(kind <= MEMO_NOT_SENT ? MEMO_DONE : kind);
    memcpy(name + 1, path.ptr, path.len);
    return (text){name, path.len + 1};
}

void memo_restore(memo *m, arena *mem, memo_entry entry)
{
    if (!m->earlier)
        m->earlier = arena_new(mem, dict);
    memo_entry **known =
        (memo_entry **)dict_slot(m->earlier, mem, name_of(mem, entry.path, entry.kind));
    if (*known)
        (*known)->dropped = true;
    *known = entry.kind == MEMO_NOT_SENT ? NULL : memo_add(m, mem, entry);
}

memo_entry *memo_find(const memo *m, arena *mem, text path, memo_kind kind)
{
    memo_entry *entry = m->earlier ? dict_get(m->earlier, name_of(mem, path, kind)) : NULL;
    return entry && !entry->dropped ? entry : NULL;
}

void memo_put_entry(buf *out, const memo_entry *entry)
{
    unsigned flags = (entry->writes ? FLAG_WRITES : 0) | (entry->rereadable ? FLAG_REREADABLE : 0) |
                     (entry->key.key ? FLAG_HAS_KEY : 0);
    codec_put_uint(out, (unsigned)entry->kind << FLAG_BITS | flags);
    codec_put_text(out, entry->path);
    if (entry->key.key) {
        codec_put_uint(out, entry->key.resource);
        codec_put_uint(out, entry->key.key);
    }
    codec_put_value(out, entry->value);
}

memo_entry memo_get_entry(codec_reader *in)
{
    uint64_t head = codec_get_uint(in);
    memo_entry entry = {
        .kind = (uint8_t)(head >> FLAG_BITS),
        .writes = (head & FLAG_WRITES) != 0,
        .rereadable = (head & FLAG_REREADABLE) != 0,
    };
    entry.path = codec_get_text(in);
    if (head & FLAG_HAS_KEY) {
        entry.key.resource = codec_get_uint(in);
        entry.key.key = codec_get_uint(in);
    }
    entry.value = codec_get_value(in);
    return entry;
}

text record_state_encode(arena *mem, const record_state *state, const memo *m)
{
    buf out = buf_make(SIZE_MAX / 2);
    codec_put_uint(&out, STATE_VERSION);
    codec_put_uint(&out, (uint64_t)state->journal_mark);
    codec_put_uint(&out, state->is_malformed);
    codec_put_uint(&out, state->weight);
    codec_put_value(&out, state->tally);
    for (const memo_entry *entry = m->newest; entry; entry = entry->older)
        if (!entry->dropped)
            memo_put_entry(&out, entry);
    return buf_take(&out, mem);
}

status record_state_decode(arena *mem, text bytes, record_state *out, error *err)
{
    codec_reader in = {.mem = mem, .rest = bytes};
    in.failed = codec_get_uint(&in) != STATE_VERSION;
    record_state state = {.journal_mark = (int64_t)codec_get_uint(&in)};
    state.is_malformed = codec_get_uint(&in);
    state.weight = codec_get_uint(&in);
    state.tally = codec_get_value(&in);
    while (in.rest.len > 0 && !in.failed)
        arena_push(mem, state.entries, state.entry_count, memo_get_entry(&in));
    TRY(codec_check(&in, "a record's stored progress", err));

    for (size_t i = 0; i < state.entry_count / 2; i++) {
        memo_entry newer = state.entries[i];
        state.entries[i] = state.entries[state.entry_count - 1 - i];
        state.entries[state.entry_count - 1 - i] = newer;
    }
    *out = state;
    return STATUS_OK;
}
