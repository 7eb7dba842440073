/* worker.c: talks to a runner, and turns its silence or its death into one record's failure. */
#include "connector/script/worker.h"

#include <inttypes.h>
#include <time.h>

#include "base/limits.h"
#include "connector/script/sandbox.h"
#include "format/json.h"
#include "value/map.h"

#define START_TIMEOUT_US (60 * SECOND_US)
#define STOP_CHECK_US (100 * MILLISECOND_US)
#define EXIT_GRACE_US SECOND_US
#define SAID_SHOWN_BYTES ((size_t)1500)

enum {
    /* Waking for every reply would cost both sides more than a simple script does. */
    GATHER_NS = 200000,
    GATHER_BELOW_BYTES = 4096,
    /* Those for starting and for loading the script. */
    OPENING_REPLIES = 2,
    SIGNAL_STATUS_BASE = 128,
};

void worker_stop(worker *w)
{
    process_end(&w->child, 0);
    buf_free(&w->child.complaints);
    buf_free(&w->received);
}

/* The end of what the child has printed, as far as it is UTF-8. */
static text last_words(const worker *w)
{
    text said = text_trim(buf_text(&w->child.complaints));
    size_t from = said.len > SAID_SHOWN_BYTES ? said.len - SAID_SHOWN_BYTES : 0;
    while (from < said.len && text_utf8_prefix(text_slice(said, from, said.len)) == 0)
        from++;
    said = text_slice(said, from, said.len);
    return text_slice(said, 0, text_utf8_prefix(said));
}

static void log_printed(worker *w, context *ctx)
{
    text said = last_words(w);
    if (said.len > 0)
        context_warn(ctx, "%s printed: %.*s", w->runs->name, TEXT_ARGS(said));
    buf_truncate(&w->child.complaints, 0);
}

static status explain_death(worker *w, error *err)
{
    int code = process_end(&w->child, EXIT_GRACE_US);
    text all = buf_text(&w->child.complaints);
    if (text_find(all, TEXT("out of memory")) != TEXT_ABSENT ||
        text_find(all, TEXT("bad_alloc")) != TEXT_ABSENT) {
        error_format(err, STATUS_INVALID,
                     "%s needed more than %" PRId64 " MB of memory; mend it, or raise `memory_mb`",
                     w->runs->name, w->runs->memory_mb);
        return error_code(err, "script_memory");
    }
    bool killed = code > SIGNAL_STATUS_BASE;
    text said = last_words(w);
    error_format(err, STATUS_INVALID, "%s ended with %s %d before it gave a result%s%.*s",
                 w->runs->name, killed ? "signal" : "status",
                 killed ? code - SIGNAL_STATUS_BASE : code, said.len ? ": " : "", TEXT_ARGS(said));
    return error_code(err, "script_crashed");
}

static status explain_silence(const worker *w, int64_t timeout_us, error *err)
{
    error_format(err, STATUS_INVALID,
                 "%s was still running after %g s and was stopped; mend it, or raise `timeout`",
                 w->runs->name, (double)timeout_us / SECOND_US);
    return error_code(err, "script_timeout");
}

/* Waits for more output, sending `unsent` meanwhile. */
static status receive_more(worker *w, context *ctx, text *unsent, int64_t timeout_us,
                           int64_t until_us, error *err)
{
    buf *in = &w->received;
    if (w->taken_bytes > 0) {
        memmove(in->bytes, in->bytes + w->taken_bytes, in->len - w->taken_bytes);
        buf_truncate(in, in->len - w->taken_bytes);
        w->taken_bytes = 0;
    }
    if (cancel_requested(ctx->stop))
        return error_set(err, STATUS_CANCELLED, "interrupted");
    if (w->child.output < 0)
        return explain_death(w, err);
    if (process_pump(&w->child, unsent, in, STOP_CHECK_US, err) != STATUS_OK)
        return error_prefix(err, "%s: ", w->runs->name);
    if (clock_steady_us() > until_us && !memchr(buf_text(in).ptr, '\n', in->len))
        return explain_silence(w, timeout_us, err);
    return STATUS_OK;
}

/* Gives the next reply without its number, valid until the next call. After a failure the child is
 * of no more use. */
static status next_reply(worker *w, context *ctx, text *unsent, int64_t timeout_us, text *out,
                         error *err)
{
    int64_t until_us = 0;
    size_t searched = 0;
    for (;;) {
        text rest = text_slice(buf_text(&w->received), w->taken_bytes, w->received.len);
        const char *end = memchr(rest.ptr + searched, '\n', rest.len - searched);
        if (end) {
            *out = text_slice(rest, 0, (size_t)(end - rest.ptr));
            break;
        }
        searched = rest.len;
        if (!until_us) {
            until_us = clock_steady_us() + timeout_us;
            if (w->taken_bytes < GATHER_BELOW_BYTES && w->taken_bytes > 0)
                nanosleep(&(struct timespec){.tv_nsec = GATHER_NS}, NULL);
        }
        TRY(receive_more(w, ctx, unsent, timeout_us, until_us, err));
    }
    w->taken_bytes += out->len + 1;
    int64_t number = 0;
    if (text_to_int(text_cut(out, ' '), &number) && number == w->reply_count++ && out->len > 0)
        return STATUS_OK;
    error_format(err, STATUS_INVALID,
                 "%s wrote to file descriptor 1, which carries its results; return a value instead",
                 w->runs->name);
    return error_code(err, "script_crashed");
}

static status read_reply(const worker *w, json_series *series, text reply, value *out, error *err)
{
    text json = text_copy(series->mem, text_slice(reply, 1, reply.len));
    if (json_parse_next(series, json, out, err) != STATUS_OK)
        return error_prefix(err, "the result of %s cannot be read: ", w->runs->name);
    if (reply.ptr[0] == '=')
        return STATUS_OK;
    text line = map_text(*out, "line");
    error_format(err, STATUS_INVALID, "%s%s%.*s: %.*s", w->runs->name, line.len ? " line " : "",
                 TEXT_ARGS(line),
                 TEXT_ARGS(text_clip(map_text(*out, "message"), SAID_SHOWN_BYTES)));
    return error_code(err, "script");
}

static status open_child(worker *w, context *ctx, error *err)
{
    text reply = {0};
    status started = next_reply(w, ctx, NULL, START_TIMEOUT_US, &reply, err);
    if (started == STATUS_CANCELLED)
        return started;
    if (started != STATUS_OK) {
        error_format(err, STATUS_IO, "the script's interpreter did not start (%.*s)",
                     TEXT_ARGS(last_words(w)));
        return sandbox_advise(err);
    }
    text unsent = w->runs->code_line;
    value ignored = VALUE_NIL;
    TRY(next_reply(w, ctx, &unsent, w->runs->timeout_us, &reply, err));
    return read_reply(w, &(json_series){.mem = ctx->mem}, reply, &ignored, err);
}

status worker_start(worker *w, context *ctx, error *err)
{
    if (w->child.id)
        return STATUS_OK;
    worker_stop(w);
    *w = (worker){.runs = w->runs, .received = buf_make(LIMIT_RECORD_BYTES)};
    TRY(process_start(&(process_options){.arguments = w->runs->command, .folder = "/"}, &w->child,
                      err));
    status opened = open_child(w, ctx, err);
    if (opened != STATUS_OK)
        worker_stop(w);
    return opened;
}

/* Settles items from `*next` on, until all are or the child is lost. */
static status run_from(worker *w, context *ctx, batch *work, text unsent, size_t *next, error *err)
{
    json_series series = {.mem = ctx->mem};
    for (; *next < work->count; (*next)++) {
        text reply = {0};
        value result = VALUE_NIL;
        TRY(next_reply(w, ctx, &unsent, w->runs->timeout_us, &reply, err));
        if (read_reply(w, &series, reply, &result, err) == STATUS_OK)
            item_done(&work->items[*next], result);
        else
            item_fail_with(ctx, &work->items[*next], err);
    }
    return STATUS_OK;
}

static text join_lines(arena *mem, const batch *work)
{
    size_t len = 0;
    for (size_t i = 0; i < work->count; i++)
        len += work->items[i].payload.len + 1;
    char *lines = arena_alloc(mem, len);
    char *end = lines;
    for (size_t i = 0; i < work->count; i++) {
        end = mempcpy(end, work->items[i].payload.ptr, work->items[i].payload.len);
        *end++ = '\n';
    }
    return (text){lines, len};
}

status worker_run(worker *w, context *ctx, batch *work, error *err)
{
    text lines = join_lines(ctx->mem, work);
    for (size_t next = 0, passed = 0; next < work->count;) {
        for (; passed < next; passed++)
            (void)text_cut(&lines, '\n');
        TRY(worker_start(w, ctx, err));
        bool is_first = w->reply_count == OPENING_REPLIES;
        status outcome = run_from(w, ctx, work, lines, &next, err);
        if (outcome == STATUS_OK)
            break;
        worker_stop(w);
        if (outcome == STATUS_CANCELLED || outcome == STATUS_IO)
            return outcome;
        /* What earlier records left behind may have killed it, so a new child has the last word. */
        if ((is_first && next == passed) || strcmp(err->code, "script_timeout") == 0)
            item_fail_with(ctx, &work->items[next++], err);
    }
    log_printed(w, ctx);
    return STATUS_OK;
}
