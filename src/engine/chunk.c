/* chunk.c: a chunk is its lanes' formula host. It makes now() and uuid() give the same again when a
 * record is replayed, and reads a stream whole when a formula looks inside one. */
#include "engine/chunk.h"

#include <sodium.h>
#include <stdlib.h>

#include "engine/job.h"
#include "engine/path.h"

enum {
    SPARE_CHUNKS_MAX = 8
};

static chunk *chunk_of(formula_host *host)
{
    return (chunk *)(void *)((char *)host - offsetof(chunk, host));
}

/* Names the evaluation under way: a `while` tests once a round, and a loop has formulas per item.
 */
static text site_of(const lane *l)
{
    arena *mem = &l->chunk->mem;
    text path = path_of_step(mem, l->at, l->slots);
    if (l->at->kind == STEP_WHILE || l->at == l->loop)
        return path_of_item(mem, path, slot_as_number(l->slots[l->at->state_slot]));
    return path;
}

static int64_t remembered_now_us(formula_host *host)
{
    chunk *c = chunk_of(host);
    lane *l = c->running;
    /* A loop's own formulas run before and after all writes, so nothing hangs on replaying them. */
    if (l->at == l->loop && !l->loop->loop.key && !l->loop->loop.when)
        return job_now_us(c->job);
    if (!l->time) {
        memo *m = &l->record->memo;
        memo_entry now = {.kind = MEMO_TIME, .path = site_of(l), .unsaved = true};
        now.value = value_time(job_now_us(c->job), 0);
        l->time = memo_find(m, &c->mem, now.path, MEMO_TIME);
        if (!l->time)
            l->time = memo_add(m, &c->mem, now);
    }
    return l->time->value.time_us;
}

static void derived_bytes(formula_host *host, uint8_t out[16])
{
    chunk *c = chunk_of(host);
    /* No path goes on with the byte that ends a loop, so these differ from idempotency keys. */
    text site = path_after_loop(&c->mem, site_of(c->running));
    text name = path_of_item(&c->mem, site, c->uuids_made++);
    text seed = c->job->link.seed;
    crypto_generichash(out, 16, (const uint8_t *)name.ptr, name.len, (const uint8_t *)seed.ptr,
                       seed.len);
}

typedef struct gathering {
    arena *mem;
    size_t bytes_before;
    value *items;
    size_t count;
} gathering;

static status gather(void *self, value item, error *err)
{
    gathering *all = self;
    arena_push(all->mem, all->items, all->count, value_copy(all->mem, item));
    if (all->mem->held_bytes - all->bytes_before > LIMIT_DOCUMENT_BYTES)
        return error_set(err, STATUS_TOO_LARGE,
                         "the stream takes more than %zu MB, too much for a formula to hold; "
                         "go through it with `for`",
                         LIMIT_DOCUMENT_BYTES / MIB);
    return STATUS_OK;
}

/* `*known` holds pairs of a stream and its list, in `mem`. */
static status read_once(job *j, arena *mem, value **known, size_t *count, value stream, value *list,
                        error *err)
{
    for (size_t i = 0; i < *count; i += 2) {
        if ((*known)[i].map == stream.map) {
            *list = (*known)[i + 1];
            return STATUS_OK;
        }
    }
    gathering all = {.mem = mem, .bytes_before = mem->held_bytes};
    context ctx = job_context(j, mem, NULL);
    status outcome = records_each(&ctx, stream, gather, &all, err);
    if (ctx.calls > 0)
        atomic_store(&j->has_read_live_stream, true);
    job_charge_stream(j, stream, &ctx);
    TRY(outcome);
    *list = value_list(all.items, all.count);
    arena_push(mem, *known, *count, stream);
    arena_push(mem, *known, *count, *list);
    return STATUS_OK;
}

static bool is_roots(const job *j, value stream)
{
    for (size_t i = 0; i < j->plan->slot_count; i++)
        if (j->root.slots[i].kind == VALUE_STREAM && j->root.slots[i].map == stream.map)
            return true;
    return false;
}

static status read_stream(formula_host *host, arena *mem, value stream, value *list, error *err)
{
    chunk *c = chunk_of(host);
    job *j = c->job;
    if (!is_roots(j, stream))
        return read_once(j, &c->mem, &c->streams_read, &c->stream_count, stream, list, err);
    /* Every record may look into this one, a table of codes for instance. */
    pthread_mutex_lock(&j->streams.lock);
    status outcome =
        read_once(j, &j->streams.mem, &j->streams.read, &j->streams.count, stream, list, err);
    pthread_mutex_unlock(&j->streams.lock);
    return outcome;
}

chunk *chunk_take(job *j, feed *from)
{
    chunk *c = j->spare_chunks;
    if (c) {
        j->spare_chunks = c->next;
        j->spare_chunk_count--;
    } else {
        c = heap_zeroed(sizeof *c);
        c->rows = buf_make(CHUNK_ROWS_BYTES_MAX);
    }
    *c = (chunk){
        .job = j,
        .feed = from,
        .mem = c->mem,
        .scratch = c->scratch,
        .rows = c->rows,
        .host = {.now_us = remembered_now_us,
                 .random_bytes = derived_bytes,
                 .read_stream = read_stream},
    };
    c->last_outlets = arena_array(&c->mem, outlet *, j->plan->recipe->step_count);
    return c;
}

static void chunk_free(chunk *c)
{
    arena_free(&c->mem);
    arena_free(&c->scratch);
    buf_free(&c->rows);
    free(c);
}

void chunk_release(chunk *c)
{
    job *j = c->job;
    if (j->spare_chunk_count == SPARE_CHUNKS_MAX || chunk_size_bytes(c) > 16 * PAGE_BYTES) {
        chunk_free(c);
        return;
    }
    arena_reset(&c->mem);
    arena_reset(&c->scratch);
    buf_truncate(&c->rows, 0);
    c->next = j->spare_chunks;
    j->spare_chunks = c;
    j->spare_chunk_count++;
}

void chunks_free_spare(job *j)
{
    while (j->spare_chunks) {
        chunk *c = j->spare_chunks;
        j->spare_chunks = c->next;
        chunk_free(c);
    }
}

size_t chunk_size_bytes(const chunk *c)
{
    return c->mem.held_bytes + c->rows.capacity;
}
