/* run.c: how an evaluation fails, keeps within its limits and reaches its host. */
#include <stdarg.h>
#include <stdio.h>

#include "format/json.h"
#include "formula/node.h"

enum {
    EXCERPT_BYTES = 80
};

void run_report(run *r, const node *at, const char *format, ...)
{
    char reason[ERROR_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    text shown = {reason, text_utf8_prefix(text_of(reason))};
    if (r->holds_secret)
        shown = TEXT("this failed, and the reason is withheld because it could show a secret");
    error_format(r->err, STATUS_INVALID, "%.*s", TEXT_ARGS(shown));
    if (at->source && !r->looks_ahead) {
        yaml_place place = at->source->kind == YAML_SCALAR
                               ? yaml_place_within(at->source, at->offset)
                               : at->source->place;
        error_prefix(r->err, "%s:%u:%u: ", place.file->name, place.line, place.column);
    }
    error_code(r->err, "formula");
}

const char *run_describe(run *r, value v)
{
    if (v.kind == VALUE_BOOL)
        return v.truth ? "true" : "false";
    if (v.kind != VALUE_TEXT && v.kind != VALUE_NUMBER)
        return value_kind_name(v);
    return string_format(r->mem, "the %s %s", v.kind == VALUE_TEXT ? "text" : "number",
                         json_excerpt(r->mem, v, EXCERPT_BYTES));
}

void run_report_spent(run *r, const node *at)
{
    if (r->steps_left < 0)
        run_report(r, at,
                   "this formula takes more than %d million steps; match lists with index_by(), or "
                   "move the work into a `for` loop",
                   FORMULA_STEPS_MAX / 1000000);
    else
        run_report(
            r, at,
            "this formula needs more than %zu MiB of memory; move the work into a `for` loop",
            FORMULA_MEMORY_BYTES / MIB);
}

/* Counts what a copy would hold, so a part that is used twice counts twice. False if too deep. */
static bool measure(value v, int depth, size_t *size_bytes)
{
    if (depth > LIMIT_NESTING)
        return false;
    const value *items = v.kind == VALUE_LIST ? v.items : v.map->items;
    *size_bytes += v.len * sizeof(value);
    for (size_t i = 0; i < v.len && *size_bytes <= LIMIT_DOCUMENT_BYTES; i++) {
        *size_bytes += value_as_text(items[i]).len;
        if (value_is_collection(items[i]) && !measure(items[i], depth + 1, size_bytes))
            return false;
    }
    return true;
}

value run_measure(run *r, const node *at, value v)
{
    size_t size_bytes = 0;
    if (value_is_collection(v) && !measure(v, 1, &size_bytes))
        return run_fail(r, at, "this value has lists and maps nested more than %d deep",
                        LIMIT_NESTING);
    if (size_bytes > LIMIT_DOCUMENT_BYTES)
        return run_fail(r, at,
                        "this value would pass %zu MiB, the most that a formula may build; handle "
                        "the items in a `for` loop",
                        LIMIT_DOCUMENT_BYTES / MIB);
    return run_spend(r, at, size_bytes / sizeof(value)) ? v : FAILED;
}

bool run_may_use_host(run *r)
{
    r->wanted_host |= r->looks_ahead;
    return !r->looks_ahead;
}

value run_read_stream(run *r, const node *at, value stream)
{
    if (!run_may_use_host(r))
        return FAILED;
    if (!r->host || !r->host->read_stream)
        return run_fail(r, at, "a stream cannot be read here; go through it with a `for` loop");
    value list = VALUE_NIL;
    if (r->host->read_stream(r->host, r->mem, stream, &list, r->err) == STATUS_OK)
        return list;
    /* An outage or a cancellation is not the formula's fault, and must keep its status. */
    bool is_ours = r->err->status == STATUS_INVALID || r->err->status == STATUS_TOO_LARGE;
    return is_ours ? run_fail(r, at, "%s", r->err->message) : FAILED;
}

value run_to_text(run *r, const node *at, value v)
{
    text written = {0};
    if (value_scalar_text(r->mem, v, &written))
        return value_text(written);
    if (!value_is_collection(v))
        return run_fail(r, at, "%s cannot be part of a text", value_kind_name(v));
    if (value_failed(run_measure(r, at, v)))
        return FAILED;
    if (json_encode(r->mem, v, &written, r->err) != STATUS_OK)
        return run_fail(r, at, "%s", r->err->message);
    return writer_finish(&(writer){.bytes = (char *)written.ptr,
                                   .len = written.len,
                                   .failed = written.len > LIMIT_RECORD_BYTES},
                         r, at);
}
