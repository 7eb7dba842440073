/* post.c: sends records to POST /entities or /relations, and learns what became of each.
 *
 * Records are keyed by crosswalk, so sending one twice is harmless. That allows the three
 * remedies here: a request that is too large or too slow goes again in smaller ones, a request
 * refused whole is halved until the culprit is alone, and records that met contention are resent.
 */
#include <sodium.h>

#include "base/limits.h"
#include "connector/reltio/api.h"

#define REQUEST_BYTES_ADVISED (10 * MIB)
#define CONTENTION_WAIT_US (500 * MILLISECOND_US)

enum {
    RECORDS_DEFAULT = 100,
    RECORDS_MAX = 1000,
    CONTENTION_ATTEMPTS = 5,
    CONTENTION_DOUBLINGS_MAX = 6,
};

typedef struct posting {
    context *ctx;
    net_request request;
    atomic_size_t *bytes_max; /* The step's, which shrinks for the rest of the job. */
    bool may_resend;
    batch_item **contended;
    size_t contended_count;
} posting;

status reltio_open_post(context *ctx, target *t, error *err)
{
    int64_t records_max = map_int(t->inputs, "max_batch", RECORDS_DEFAULT);
    if (records_max < 1 || records_max > RECORDS_MAX)
        return error_set(err, STATUS_INVALID, "`max_batch` must be from 1 to %d", RECORDS_MAX);
    t->records_max = (size_t)records_max;
    t->bytes_max = REQUEST_BYTES_ADVISED;
    atomic_size_t *bytes_max = arena_new(ctx->mem, atomic_size_t);
    atomic_init(bytes_max, REQUEST_BYTES_ADVISED);
    t->state = bytes_max;
    return web_open(ctx, t, err);
}

static void fail_record(context *ctx, batch_item *item, error *cause)
{
    error_prefix(cause, "%.*s crosswalk %.*s: ", TEXT_ARGS(map_text(item->inputs, "source")),
                 TEXT_ARGS(map_text(item->inputs, "crosswalk")));
    item_fail_with(ctx, item, cause);
}

static void settle_one(posting *post, batch_item *item, value result)
{
    context *ctx = post->ctx;
    if (value_is_true(map_get(result, "successful"))) {
        text uri = reltio_uri_of(result);
        item_done(item, value_text(uri.len ? uri : reltio_uri_of(map_get(result, "object"))));
        return;
    }
    error cause;
    if (result.kind == VALUE_NULL) {
        error_format(&cause, STATUS_INVALID,
                     "Reltio's reply left this record out; retrying it is safe");
        error_code(&cause, "no_result");
    } else {
        reltio_failure(ctx->mem, map_get(result, "errors"), &cause);
    }
    if (post->may_resend && strcmp(cause.code, "reltio_2008") == 0)
        arena_push(ctx->mem, post->contended, post->contended_count, item);
    else
        fail_record(ctx, item, &cause);
}

static void settle_all(posting *post, batch_item **items, size_t count, value answer)
{
    value *results = arena_array(post->ctx->mem, value, count);
    for (size_t i = 0; i < list_count(answer); i++) {
        int64_t index = map_int(answer.items[i], "index", -1);
        if (index >= 0 && (size_t)index < count)
            results[index] = answer.items[i];
    }
    for (size_t i = 0; i < count; i++)
        settle_one(post, items[i], results[i]);
}

static text join_payloads(arena *mem, batch_item **items, size_t count)
{
    buf body = buf_make(2 * LIMIT_DOCUMENT_BYTES); /* Above any one payload. */
    for (size_t i = 0; i < count; i++) {
        buf_add_byte(&body, i == 0 ? '[' : ',');
        buf_add(&body, items[i]->payload);
    }
    buf_add_byte(&body, ']');
    return buf_take(&body, mem);
}

/* STATUS_IN_DOUBT means that a request of several records timed out. It is declared unsafe only so
 * that the client gives up at once, rather than wait as long again for the same request. */
static status exchange(context *ctx, net_request request, size_t count, net_reply *reply,
                       value *answer, error *err)
{
    if (count > 1) {
        request.effect = NET_UNSAFE;
        status outcome = web_exchange(ctx, request, VALUE_NIL, reply, answer, err);
        if (outcome != STATUS_IN_DOUBT || reply->status == 0 || reply->status == 504)
            return outcome;
    }
    request.effect = NET_IDEMPOTENT;
    return web_exchange(ctx, request, VALUE_NIL, reply, answer, err);
}

static status post_all(posting *post, batch_item **items, size_t count, error *err);

static status post_request(posting *post, batch_item **items, size_t count, error *err)
{
    context *ctx = post->ctx;
    net_request request = post->request;
    request.body = join_payloads(ctx->mem, items, count);
    net_reply reply = {0};
    value answer = VALUE_NIL;
    status outcome = exchange(ctx, request, count, &reply, &answer, err);
    if (outcome != STATUS_OK && outcome != STATUS_IN_DOUBT)
        return outcome;
    if (outcome == STATUS_OK && net_succeeded(&reply)) {
        settle_all(post, items, count, answer);
        return STATUS_OK;
    }
    if (reply.status == 404 || reply.status / 100 == 3) {
        web_refusal(ctx, &reply, err);
        error_append(err, "; check the connection's `url`");
        return err->status = STATUS_CONNECTION;
    }
    if (count == 1) {
        reltio_refusal(ctx, &reply, answer, err);
        fail_record(ctx, items[0], err);
        return STATUS_OK;
    }
    size_t half_bytes = request.body.len / 2;
    if ((outcome == STATUS_IN_DOUBT || reply.status == 413) &&
        half_bytes < atomic_load(post->bytes_max))
        atomic_store(post->bytes_max, half_bytes);
    TRY(post_all(post, items, count / 2, err));
    return post_all(post, items + count / 2, count - count / 2, err);
}

static status post_all(posting *post, batch_item **items, size_t count, error *err)
{
    for (size_t at = 0, end = 0; at < count; at = end) {
        size_t size_bytes = items[end++]->payload.len;
        while (end < count &&
               (size_bytes += items[end]->payload.len) <= atomic_load(post->bytes_max))
            end++;
        TRY(post_request(post, items + at, end - at, err));
    }
    return STATUS_OK;
}

static bool wait_for_rivals(const context *ctx, int attempt)
{
    int64_t wait_us =
        ctx->retry.given && ctx->retry.wait_us ? ctx->retry.wait_us : CONTENTION_WAIT_US;
    for (int i = 1; i < attempt && i <= CONTENTION_DOUBLINGS_MAX; i++)
        wait_us *= 2;
    return clock_sleep(wait_us + wait_us / 1024 * randombytes_uniform(256), ctx->stop);
}

status reltio_post(context *ctx, batch *work, const char *kind, value query, error *err)
{
    batch_item **items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++)
        if (work->items[i].state == ITEM_UNKNOWN)
            arena_push(ctx->mem, items, count, &work->items[i]);

    int attempts =
        ctx->retry.given && ctx->retry.attempts ? ctx->retry.attempts : CONTENTION_ATTEMPTS;
    for (int attempt = 1; count > 0; attempt++) {
        posting post = {.ctx = ctx,
                        .request = {.method = "POST", .url = kind, .query = query},
                        .bytes_max = work->target->state,
                        .may_resend = attempt < attempts};
        TRY(post_all(&post, items, count, err));
        items = post.contended;
        count = post.contended_count;
        if (count > 0 && !wait_for_rivals(ctx, attempt))
            return error_set(err, STATUS_CANCELLED, "stopped");
    }
    return STATUS_OK;
}
