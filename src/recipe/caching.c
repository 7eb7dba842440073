/* caching.c: reads a step's `cache:`, and refuses it where reusing a result would skip a write. */
#include "recipe/loader.h"

static value known_part(loader *l, const formula *f)
{
    value *slots = arena_array(&l->scratch, value, l->out->slot_count);
    for (size_t i = 0; i < l->out->slot_count; i++)
        slots[i] = value_unknown(0);
    bool failed = false;
    return formula_eval_partial(f, &(formula_env){.mem = &l->scratch, .slots = slots}, &failed);
}

/* As far as the recipe shows. The engine checks again once the target is open. */
static bool writes(loader *l, const step *s)
{
    const action_spec *spec = s->action.spec;
    if (s->kind != STEP_ACTION || spec->compute)
        return false;
    action_preview seen = action_preview_of(&l->scratch, spec, known_part(l, s->action.batch_wide),
                                            known_part(l, s->action.inputs));
    return spec->encode || seen.writes;
}

static status check_cacheable(loader *l, const step *s, yaml_place place, error *err)
{
    if (s->kind == STEP_ACTION && s->action.spec->compute)
        return yaml_error(
            err, place, "`%s` makes no call and is quicker than a cache; remove `cache:`", s->name);
    if (writes(l, s))
        return yaml_error(err, place, "`%s` writes, and only reads can be cached; remove `cache:`",
                          s->name);
    /* The steps loaded since this one are those inside it. */
    for (size_t i = s->index + 1; i < l->out->step_count; i++) {
        const step *inner = l->out->all_steps[i];
        if (writes(l, inner))
            return yaml_error(err, place,
                              "the called recipe writes (`%s` at %s:%u), and a cached call would "
                              "skip that; move the write out of it, or remove `cache:`",
                              inner->name, inner->place.file->name, inner->place.line);
    }
    return STATUS_OK;
}

status caching_load(loader *l, step *s, error *err)
{
    static const field_spec CACHE = {.name = "cache", .type = FIELD_ANY};
    const yaml_node *node = yaml_get(s->node, "cache");
    if (!node)
        return STATUS_OK;
    value given = VALUE_NIL;
    TRY(scope_constant(l, node, &CACHE, &given, err));
    if (given.kind == VALUE_BOOL)
        s->cache_us = given.truth ? CACHE_ANY_AGE_US : 0;
    else if (!duration_parse(given, &s->cache_us))
        return yaml_error(err, node->place,
                          "`cache` is true, false or how long to reuse a result, such as 10m");
    if (s->cache_us && s->kind == STEP_CALL)
        TRY(scope_new_slot(l, s->place, &s->state_slot, err));
    return s->cache_us ? check_cacheable(l, s, node->place, err) : STATUS_OK;
}

static const step *cached_call_around(const step *s)
{
    do
        s = s->parent;
    while (s && !s->cache_us);
    return s;
}

/* A cached call is answered without waiting for earlier records, so it would miss their writes. */
static status check_unwritten(loader *l, const step *read, const step *call, error *err)
{
    for (size_t i = 0; i < l->out->step_count; i++) {
        const step *s = l->out->all_steps[i];
        if (s->action.connector == read->action.connector &&
            strcmp(s->action.connection, read->action.connection) == 0 && writes(l, s))
            return yaml_error(err, yaml_get(call->node, "cache")->place,
                              "the called recipe reads with `%s` from the connection that `%s` at "
                              "%s:%u writes to, so a kept result could be out of date; put "
                              "`cache:` on the read instead",
                              read->name, s->name, s->place.file->name, s->place.line);
    }
    return STATUS_OK;
}

status caching_check(loader *l, error *err)
{
    for (size_t i = 0; i < l->out->step_count; i++) {
        const step *s = l->out->all_steps[i];
        const action_spec *spec = s->action.spec;
        const step *call = spec && spec->run && !spec->reads_files ? cached_call_around(s) : NULL;
        if (call)
            TRY(check_unwritten(l, s, call, err));
    }
    return STATUS_OK;
}
