/* outlook.c: asks each action for its footprint, on real inputs for the step at hand and on the
 * forecast's for those ahead. */
#include "engine/outlook.h"

#include "engine/claim.h"
#include "engine/job.h"
#include "engine/list_loop.h"
#include "plan/forecast.h"
#include "value/map.h"

/* A write of the same record, whose output may hold the id that a later step refers to. */
typedef struct own_write {
    uint32_t origin; /* While it lies ahead. */
    value output;    /* Once it is done. */
    claim claimed;
} own_write;

/* The newest few are enough: a reference is to what the record has just written. */
enum {
    OWN_WRITES_MAX = 8
};

typedef struct survey {
    forecast ahead;
    footprint touches;
    lane *lane;
    claim *claims; /* In the chunk's scratch. */
    size_t count;
    own_write own_writes[OWN_WRITES_MAX];
    size_t own_write_count;
    bool notes_open_keys;

    /* Of the action being asked. */
    const outlet *outlet;
    const uint64_t *groups;
    value innermost_key; /* Of the loops with a `key:`; null if there is none. */
    size_t first_claim;
    write_key identity; /* From its first touch. */
} survey;

static survey *survey_of_touches(footprint *touches)
{
    return (survey *)(void *)((char *)touches - offsetof(survey, touches));
}

static void remember_write(survey *s, own_write written)
{
    s->own_writes[s->own_write_count++ % OWN_WRITES_MAX] = written;
}

static bool gave_key(const own_write *written, const touch *touched)
{
    value key = touched->key.kind == VALUE_LIST && touched->key.len == 1 ? touched->key.items[0]
                                                                         : touched->key;
    if (key.kind == VALUE_UNKNOWN)
        return key.origin == written->origin && key.field &&
               text_equal_nocase(*key.field, touched->field);
    const value *given = map_find_nocase(written->output, touched->field);
    return given && given->kind != VALUE_NULL && value_identical(*given, key);
}

/* An id that came from the record's own write has that write's key. */
static const claim *claim_behind(const survey *s, const claim *made, const touch *touched)
{
    for (size_t i = 0; i < s->own_write_count && i < OWN_WRITES_MAX; i++) {
        const own_write *written = &s->own_writes[i];
        if (written->claimed.resource == made->resource && gave_key(written, touched))
            return &written->claimed;
    }
    return NULL;
}

/* The key by which a later write supersedes this one: the target's, or else the user's. */
static write_key identity_of(const survey *s, const claim *made, const touch *touched)
{
    value key = touched->identity.kind == VALUE_NULL ? touched->key : touched->identity;
    bool has_own = touched->field.len > 0;
    if (!has_own)
        key = s->innermost_key;
    uint64_t resource = made->resource ? made->resource : made->system;
    if (!made->writes || key.kind == VALUE_NULL || key.kind == VALUE_OMIT || value_has_unknown(key))
        return (write_key){0};
    return (write_key){resource, key_hash_exact(key, name_hash(touched->field, resource))};
}

static void add_touch(footprint *touches, touch touched)
{
    survey *s = survey_of_touches(touches);
    claim made = {.system = s->outlet->system, .groups = s->groups, .writes = touched.writes};
    if (touched.resource.len)
        made.resource = name_hash(touched.resource, made.system);
    if (touched.independent) {
        if (s->innermost_key.kind == VALUE_NULL)
            return;
    } else if (made.resource && touched.field.len) {
        if (!value_has_unknown(touched.key)) {
            made.field = name_hash(touched.field, made.resource);
            made.key = key_hash(touched.key, made.field);
        }
        const claim *behind = claim_behind(s, &made, &touched);
        if (behind) {
            made.field = behind->field;
            made.key = behind->key;
        }
    }
    if (s->count == s->first_claim)
        s->identity = identity_of(s, &made, &touched);
    arena_push(&s->lane->chunk->scratch, s->claims, s->count, made);
}

static void read_groups(survey *s, const value *slots)
{
    const plan *p = s->ahead.plan;
    size_t count = p->slot_count - p->recipe->slot_count;
    uint64_t *groups = count ? arena_array(&s->lane->chunk->mem, uint64_t, count) : NULL;
    s->groups = groups;
    s->innermost_key = VALUE_NIL;
    for (size_t i = 0; i < count; i++) {
        value key = slots[p->recipe->slot_count + i];
        if (key.kind == VALUE_NULL)
            continue;
        s->innermost_key = key;
        groups[i] = key.kind == VALUE_UNKNOWN ? 0 : key_hash(key, 0);
    }
}

/* Adds the claims of the action, and leaves its identity in the survey. */
static void ask_footprint(survey *s, const outlet *into, value inputs, const value *slots)
{
    const target *t = &into->target;
    s->outlet = into;
    s->first_claim = s->count;
    s->identity = (write_key){0};
    read_groups(s, slots);
    if (t->action->footprint)
        t->action->footprint(t, inputs, &s->touches);
    else
        add_touch(&s->touches, (touch){.writes = t->safety != SAFETY_READ});

    const claim *own = s->count > s->first_claim ? &s->claims[s->first_claim] : NULL;
    if (own && own->writes && own->key)
        remember_write(s, (own_write){.origin = into->step->index + 1, .claimed = *own});
}

static void meet(forecast *ahead, const step *at, value batch_wide, value inputs,
                 const value *slots)
{
    survey *s = (survey *)ahead;
    chunk *c = s->lane->chunk;
    outlet *into = NULL;
    error ignored;
    if (value_has_unknown(batch_wide) ||
        outlet_find(c, at, batch_wide, &into, &ignored) != STATUS_OK) {
        /* Without its target, not even the system is known. */
        s->lane->outlook.blocks_all = true;
        return;
    }
    ask_footprint(s, into, inputs, slots);
    record *r = s->lane->record;
    if (s->identity.key && s->notes_open_keys)
        arena_push(&c->mem, r->open_keys, r->open_key_count, s->identity);
}

static bool compute(forecast *ahead, const step *at, value batch_wide, value inputs, value *out)
{
    outlet *into = NULL;
    error ignored;
    for (size_t i = 0; i < map_count(inputs); i++)
        if (map_item(inputs, i).kind == VALUE_STREAM)
            return false;
    return outlet_find(((survey *)ahead)->lane->chunk, at, batch_wide, &into, &ignored) ==
               STATUS_OK &&
           fields_check(at->action.spec->inputs, inputs, &ignored) == STATUS_OK &&
           at->action.spec->compute(&into->target, ahead->mem, inputs, out, &ignored) == STATUS_OK;
}

static void survey_begin(survey *s, lane *l)
{
    chunk *c = l->chunk;
    arena_reset(&c->scratch);
    s->ahead =
        (forecast){.plan = c->job->plan, .mem = &c->scratch, .meet = meet, .compute = compute};
    s->touches = (footprint){.add = add_touch, .mem = &c->scratch};
    s->lane = l;
    s->claims = NULL;
    s->count = s->own_write_count = 0;
    s->notes_open_keys = false;
    l->outlook = (outlook){.may_fail = true};

    for (const lane *within = l; within; within = within->parent)
        for (const lane_write *done = within->writes; done; done = done->older)
            if (s->own_write_count < OWN_WRITES_MAX)
                remember_write(s, (own_write){.output = done->output, .claimed = *done->claimed});
}

static void survey_end(const survey *s)
{
    outlook *seen = &s->lane->outlook;
    seen->claims = arena_copy(&s->lane->chunk->mem, s->claims, s->count * sizeof(claim));
    seen->count = (uint32_t)s->count;
    seen->may_stop = s->ahead.may_stop;
    seen->may_fail = s->ahead.may_fail;
}

void outlook_at_action(lane *l)
{
    survey s;
    survey_begin(&s, l);
    request *asked = l->request;
    ask_footprint(&s, asked->outlet, asked->inputs, l->slots);
    asked->key = s.identity;
    l->outlook.current_count = (uint32_t)s.count;
    if (plan_of(s.ahead.plan, l->at)->looks_ahead)
        forecast_after(&s.ahead, l->at, l->slots);
    survey_end(&s);
}

void outlook_at_loop(lane *l)
{
    survey s;
    survey_begin(&s, l);
    const plan_step *about = plan_of(s.ahead.plan, l->at);
    /* Items that have begun speak for themselves. */
    bool all_begun = l->list && l->list->begun == l->list->count;
    if (about->looks_ahead)
        (all_begun ? forecast_after : forecast_from)(&s.ahead, l->at, l->slots);
    survey_end(&s);
}

void outlook_note_open_keys(lane *l, const step *s)
{
    survey keys;
    survey_begin(&keys, l);
    keys.notes_open_keys = keys.ahead.passes_failures = true;
    forecast_from(&keys.ahead, s, l->slots);
}

const claim *outlook_own_write(const lane *l)
{
    const claim *own = l->outlook.current_count ? l->outlook.claims : NULL;
    return own && own->writes && own->key ? own : NULL;
}
