/* forecast.c: an interpreter over partly unknown values. It may find more than will happen, never
 * less. */
#include "plan/forecast.h"

#include "value/map.h"

/* Past this many steps, a list's items are walked as one unknown item instead of each in turn. */
enum {
    STEPS_WALKED_MAX = 2000
};

typedef enum flow {
    FLOW_ON,
    FLOW_ENDS,
    FLOW_RETURNS
} flow;

static flow walk_block(forecast *f, const block *steps, size_t from, value *slots);

static value *copy_slots(const forecast *f, const value *slots)
{
    return arena_copy(f->mem, slots, f->plan->slot_count * sizeof *slots);
}

static uint32_t later(uint32_t origin, uint32_t other)
{
    return origin > other ? origin : other;
}

static uint32_t origin_within(value v)
{
    uint32_t origin = v.kind == VALUE_UNKNOWN ? v.origin : 0;
    for (size_t i = 0; i < list_count(v); i++)
        origin = later(origin, origin_within(v.items[i]));
    for (size_t i = 0; i < map_count(v); i++)
        origin = later(origin, origin_within(map_item(v, i)));
    return origin;
}

static value blur(value v)
{
    return v.kind != VALUE_UNKNOWN && value_has_unknown(v) ? value_unknown(origin_within(v)) : v;
}

value forecast_fit_for_slot(const forecast *f, value v)
{
    if (v.kind != VALUE_MAP || !value_has_unknown(v))
        return blur(v);
    value *items = NULL;
    value fitted = map_make(f->mem, v.map->shape, &items);
    for (size_t i = 0; i < v.len; i++)
        items[i] = blur(map_item(v, i));
    return fitted;
}

/* Taking a field cannot fail; whatever else is done to an unknown might. */
static bool is_risky(value v)
{
    for (size_t i = 0; i < list_count(v); i++)
        if (is_risky(v.items[i]))
            return true;
    for (size_t i = 0; i < map_count(v); i++)
        if (is_risky(map_item(v, i)))
            return true;
    return v.kind == VALUE_UNKNOWN && !v.field;
}

static value evaluate(forecast *f, const formula *written, const value *slots)
{
    if (!written)
        return VALUE_NIL;
    bool failed = false;
    value result =
        formula_eval_partial(written, &(formula_env){.mem = f->mem, .slots = slots}, &failed);
    f->may_fail = f->may_fail || failed || is_risky(result);
    return result;
}

static void put(value *slots, uint32_t slot, value v)
{
    if (slot != SLOT_NONE)
        slots[slot] = v;
}

void forecast_forget(const forecast *f, const step *s, uint32_t origin, value *slots)
{
    step **all = f->plan->recipe->all_steps;
    size_t end = plan_of(f->plan, s)->end;
    for (size_t i = s->index; i < end; i++)
        if (step_is_remote(all[i]))
            origin = later(origin, (uint32_t)i + 1);
    value unknown = value_unknown(origin);
    for (size_t i = s->index; i < end; i++) {
        put(slots, all[i]->output_slot, unknown);
        for (size_t j = 0; j < all[i]->assignment_count; j++)
            slots[all[i]->assignments[j].slot] = unknown;
        if (all[i]->kind == STEP_FOR && all[i]->id)
            slots[SLOT_JOB] = unknown;
        const step *call = all[i]->kind == STEP_RETURN ? step_enclosing_call(all[i]) : NULL;
        if (call)
            put(slots, call->output_slot, unknown);
    }
}

static void walk_action(forecast *f, const step *s, value *slots)
{
    value batch_wide = evaluate(f, s->action.batch_wide, slots);
    value inputs = evaluate(f, s->action.inputs, slots);
    value output = VALUE_NIL;
    if (step_is_remote(s)) {
        f->meet(f, s, batch_wide, inputs, slots);
        f->may_fail = true;
        output = value_unknown(s->index + 1);
    } else if (s->action.spec->compute) {
        bool known = f->compute && !value_has_unknown(batch_wide) && !value_has_unknown(inputs);
        if (!known || !f->compute(f, s, batch_wide, inputs, &output)) {
            f->may_fail = true;
            output = value_unknown(later(origin_within(batch_wide), origin_within(inputs)));
        }
    }
    put(slots, s->output_slot, output);
}

static flow walk_if(forecast *f, const step *s, value *slots)
{
    value condition = evaluate(f, s->formula, slots);
    if (condition.kind == VALUE_BOOL || condition.kind == VALUE_NULL)
        return walk_block(f, &s->blocks[value_is_true(condition) ? 0 : 1], 0, slots);
    f->may_fail = true;
    flow taken = walk_block(f, &s->blocks[0], 0, copy_slots(f, slots));
    flow other = walk_block(f, &s->blocks[1], 0, copy_slots(f, slots));
    forecast_forget(f, s, origin_within(condition), slots);
    return taken == FLOW_ENDS && other == FLOW_ENDS ? FLOW_ENDS : FLOW_ON;
}

/* What a loop evaluates when an item has ended. */
static void walk_item_end(forecast *f, const step *loop, value *slots)
{
    evaluate(f, loop->loop.collect, slots);
    if (loop->loop.report) {
        static const text ANY_FIELD = {"", 0};
        value either = {.kind = VALUE_UNKNOWN, .field = &ANY_FIELD};
        slots[loop->loop.outcome_slot] = slots[loop->loop.error_slot] = either;
        walk_action(f, loop->loop.report, slots);
    }
}

static void walk_item(forecast *f, const step *loop, value item, const value *outer_slots)
{
    value *slots = copy_slots(f, outer_slots);
    slots[loop->name_slot] = item;
    put(slots, plan_of(f->plan, loop)->key_slot, blur(evaluate(f, loop->loop.key, slots)));
    walk_block(f, &loop->blocks[0], 0, slots);
    walk_item_end(f, loop, slots);
}

static void walk_for(forecast *f, const step *s, value *slots)
{
    value items = evaluate(f, s->formula, slots);
    uint32_t origin = origin_within(items);
    if (plan_of(f->plan, s)->serial_cause)
        forecast_forget(f, s, origin, slots);
    bool each = (items.kind == VALUE_LIST || items.kind == VALUE_NULL) && !s->loop.batch_size;
    for (size_t i = 0; each && i < list_count(items); i++) {
        each = f->steps_walked < STEPS_WALKED_MAX;
        if (each)
            walk_item(f, s, forecast_fit_for_slot(f, items.items[i]), slots);
    }
    if (!each) {
        f->may_fail = true;
        walk_item(f, s, value_unknown(origin), slots);
    }
    /* No `catch` sees an item that was set aside. */
    f->may_set_aside = f->may_set_aside || f->may_fail;
    forecast_forget(f, s, origin, slots);
}

static void walk_while(forecast *f, const step *s, value *slots)
{
    forecast_forget(f, s, 0, slots);
    walk_block(f, &s->blocks[0], 0, slots);
    forecast_forget(f, s, 0, slots);
    f->may_fail = true;
}

/* For a body that ended with `body` and may have failed anywhere. */
static flow walk_catch(forecast *f, const step *s, flow body, value *slots)
{
    forecast_forget(f, s, 0, slots);
    slots[s->name_slot] = value_unknown(plan_of(f->plan, s)->end);
    flow caught = walk_block(f, &s->blocks[1], 0, slots);
    forecast_forget(f, s, 0, slots);
    return body == FLOW_ENDS && caught == FLOW_ENDS ? FLOW_ENDS : FLOW_ON;
}

static flow walk_try(forecast *f, const step *s, value *slots)
{
    bool failed_before = f->may_fail;
    f->may_fail = false;
    flow body = walk_block(f, &s->blocks[0], 0, slots);
    bool needs_catch = f->may_fail;
    f->may_fail = failed_before;
    return needs_catch ? walk_catch(f, s, body, slots) : body;
}

static flow walk_return(forecast *f, const step *s, value *slots)
{
    value result = forecast_fit_for_slot(f, evaluate(f, s->formula, slots));
    const step *call = step_enclosing_call(s);
    /* An unknown there means that an earlier `return` may have been taken. */
    if (call && call->output_slot != SLOT_NONE && slots[call->output_slot].kind != VALUE_UNKNOWN)
        slots[call->output_slot] = result;
    return FLOW_RETURNS;
}

static flow walk_step(forecast *f, const step *s, value *slots)
{
    f->steps_walked++;
    switch (s->kind) {
    case STEP_ACTION:
        walk_action(f, s, slots);
        break;
    case STEP_IF:
        return walk_if(f, s, slots);
    case STEP_FOR:
        walk_for(f, s, slots);
        break;
    case STEP_WHILE:
        walk_while(f, s, slots);
        break;
    case STEP_TRY:
        return walk_try(f, s, slots);
    case STEP_FAIL:
        f->may_fail = true;
        return f->passes_failures ? FLOW_ON : FLOW_ENDS;
    case STEP_STOP:
    case STEP_SKIP:
        f->may_stop = f->may_stop || s->kind == STEP_STOP;
        evaluate(f, s->formula, slots);
        return FLOW_ENDS;
    case STEP_SET:
        for (size_t i = 0; i < s->assignment_count; i++)
            slots[s->assignments[i].slot] =
                forecast_fit_for_slot(f, evaluate(f, s->assignments[i].value, slots));
        break;
    case STEP_LOG:
        evaluate(f, s->formula, slots);
        break;
    case STEP_CALL:
        slots[s->name_slot] = forecast_fit_for_slot(f, evaluate(f, s->formula, slots));
        put(slots, s->output_slot, VALUE_NIL);
        return walk_block(f, &s->blocks[0], 0, slots) == FLOW_ENDS ? FLOW_ENDS : FLOW_ON;
    case STEP_RETURN:
        return walk_return(f, s, slots);
    }
    return FLOW_ON;
}

static flow walk_block(forecast *f, const block *steps, size_t from, value *slots)
{
    flow going = FLOW_ON;
    for (size_t i = from; i < steps->count && going == FLOW_ON; i++)
        going = walk_step(f, &steps->steps[i], slots);
    return going;
}

/* Goes on from the end of `s`, outwards through the steps around it. */
static void walk_out(forecast *f, const step *s, flow going, value *slots)
{
    for (;; s = s->parent) {
        if (going == FLOW_ON)
            going = walk_block(f, plan_block_of(f->plan, s), s->position + 1, slots);
        const step *outer = s->parent;
        if (!outer || outer->kind == STEP_FOR)
            break;
        if (outer->kind == STEP_WHILE && going == FLOW_ON)
            walk_while(f, outer, slots);
        else if (outer->kind == STEP_TRY && s->branch == 0)
            going = walk_catch(f, outer, going, slots);
        else if (outer->kind == STEP_CALL && going == FLOW_RETURNS)
            going = FLOW_ON;
    }
    if (s->parent)
        walk_item_end(f, s->parent, slots);
    f->may_fail = f->may_fail || f->may_set_aside;
}

void forecast_from(forecast *f, const step *s, const value *slots)
{
    value *ahead = copy_slots(f, slots);
    walk_out(f, s, walk_step(f, s, ahead), ahead);
}

void forecast_after(forecast *f, const step *s, const value *slots)
{
    value *ahead = copy_slots(f, slots);
    forecast_forget(f, s, 0, ahead);
    walk_out(f, s, FLOW_ON, ahead);
}

value *forecast_first_slots(arena *mem, const plan *p, const workspace *space)
{
    const recipe *loaded = p->recipe;
    value *slots = arena_array(mem, value, p->slot_count);
    for (size_t i = 0; i < p->slot_count; i++)
        slots[i] = value_unknown(0);
    map_builder inputs = {.mem = mem};
    for (size_t i = 0; i < loaded->input_count; i++) {
        value preset = loaded->inputs[i].default_value;
        map_put(&inputs, text_of(loaded->inputs[i].name),
                preset.kind == VALUE_NULL ? value_unknown(0) : preset);
    }
    slots[SLOT_INPUT] = map_finish(&inputs);
    slots[SLOT_PROPERTY] = space->properties;
    return slots;
}
