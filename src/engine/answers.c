/* answers.c: an answer notes how many writes its system had seen when it was asked for, and holds
 * only while that count stands. The whole system counts, not the table, because views, triggers and
 * cascades carry a write further than its footprint says. */
#include "engine/answers.h"

#include "engine/job.h"
#include "engine/sample.h"
#include "store/cache.h"
#include "value/map.h"

#define KEPT_BYTES_MAX (128 * MIB)
#define PREVIEW_AGE_MAX_US (3600 * SECOND_US)

enum {
    /* More than a loop's sample, since later steps may look things up in it. */
    PREVIEW_STREAM_RECORDS = 1000
};

typedef struct answer {
    text bytes; /* `ptr` is NULL if there is none. */
    int64_t asked_us;
    uint64_t writes;
    bool is_awaited; /* Some batch is asking now, and others wait for it. */
} answer;

/* One batch on its way through the cache. */
typedef struct inquiry {
    job *job;
    const outlet *from;
    context *ctx;
    batch *work;
    int64_t age_max_us;
    text *keys;
    bool *is_handled;

    /* This round's: the items that it falls to this batch to ask for. */
    size_t *indexes;
    cache_row *rows;
    size_t count;
    uint64_t writes;
} inquiry;

void answers_init(answers *kept)
{
    pthread_mutex_init(&kept->lock, NULL);
    pthread_cond_init(&kept->arrived, NULL);
}

void answers_free(answers *kept)
{
    pthread_mutex_destroy(&kept->lock);
    pthread_cond_destroy(&kept->arrived);
    arena_free(&kept->mem);
    arena_free(&kept->writes_mem);
}

static text system_name(const uint64_t *system)
{
    return (text){(const char *)system, sizeof *system};
}

static uint64_t writes_to(const answers *kept, uint64_t system)
{
    const uint64_t *count = dict_get(&kept->writes, system_name(&system));
    return count ? *count : 0;
}

void answers_outdate(job *j, uint64_t system)
{
    answers *kept = &j->answers;
    error err;
    status outcome = STATUS_OK;
    pthread_mutex_lock(&kept->lock);
    void **count = dict_slot(&kept->writes, &kept->writes_mem, system_name(&system));
    if (!*count) {
        *count = arena_new(&kept->writes_mem, uint64_t);
        outcome = store_cache_forget(j->cache, system, &err);
    }
    ++*(uint64_t *)*count;
    pthread_mutex_unlock(&kept->lock);
    if (outcome != STATUS_OK)
        job_pause(j, &err);
}

bool answers_are_outdated(job *j, uint64_t system)
{
    answers *kept = &j->answers;
    pthread_mutex_lock(&kept->lock);
    bool written = system == CACHE_SEVERAL_SYSTEMS ? kept->writes.count : writes_to(kept, system);
    pthread_mutex_unlock(&kept->lock);
    return written;
}

/* The settings are in it because another account may get another answer. */
static void make_keys(inquiry *q)
{
    arena *mem = q->ctx->mem;
    const outlet *from = q->from;
    digest d;
    digest_begin(&d);
    digest_add(&d, value_string(GALLEY_VERSION));
    digest_add(&d, value_string(from->step->name));
    digest_add(&d, value_bool(q->job->sample_size));
    digest_add(&d, value_bool(q->ctx->host_from_data));
    digest_add(&d, from->connection->settings);
    digest_add(&d, from->target.inputs);
    for (size_t i = 0; i < from->seen.count; i++)
        digest_add(&d, value_bytes(from->seen.files[i]->hash));
    value common = value_bytes(digest_end(&d, mem));

    q->keys = arena_array(mem, text, q->work->count);
    for (size_t i = 0; i < q->work->count; i++) {
        digest_begin(&d);
        digest_add(&d, common);
        digest_add(&d, q->work->items[i].inputs);
        q->keys[i] = digest_end(&d, mem);
    }
}

static answer *answer_at(answers *kept, text key)
{
    void **slot = dict_slot(&kept->by_key, &kept->mem, key);
    if (!*slot)
        *slot = arena_new(&kept->mem, answer);
    return *slot;
}

static bool settle_from(context *ctx, batch_item *item, text bytes)
{
    value output = VALUE_NIL;
    error ignored;
    if (!bytes.ptr || value_decode(ctx->mem, text_copy(ctx->mem, bytes), &output, &ignored))
        return false;
    item_done(item, output);
    return true;
}

/* Settles the items that have an answer, and claims those that nobody is asking for. Gives whether
 * any is left to another batch. The lock is held. */
static bool sort_items(inquiry *q)
{
    answers *kept = &q->job->answers;
    int64_t now_us = clock_now_us();
    bool waits = false;
    q->count = 0;
    q->writes = writes_to(kept, q->from->system);
    for (size_t i = 0; i < q->work->count; i++) {
        if (q->is_handled[i])
            continue;
        answer *known = answer_at(kept, q->keys[i]);
        bool holds = known->writes == q->writes && now_us - known->asked_us < q->age_max_us;
        if (holds && settle_from(q->ctx, &q->work->items[i], known->bytes)) {
            q->is_handled[i] = true;
        } else if (known->is_awaited) {
            waits = true;
        } else {
            known->is_awaited = q->is_handled[i] = true;
            q->indexes[q->count] = i;
            q->rows[q->count++] =
                (cache_row){.key = q->keys[i], .system = q->from->system, .stored_us = now_us};
        }
    }
    return waits;
}

/* A stream is read now, since reading it is what makes the calls. */
static status encode_answer(inquiry *q, batch_item *item, text *out, error *err)
{
    context *ctx = q->ctx;
    size_t count_max = q->job->sample_size ? PREVIEW_STREAM_RECORDS : SIZE_MAX;
    status read = sample_take(ctx, &item->output, count_max, err);
    if (status_pauses(read)) {
        item->state = ITEM_UNKNOWN;
        return read;
    }
    if (item->output.kind != VALUE_STREAM)
        *out = value_encode(ctx->mem, item->output);
    else if (read == STATUS_OK)
        context_warn(ctx, "%s gave more than %zu MiB, too much for `cache:` to keep",
                     q->from->step->name, LIMIT_RECORD_BYTES / MIB);
    return STATUS_OK;
}

/* Runs the action for the claimed items that are still open, and fills `fresh`, by row. */
static status ask(inquiry *q, cache_row *fresh, error *err)
{
    batch asked = *q->work;
    asked.items = arena_array(q->ctx->mem, batch_item, q->count);
    asked.count = 0;
    asked.wants_output = true;
    for (size_t k = 0; k < q->count; k++)
        if (q->work->items[q->indexes[k]].state == ITEM_UNKNOWN)
            asked.items[asked.count++] = q->work->items[q->indexes[k]];
    status outcome = asked.count ? asked.target->action->run(q->ctx, &asked, err) : STATUS_OK;

    for (size_t k = 0, next = 0; k < q->count; k++) {
        batch_item *item = &q->work->items[q->indexes[k]];
        if (item->state != ITEM_UNKNOWN)
            continue;
        *item = asked.items[next++];
        if (item->state == ITEM_DONE && outcome == STATUS_OK)
            outcome = encode_answer(q, item, &q->rows[k].bytes, err);
        fresh[k] = q->rows[k];
    }
    return outcome;
}

/* The lock is held. */
static void publish(inquiry *q)
{
    answers *kept = &q->job->answers;
    if (kept->mem.held_bytes > KEPT_BYTES_MAX) {
        arena_reset(&kept->mem);
        kept->by_key = (dict){0};
    }
    for (const cache_row *row = q->rows; row < q->rows + q->count; row++) {
        answer *known = answer_at(kept, row->key);
        *known = (answer){.asked_us = row->stored_us, .writes = q->writes};
        if (row->bytes.ptr)
            known->bytes = text_copy(&kept->mem, row->bytes);
    }
    pthread_cond_broadcast(&kept->arrived);
}

/* A store that fails here costs only calls, and the journal will say what is wrong with it. */
static status answer_claimed(inquiry *q, error *err)
{
    job *j = q->job;
    error ignored;
    bool outlives_job = q->age_max_us != CACHE_ANY_AGE_US;
    if (outlives_job && q->writes == 0 && !j->is_retry && !j->link.fresh)
        (void)store_cache_get(j->cache, q->ctx->mem, q->rows, q->count, q->age_max_us, &ignored);
    for (size_t k = 0; k < q->count; k++)
        if (!settle_from(q->ctx, &q->work->items[q->indexes[k]], q->rows[k].bytes))
            q->rows[k].bytes = (text){0};

    cache_row *fresh = arena_array(q->ctx->mem, cache_row, q->count);
    status outcome = ask(q, fresh, err);
    pthread_mutex_lock(&j->answers.lock);
    publish(q);
    if (outlives_job && writes_to(&j->answers, q->from->system) == 0)
        (void)store_cache_put(j->cache, fresh, q->count, &ignored);
    pthread_mutex_unlock(&j->answers.lock);
    return outcome;
}

/* A batch waits for others only while it has claimed nothing, so none can wait in a circle. */
static status run_cached(inquiry *q, error *err)
{
    answers *kept = &q->job->answers;
    arena *mem = q->ctx->mem;
    make_keys(q);
    q->is_handled = arena_array(mem, bool, q->work->count);
    q->indexes = arena_array(mem, size_t, q->work->count);
    q->rows = arena_array(mem, cache_row, q->work->count);
    for (bool waits = true; waits;) {
        pthread_mutex_lock(&kept->lock);
        while ((waits = sort_items(q)) && q->count == 0)
            pthread_cond_wait(&kept->arrived, &kept->lock);
        pthread_mutex_unlock(&kept->lock);
        if (q->count > 0)
            TRY(answer_claimed(q, err));
    }
    return STATUS_OK;
}

/* Files and streams can change while the inputs that name them stay the same. */
static bool is_decided_by_inputs(const batch *work)
{
    const action_spec *action = work->target->action;
    for (size_t i = 0; i < work->count; i++)
        for (size_t k = 0; k < map_count(work->items[i].inputs); k++)
            if (map_item(work->items[i].inputs, k).kind == VALUE_STREAM)
                return false;
    return !action->reads_files && !action->caches && !work->resumed;
}

static status run_distinct(job *j, const outlet *from, context *ctx, batch *work, error *err)
{
    inquiry q = {.job = j, .from = from, .ctx = ctx, .work = work, .age_max_us = ctx->cache_us};
    if (j->sample_size)
        q.age_max_us = from->target.action->runs_code ? 0 : PREVIEW_AGE_MAX_US;
    if (q.age_max_us && is_decided_by_inputs(work))
        return run_cached(&q, err);
    return work->target->action->run(ctx, work, err);
}

status answers_run(job *j, const outlet *from, context *ctx, batch *work, error *err)
{
    if (work->count == 1 || (from->target.action->runs_code && !ctx->cache_us))
        return run_distinct(j, from, ctx, work, err);

    batch distinct = *work;
    distinct.items = arena_array(ctx->mem, batch_item, work->count);
    distinct.count = 0;
    batch_item **twins = arena_array(ctx->mem, batch_item *, work->count);
    dict by_inputs = {0};
    buf name = buf_make(SIZE_MAX / 2);
    for (size_t i = 0; i < work->count; i++) {
        buf_truncate(&name, 0);
        codec_put_value(&name, work->items[i].inputs);
        void **first = dict_slot(&by_inputs, ctx->mem, buf_text(&name));
        if (!*first) {
            distinct.items[distinct.count] = work->items[i];
            *first = &distinct.items[distinct.count++];
        }
        twins[i] = *first;
    }
    buf_free(&name);
    if (distinct.count == work->count)
        return run_distinct(j, from, ctx, work, err);

    status outcome = run_distinct(j, from, ctx, &distinct, err);
    for (size_t i = 0; i < work->count; i++) {
        text own_path = work->items[i].path;
        work->items[i] = *twins[i];
        work->items[i].path = own_path;
    }
    return outcome;
}
