/* call_cache.c: a call under way has a *trace* in its state slot, which the lanes of loops inside
 * it inherit. They may be on any thread, so traces change under the lock of the job's file
 * versions. */
#include "engine/call_cache.h"

#include "engine/job.h"
#include "engine/path.h"
#include "engine/sample.h"
#include "store/cache.h"
#include "value/map.h"

typedef struct trace {
    text key;
    uint64_t number;
    int64_t began_us;
    uint64_t system;
    bool is_spoilt; /* A step failed or wrote, so the result may not be what another run gives. */
    file_version **files;
    size_t file_count;
} trace;

static status define(job *j, const step *call, text *out, error *err)
{
    workspace *space = j->host->workspace;
    digest d;
    digest_begin(&d);
    digest_add(&d, value_string(GALLEY_VERSION));
    digest_add(&d, value_string(space->environment));
    digest_add(&d, space->properties);
    status outcome = STATUS_OK;
    const yaml_file *added = NULL;
    for (size_t i = call->index + 1; i < plan_of(j->plan, call)->end && !outcome; i++) {
        const step *s = j->plan->recipe->all_steps[i];
        if (s->place.file != added)
            digest_add(&d, value_text(s->place.file->source));
        added = s->place.file;
        connection *link = NULL;
        if (s->kind == STEP_ACTION)
            outcome = workspace_connection(space, text_of(connector_prefix(s->action.connector)),
                                           text_of(s->action.connection), &link, err);
        if (link)
            digest_add(&d, link->settings);
    }
    *out = digest_end(&d, &j->mem);
    return outcome;
}

status call_cache_prepare(job *j, error *err)
{
    const recipe *loaded = j->plan->recipe;
    j->cache = j->host->cache ? j->host->cache : j->host->store;
    for (size_t i = 0; i < loaded->step_count; i++) {
        const step *s = loaded->all_steps[i];
        if (s->cache_us && !j->definitions)
            j->definitions = arena_array(&j->mem, text, loaded->step_count);
        if (s->cache_us && s->kind == STEP_CALL)
            TRY(define(j, s, &j->definitions[i], err));
    }
    return STATUS_OK;
}

static trace *trace_of(const lane *l, const step *s)
{
    return s->kind == STEP_CALL && s->cache_us ? (trace *)(void *)l->slots[s->state_slot].ptr
                                               : NULL;
}

/* Adds to the traces of the calls around `at`. */
static void rely_on(lane *l, const step *at, const trace *learnt)
{
    file_versions *known = &l->chunk->job->file_versions;
    pthread_mutex_lock(&known->lock);
    for (const step *s = at->parent; s; s = s->parent) {
        trace *t = trace_of(l, s);
        if (!t)
            continue;
        t->is_spoilt = t->is_spoilt || learnt->is_spoilt;
        if (learnt->system && learnt->system != t->system)
            t->system = t->system ? CACHE_SEVERAL_SYSTEMS : learnt->system;
        for (size_t i = 0; i < learnt->file_count; i++) {
            if (learnt->files[i]->last_trace != t->number)
                arena_push(&known->mem, t->files, t->file_count, learnt->files[i]);
            learnt->files[i]->last_trace = t->number;
        }
    }
    pthread_mutex_unlock(&known->lock);
}

void call_cache_note(lane *l, const outlet *from, bool is_done, const files_seen *seen)
{
    bool is_local = from->target.action->runs_code || seen->count > 0;
    rely_on(l, from->step,
            &(trace){.system = is_local ? CACHE_NO_SYSTEM : from->system,
                     .is_spoilt = !is_done || from->target.safety != SAFETY_READ,
                     .files = seen->files,
                     .file_count = seen->count});
}

static status add_record(void *self, value item, error *err)
{
    digest_add(self, item);
    return STATUS_OK;
}

/* A stream counts by its records. Gives no key if one cannot be read through. */
static status make_key(lane *l, const step *call, value inputs, text *out)
{
    chunk *c = l->chunk;
    digest d;
    digest_begin(&d);
    digest_add(&d, value_bytes(c->job->definitions[call->index]));
    status outcome = STATUS_OK;
    for (size_t i = 0; i < map_count(inputs) && outcome == STATUS_OK; i++) {
        value given = map_item(inputs, i);
        bool is_stream = given.kind == VALUE_STREAM;
        digest_add(&d, value_bool(is_stream));
        if (is_stream) {
            digest records;
            digest_begin(&records);
            context ctx = job_context(c->job, &c->mem, NULL);
            outcome = records_each(&ctx, given, add_record, &records, &c->err);
            job_charge_stream(c->job, given, &ctx);
            given = value_bytes(digest_end(&records, &c->mem));
        }
        digest_add(&d, given);
    }
    text key = digest_end(&d, &c->mem);
    *out = outcome == STATUS_OK ? key : (text){0};
    return status_pauses(outcome) ? outcome : STATUS_OK;
}

/* What is stored is {result, files}, with each file as {path, listed, hash}. */
static bool recall(lane *l, const step *call, text key, value *result)
{
    job *j = l->chunk->job;
    arena *mem = &l->chunk->mem;
    cache_row row = {.key = key};
    value stored = VALUE_NIL;
    error ignored;
    if (store_cache_get(j->cache, mem, &row, 1, call->cache_us, &ignored) != STATUS_OK ||
        !row.bytes.ptr || value_decode(mem, row.bytes, &stored, &ignored) != STATUS_OK)
        return false;

    trace learnt = {.system = row.system};
    value files = map_get(stored, "files");
    for (size_t i = 0; i < list_count(files); i++) {
        value then = files.items[i];
        const char *path = text_string(mem, value_as_text(map_get(then, "path")));
        bool is_listed = value_is_true(map_get(then, "listed"));
        file_version *now = file_version_now(&j->file_versions, path, is_listed);
        if (!text_equal(now->hash, value_as_text(map_get(then, "hash"))))
            return false;
        arena_push(mem, learnt.files, learnt.file_count, now);
    }
    rely_on(l, call, &learnt);
    *result = map_get(stored, "result");
    return true;
}

/* A replay must get the same result, whatever the cache holds by then. */
static void memorize(lane *l, const step *call, bool skipped, value result)
{
    arena *mem = &l->chunk->mem;
    value noted = MAP_OF(mem, {"skipped", value_bool(skipped)}, {"result", result});
    memo_add(&l->record->memo, mem,
             (memo_entry){.kind = MEMO_DONE,
                          .path = path_of_step(mem, call, l->slots),
                          .value = noted,
                          .unsaved = true});
}

static value memorized(lane *l, const step *call)
{
    arena *mem = &l->chunk->mem;
    const memo_entry *entry =
        memo_find(&l->record->memo, mem, path_of_step(mem, call, l->slots), MEMO_DONE);
    return entry ? entry->value : VALUE_NIL;
}

/* Files that the job has written so far must be in place before they are compared. */
static status publish_files(job *j, const step *call, error *err)
{
    for (size_t i = call->index; i < plan_of(j->plan, call)->end; i++) {
        const step *s = j->plan->recipe->all_steps[i];
        if (s->kind == STEP_ACTION && s->action.spec->reads_files)
            return job_before_root_action(j, s, err);
    }
    return STATUS_OK;
}

status call_cache_enter(lane *l, const step *call, value inputs, bool *found, value *result)
{
    chunk *c = l->chunk;
    job *j = c->job;
    l->slots[call->state_slot] = VALUE_NIL;
    /* A replay does not see what the first attempt read, and a preview is to show each step. */
    if (j->is_retry || j->sample_size) {
        value before = memorized(l, call);
        *found = value_is_true(map_get(before, "skipped"));
        *result = map_get(before, "result");
        return STATUS_OK;
    }
    if (!l->loop)
        TRY(publish_files(j, call, &c->err));
    trace begun = {.number = atomic_fetch_add(&j->trace_count, 1) + 1, .began_us = clock_now_us()};
    TRY(make_key(l, call, inputs, &begun.key));
    *found = begun.key.ptr && !j->link.fresh && recall(l, call, begun.key, result);
    if (*found)
        memorize(l, call, true, *result);
    else if (begun.key.ptr)
        l->slots[call->state_slot] = (value){.ptr = arena_copy(&c->mem, &begun, sizeof begun)};
    return STATUS_OK;
}

typedef struct file_list {
    arena *mem;
    value *items;
    size_t count;
} file_list;

static void list_files(file_list *list, file_version *const *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        value file = MAP_OF(list->mem, {"path", value_bytes(files[i]->path)},
                            {"listed", value_bool(files[i]->is_listed)},
                            {"hash", value_bytes(files[i]->hash)});
        arena_push(list->mem, list->items, list->count, file);
    }
}

static void keep(lane *l, const step *call, const trace *t, value result)
{
    job *j = l->chunk->job;
    arena mem = {0};
    file_list files = {.mem = &mem};
    list_files(&files, t->files, t->file_count);
    /* Scripts and lookup tables are read as their targets open. */
    pthread_mutex_lock(&j->outlets.lock);
    for (const outlet *o = j->outlets.first; o; o = o->next)
        if (o->step->index > call->index && o->step->index < plan_of(j->plan, call)->end)
            list_files(&files, o->seen.files, o->seen.count);
    pthread_mutex_unlock(&j->outlets.lock);

    value stored =
        MAP_OF(&mem, {"result", result}, {"files", value_list(files.items, files.count)});
    cache_row row = {t->key, value_encode(&mem, stored), t->system, t->began_us};
    error ignored; /* It costs only a second run. */
    if (row.bytes.len <= 2 * LIMIT_RECORD_BYTES)
        (void)store_cache_put(j->cache, &row, 1, &ignored);
    arena_free(&mem);
}

value call_cache_leave(lane *l, const step *call, value result)
{
    chunk *c = l->chunk;
    job *j = c->job;
    value before = j->is_retry ? memorized(l, call) : VALUE_NIL;
    if (before.kind != VALUE_NULL)
        return map_get(before, "result");
    if (j->sample_size)
        return result;

    /* If the stream cannot be read, whoever reads it next is told why. */
    context ctx = job_context(j, &c->mem, NULL);
    value stream = result;
    if (sample_take(&ctx, &result, SIZE_MAX, &c->err) == STATUS_OK && result.kind == VALUE_STREAM)
        context_warn(&ctx, "line %u: the result is over %zu MiB, too much for `cache:` to keep",
                     call->place.line, LIMIT_RECORD_BYTES / MIB);
    if (ctx.calls > 0 && result.kind != VALUE_STREAM)
        memorize(l, call, false, result);
    job_charge_stream(j, stream, &ctx);

    const trace *t = trace_of(l, call);
    if (t && !t->is_spoilt && result.kind != VALUE_STREAM && l->worst_item < OUTCOME_FAILED &&
        !answers_are_outdated(j, t->system))
        keep(l, call, t, result);
    return result;
}
