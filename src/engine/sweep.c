/* sweep.c: walks the lanes in input order, items before the lane around them, gathering what each
 * may still touch. A lane is cleared if its action conflicts with nothing gathered before it.
 * Claims only ever shrink, so a lane that has been cleared stays so. */
#include "engine/sweep.h"

#include <stdio.h>

#include "engine/action.h"
#include "engine/dispatch.h"
#include "engine/feed.h"
#include "engine/job.h"
#include "format/json.h"

/* After this many waiting lanes in a row, the rest are unlikely to be worth a look. While
 * sweeps clear only a few lanes each, the number halves, or sweeping would cost more than calls. */
enum {
    BLOCKED_IN_A_ROW_MAX = 2048,
    HALVINGS_MAX = 5,
    CLEARED_FEW = 8
};

typedef struct sweeper {
    job *job;
    bool any_before; /* A lane that has not ended. */
    bool may_stop;   /* One that may end the job. */
    bool blocks_all;
    size_t blocked_in_a_row, blocked_in_a_row_max;
    size_t cleared_count;
    lane *feed_opener;
    lane **held;
    size_t held_count;
    arena mem;
} sweeper;

static void visit(sweeper *s, lane *l, claim_owner gate);

static bool is_held(job *j, const lane *l)
{
    if (l->request->sent_before)
        return false;
    bool held = keyset_has(&j->held_keys, l->request->key.key);
    for (size_t i = 0; !held && i < l->outlook.current_count; i++)
        held = keyset_has(&j->held_keys, l->outlook.claims[i].key);
    return held;
}

typedef struct key_finder {
    footprint touches;
    value key;
    bool found;
} key_finder;

static void take_first_key(footprint *touches, touch touched)
{
    key_finder *finder = (key_finder *)touches;
    if (!finder->found)
        finder->key = touched.key;
    finder->found = true;
}

static const char *describe_same_key(sweeper *s, const lane *l)
{
    const target *t = &l->request->outlet->target;
    key_finder finder = {.touches = {.add = take_first_key, .mem = &s->mem}};
    t->action->footprint(t, l->request->inputs, &finder.touches);
    return string_format(&s->mem, "records with the key %s wait for one another",
                         json_excerpt(&s->mem, finder.key, OBSTACLE_BYTES / 2));
}

/* NULL if there is none. `gate` owns the earlier lanes whose failure would end a loop around `l`.
 */
static const char *find_obstacle(sweeper *s, const lane *l, claim_owner gate, bool in_words)
{
    const outlet *o = l->request->outlet;
    bool writes = o->target.safety != SAFETY_READ;
    if (s->blocks_all)
        return "an earlier record has yet to work out where it writes";
    if (writes && s->may_stop)
        return "an earlier record may still stop the job";
    if (writes && gate && gate != o)
        return "under `on_error: stop`, a write waits until earlier records cannot fail";
    for (size_t i = 0; i < l->outlook.current_count; i++) {
        claim_owner ally = o->target.applies_in_order ? o : NULL;
        conflict found = claim_table_check(&s->job->claims, &l->outlook.claims[i], ally);
        if (found == CONFLICT_UNKNOWN_KEY)
            return "an earlier record may touch the same data; a `key:` can say that it will not";
        if (found == CONFLICT_SAME_KEY)
            return i == 0 && in_words ? describe_same_key(s, l)
                                      : "records share a reference or a unique value";
    }
    return NULL;
}

static void try_to_clear(sweeper *s, lane *l, claim_owner gate)
{
    job *j = s->job;
    outlet *o = l->request->outlet;
    bool is_first = o->obstacle_epoch != j->claims.epoch;
    const char *obstacle =
        find_obstacle(s, l, gate, is_first && o->hindered_batches < HINDERED_BATCHES_REMARKED);
    s->blocked_in_a_row = obstacle ? s->blocked_in_a_row + 1 : 0;
    if (obstacle && is_first) {
        o->obstacle_epoch = j->claims.epoch;
        (void)snprintf(o->obstacle, sizeof o->obstacle, "%s", obstacle);
    }
    if (obstacle)
        return;
    s->cleared_count++;
    if (is_held(j, l))
        arena_push(&s->mem, s->held, s->held_count, l);
    else
        dispatch_enqueue(j, l);
}

static void add_claims(sweeper *s, const lane *l)
{
    const outlook *ahead = &l->outlook;
    const outlet *o = l->state == LANE_CLEARED ? l->request->outlet : NULL;
    for (size_t i = 0; i < ahead->count; i++) {
        bool is_in_order = o && o->target.applies_in_order && i < ahead->current_count;
        claim_table_add(&s->job->claims, &ahead->claims[i], is_in_order ? o : OWNER_ANYONE);
    }
    s->may_stop = s->may_stop || ahead->may_stop;
    s->blocks_all = s->blocks_all || ahead->blocks_all;
}

/* What an item adds to the gate of the items after it. */
static claim_owner close_gate(const lane *item, claim_owner gate)
{
    if (item->state == LANE_ENDED)
        return lane_ends_loop(item) ? OWNER_ANYONE : gate;
    if (!item->loop->loop.stop_on_error)
        return gate;
    /* Only this write can fail it now, and the target will not go past a failure. */
    const outlet *o = item->state == LANE_CLEARED ? item->request->outlet : NULL;
    bool is_last_risk = o && o->one_at_a_time && o->target.can_undo &&
                        o->target.safety != SAFETY_READ && !item->outlook.may_fail &&
                        !item->failure;
    return owner_merge(gate, is_last_risk ? o : OWNER_ANYONE);
}

/* Gives whether all of them have ended, and none matters to later lanes. */
static bool visit_items(sweeper *s, lane *items, size_t from, size_t to, claim_owner *gate)
{
    bool is_quiet = true;
    for (size_t i = from; i < to; i++) {
        lane *item = &items[i];
        if (item->state == LANE_NEW || s->blocked_in_a_row > s->blocked_in_a_row_max)
            return false;
        if (item->state == LANE_CANCELLED || (item->state == LANE_ENDED && !lane_ends_loop(item)))
            continue;
        is_quiet = false;
        visit(s, item, *gate);
        *gate = close_gate(item, *gate);
    }
    return is_quiet;
}

static feed *feed_of(const job *j, const lane *l)
{
    feed *f = j->feed;
    while (f && f->parent != l)
        f = f->outer;
    return f;
}

static void visit_loop(sweeper *s, lane *l, claim_owner gate)
{
    if (l->list) {
        visit_items(s, l->list->lanes, l->list->retired, l->list->begun, &gate);
        return;
    }
    for (chunk *c = feed_of(s->job, l)->first; c; c = c->next)
        if (!c->is_quiet)
            c->is_quiet = visit_items(s, c->lanes, c->retired, c->count, &gate);
}

static void visit(sweeper *s, lane *l, claim_owner gate)
{
    s->job->swept++;
    if (l->state == LANE_LOOPING)
        visit_loop(s, l, gate);
    else if (l->state == LANE_WAITING)
        try_to_clear(s, l, gate);
    else if (l->state == LANE_WANTS_FEED && !s->any_before)
        s->feed_opener = l;

    if (l->state == LANE_ENDED)
        s->may_stop = s->may_stop || l->ending == ENDING_STOP;
    else
        add_claims(s, l);
    s->blocks_all = s->blocks_all || l->state == LANE_HALTED;
    s->any_before = true;
}

lane *sweep(job *j)
{
    sweeper s = {.job = j, .blocked_in_a_row_max = BLOCKED_IN_A_ROW_MAX >> j->sweep_halvings};
    j->swept = j->unswept = 0;
    claim_table_clear(&j->claims);
    pthread_mutex_lock(&j->lock); /* Workers may find a key that is held. */
    visit(&s, &j->root, NULL);
    pthread_mutex_unlock(&j->lock);
    j->is_congested = s.blocked_in_a_row > s.blocked_in_a_row_max;
    if (s.cleared_count > CLEARED_FEW)
        j->sweep_halvings = 0;
    else if (s.cleared_count > 0 && s.blocked_in_a_row > s.blocked_in_a_row_max / 2)
        j->sweep_halvings += j->sweep_halvings < HALVINGS_MAX;

    for (size_t i = 0; i < s.held_count; i++) {
        lane *l = s.held[i];
        if (l->state != LANE_WAITING)
            continue;
        l->chunk->request_count--;
        action_hold(l);
        lane_resume(l);
        j->unswept++;
    }
    arena_free(&s.mem);
    return s.feed_opener;
}
