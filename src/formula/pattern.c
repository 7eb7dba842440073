/* pattern.c: PCRE2, compiled to machine code and cached by each thread. */
#include "formula/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/limits.h"

enum {
    PATTERNS_KEPT = 64,
    BACKTRACKS_MAX = 10000000, /* Some tens of milliseconds. */
    SHOWN_BYTES_MAX = 100,
};

#define STACK_BYTES_MIN (32 * KIB)
#define STACK_BYTES_MAX (16 * MIB)

struct pattern {
    char *source;
    size_t source_len;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    const char *subject;
};

typedef struct cache {
    pattern kept[PATTERNS_KEPT];
    size_t next; /* The one to replace. */
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
} cache;

static pthread_key_t cache_key;

static void pattern_free(pattern *p)
{
    free(p->source);
    pcre2_match_data_free(p->match);
    pcre2_code_free(p->code);
}

static void cache_free(void *held)
{
    cache *c = held;
    for (size_t i = 0; i < PATTERNS_KEPT; i++)
        pattern_free(&c->kept[i]);
    pcre2_match_context_free(c->limits);
    pcre2_jit_stack_free(c->stack);
    free(c);
}

static void make_key(void)
{
    pthread_key_create(&cache_key, cache_free);
}

static cache *thread_cache(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    cache *c = pthread_getspecific(cache_key);
    if (c)
        return c;
    c = heap_zeroed(sizeof *c);
    c->limits = pcre2_match_context_create(NULL);
    c->stack = pcre2_jit_stack_create(STACK_BYTES_MIN, STACK_BYTES_MAX, NULL);
    pcre2_set_match_limit(c->limits, BACKTRACKS_MAX);
    pcre2_set_heap_limit(c->limits, STACK_BYTES_MAX / KIB);
    pcre2_jit_stack_assign(c->limits, NULL, c->stack);
    pthread_setspecific(cache_key, c);
    return c;
}

static status fail_with(error *err, text source, const char *what, int cause, const char *advice)
{
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(cause, reason, sizeof reason);
    return error_set(err, STATUS_INVALID, "the pattern /%.*s/ %s: %s%s",
                     TEXT_ARGS(text_clip(source, SHOWN_BYTES_MAX)), what, (const char *)reason,
                     advice);
}

status pattern_get(text source, pattern **out, error *err)
{
    cache *c = thread_cache();
    for (pattern *p = c->kept; p < c->kept + PATTERNS_KEPT && p->code; p++) {
        if (text_equal(source, (text){p->source, p->source_len})) {
            *out = p;
            return STATUS_OK;
        }
    }
    int cause = 0;
    PCRE2_SIZE offset = 0;
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | PCRE2_DOLLAR_ENDONLY;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source.ptr, source.len, options, &cause, &offset, NULL);
    if (!code)
        return fail_with(err, source, "is not valid", cause, "");
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    pattern *p = &c->kept[c->next++ % PATTERNS_KEPT];
    pattern_free(p);
    *p = (pattern){
        .source = memcpy(heap_zeroed(source.len), source.ptr, source.len),
        .source_len = source.len,
        .code = code,
        .match = pcre2_match_data_create_from_pattern(code, NULL),
        .limits = c->limits,
    };
    *out = p;
    return STATUS_OK;
}

status pattern_search(pattern *p, text subject, size_t from, bool *found, error *err)
{
    p->subject = subject.ptr;
    int outcome = pcre2_match(p->code, (PCRE2_SPTR)subject.ptr, subject.len, from,
                              PCRE2_NO_UTF_CHECK, p->match, p->limits);
    if (outcome < PCRE2_ERROR_NOMATCH)
        return fail_with(err, (text){p->source, p->source_len}, "takes too much work on this text",
                         outcome, "; avoid a repeat inside a repeat, such as (a+)+");
    *found = outcome > 0;
    return STATUS_OK;
}

size_t pattern_group_count(const pattern *p)
{
    return pcre2_get_ovector_count(p->match) - 1;
}

text pattern_group(const pattern *p, size_t number)
{
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(p->match) + 2 * number;
    return span[0] == PCRE2_UNSET ? (text){0} : (text){p->subject + span[0], span[1] - span[0]};
}

size_t pattern_group_number(const pattern *p, const char *name)
{
    int number = pcre2_substring_number_from_name(p->code, (PCRE2_SPTR)name);
    return number < 0 ? TEXT_ABSENT : (size_t)number;
}
