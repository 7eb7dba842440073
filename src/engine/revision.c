/* revision.c: the journal names steps by their place, so those it names must not move or change. */
#include "engine/revision.h"

#include "engine/job.h"
#include "engine/path.h"

enum {
    RECORDS_PER_READ = 1000
};

typedef struct comparison {
    job *job;
    const plan *edited;
    bool *is_compared; /* By the old step's index. */
    const step *changed;
} comparison;

static bool same_node(arena *mem, const yaml_node *a, const yaml_node *b)
{
    return a && b ? value_identical(yaml_value(mem, a), yaml_value(mem, b)) : a == b;
}

static bool same_step(arena *mem, const step *old, const step *edited)
{
    if (!edited || old->kind != edited->kind || strcmp(old->name, edited->name) != 0)
        return false;
    const char *const keys[] = {old->name, "connection", "in", "batch"};
    for (size_t i = old->kind == STEP_FOR; i < COUNT_OF(keys); i++)
        if (!same_node(mem, yaml_get(old->node, keys[i]), yaml_get(edited->node, keys[i])))
            return false;
    return true;
}

static void compare_entry(void *self, const memo_entry *entry)
{
    comparison *c = self;
    if (entry->kind != MEMO_DONE && entry->kind != MEMO_SENT && entry->kind != MEMO_LOOP)
        return;
    const step *old = path_step(c->job->plan, entry->path);
    if (!old || c->changed || c->is_compared[old->index])
        return;
    c->is_compared[old->index] = true;
    if (!same_step(&c->job->mem, old, path_step(c->edited, entry->path)))
        c->changed = old;
}

static void compare_state(comparison *c, const record_state *state)
{
    for (size_t i = 0; i < state->entry_count; i++)
        compare_entry(c, &state->entries[i]);
}

static status compare_records(comparison *c, arena *mem, error *err)
{
    job *j = c->job;
    record_filter filter = {.after = TEXT(""), .limit = RECORDS_PER_READ};
    for (;; arena_reset(mem)) {
        record_row *rows = NULL;
        size_t count = 0;
        TRY(store_records_list(j->host->store, mem, j->lease.job, &filter, &rows, &count, err));
        if (count == 0)
            return STATUS_OK;
        for (size_t i = 0; i < count; i++) {
            record_state state;
            TRY(record_state_decode(mem, rows[i].state, &state, err));
            compare_state(c, &state);
        }
        filter.after = text_copy(&j->mem, rows[count - 1].path);
    }
}

status revision_check(job *j, const plan *edited, const record_state *root, error *err)
{
    comparison c = {.job = j, .edited = edited};
    c.is_compared = arena_array(&j->mem, bool, j->plan->recipe->step_count);
    if (root)
        compare_state(&c, root);
    journal_each_entry(j, compare_entry, &c);
    arena mem = {0};
    status read = compare_records(&c, &mem, err);
    arena_free(&mem);
    TRY(read);
    if (!c.changed)
        return STATUS_OK;
    return error_set(err, STATUS_CONFLICT,
                     "`%s`, on line %u of the recipe as the job ran it, has finished for records "
                     "that are still open, and has been changed or moved since; undo that edit, "
                     "retry without --latest, or start a new job",
                     c.changed->name, c.changed->place.line);
}
