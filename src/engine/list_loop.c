/* list_loop.c: all items begin at once, unless the loop is serial, and retire in order into the
 * lane around them. */
#include "engine/list_loop.h"

#include "engine/job.h"
#include "engine/numbering.h"
#include "engine/outlook.h"
#include "engine/path.h"
#include "engine/sample.h"
#include "value/map.h"

/* `job.loops.<id>.errors` is for a message to a person; `report:` has them all. */
enum {
    LOOP_ERRORS_MAX = 100
};

void loop_totals_add(loop_totals *totals, arena *mem, const lane *item, uint64_t position)
{
    if (item->failure && totals->error_count < LOOP_ERRORS_MAX) {
        const failure *kept = failure_copy(mem, item->failure);
        if (!totals->first_failure)
            totals->first_failure = kept;
        arena_push(mem, totals->errors, totals->error_count,
                   map_with(mem, failure_value(mem, kept), TEXT("record"),
                            value_int(mem, (int64_t)position)));
    }
    if (!lane_ends_loop(item))
        return;
    totals->cut_short = true;
    totals->result = value_copy(mem, item->result);
    totals->failure = failure_copy(mem, item->failure);
    totals->ending = item->ending;
    if (item->ending != ENDING_STOP && item->ending != ENDING_RETURN)
        totals->ending = lane_outcome(item) == OUTCOME_IN_DOUBT ? ENDING_DOUBT : ENDING_FAIL;
}

static void publish_totals(lane *l, const loop_totals *totals)
{
    arena *mem = &l->chunk->mem;
    int64_t total = 0;
    for (int end = 0; end < OUTCOME_COUNT; end++)
        total += totals->counts[end];
    map_builder summary = {.mem = mem};
    map_put(&summary, TEXT("total"), value_int(mem, total));
    for (int end = 0; end < OUTCOME_COUNT; end++)
        map_put(&summary, text_of(outcome_name(end)), value_int(mem, totals->counts[end]));
    map_put(&summary, TEXT("errors"), value_list(totals->errors, totals->error_count));

    value loops = map_get(l->slots[SLOT_JOB], "loops");
    loops = map_with(mem, loops, text_of(l->at->id), map_finish(&summary));
    l->slots[SLOT_JOB] = map_with(mem, l->slots[SLOT_JOB], TEXT("loops"), loops);
}

/* An item that was set aside fails the record around it, but only when that has ended. */
static void note_items_set_aside(lane *l, const loop_totals *totals)
{
    outcome worst = totals->counts[OUTCOME_IN_DOUBT] ? OUTCOME_IN_DOUBT : OUTCOME_FAILED;
    if (totals->counts[worst] == 0)
        return;
    if (worst > l->worst_item)
        l->worst_item = (uint8_t)worst;
    if (!l->failure)
        l->failure = totals->first_failure;
    if (!l->failure)
        l->failure = failure_make(&l->chunk->mem, l->at, TEXT("failed"), TEXT("an item failed"));
}

void loop_conclude(lane *l, const loop_totals *totals, value collected)
{
    if (l->at->id && l->chunk->job->plan->reads_job)
        publish_totals(l, totals);
    if (totals->cut_short && totals->ending == ENDING_FAIL) {
        lane_raise(l, totals->failure);
        return;
    }
    note_items_set_aside(l, totals);
    if (!totals->cut_short) {
        lane_step_done(l, l->at, l->at->loop.collect ? collected : VALUE_NIL);
    } else if (totals->ending == ENDING_RETURN) {
        lane_return(l, totals->result);
    } else {
        l->result = totals->result;
        lane_end(l, totals->ending, totals->failure);
    }
}

static void adopt_effects(lane *l, const lane *item)
{
    for (const effect *made = item->effects; made; made = made->next) {
        if (made->kind == EFFECT_ASSIGN) {
            lane_assign(l, made->by, made->assignment, made->value);
        } else {
            effect *adopted = lane_add_effect(l, made->kind, made->by);
            *adopted = *made;
            adopted->next = NULL;
        }
    }
}

static void retire(lane *l, list_loop *items)
{
    arena *mem = &l->chunk->mem;
    const lane *item = &items->lanes[items->retired];
    const plan_step *about = plan_of(l->chunk->job->plan, l->at);
    for (size_t i = 0; i < about->tally_end - about->tally_at; i++)
        lane_count(l, l->at, i, item->tally[i]);
    adopt_effects(l, item);

    outcome end = lane_outcome(item);
    items->totals.counts[end] += (int64_t)item->weight;
    loop_totals_add(&items->totals, mem, item, items->items[items->retired].position);
    bool collects = l->at->loop.collect && end == OUTCOME_SUCCEEDED;
    if (collects && item->result.kind != VALUE_OMIT)
        arena_push(mem, items->collected, items->collected_count, item->result);
    items->retired++;
}

static void begin_next(lane *l, list_loop *items)
{
    const source_item *item = &items->items[items->begun];
    lane *child = &items->lanes[items->begun++];
    *child = (lane){.loop = l->at, .parent = l, .record = l->record, .chunk = l->chunk};
    child->weight = l->at->loop.batch_size ? list_count(item->value) : 1;
    lane_begin(child, l->slots, item->value, item->position);
    lane_run(child);
}

void list_loop_advance(lane *l)
{
    list_loop *items = l->list;
    bool serial = plan_of(l->chunk->job->plan, l->at)->serial;
    while (items->retired < items->count && !items->totals.cut_short) {
        bool is_idle = items->retired == items->begun;
        if (!is_idle && items->lanes[items->retired].state == LANE_ENDED)
            retire(l, items);
        else if (items->begun < items->count && (is_idle || !serial))
            begin_next(l, items);
        else
            return;
    }
    list_loop_cancel(items);
    l->list = NULL;
    loop_conclude(l, &items->totals, value_list(items->collected, items->collected_count));
}

void list_loop_cancel(list_loop *items)
{
    for (size_t i = items->retired; i < items->begun; i++)
        lane_cancel(&items->lanes[i]);
}

/* Joins neighbours into lists of `size`, each with the position of its first item. */
static size_t join_into_batches(arena *mem, source_item *items, size_t count, size_t size)
{
    size_t joined = 0;
    for (size_t from = 0; from < count; from += size) {
        size_t len = count - from < size ? count - from : size;
        value *members = arena_array(mem, value, len);
        for (size_t i = 0; i < len; i++)
            members[i] = items[from + i].value;
        items[joined++] = (source_item){items[from].position, value_list(members, len), NULL};
    }
    return joined;
}

status list_loop_start(lane *l, const step *s)
{
    chunk *c = l->chunk;
    value given = VALUE_NIL;
    TRY(lane_evaluate(l, s->formula, &c->mem, &given));
    if (given.kind != VALUE_LIST && given.kind != VALUE_STREAM && given.kind != VALUE_NULL)
        return error_set(&c->err, STATUS_INVALID, "`in` must be a list or a stream, but it is %s",
                         value_kind_name(given));
    if (c->job->sample_size)
        TRY(sample_cut(l, &given));
    if (!l->loop || given.kind == VALUE_STREAM) {
        l->result = given;
        l->state = LANE_WANTS_FEED;
        outlook_at_loop(l);
        return STATUS_OK;
    }

    list_loop *items = arena_new(&c->mem, list_loop);
    source_item *numbered = numbering_for_loop(l, given, false);
    items->items = numbered;
    items->count = list_count(given);
    if (s->loop.batch_size)
        items->count = join_into_batches(&c->mem, numbered, items->count, s->loop.batch_size);
    items->lanes = arena_alloc(&c->mem, items->count * sizeof(lane));
    l->list = items;
    l->state = LANE_LOOPING;
    list_loop_advance(l);
    if (l->state == LANE_LOOPING)
        outlook_at_loop(l);
    return STATUS_OK;
}
