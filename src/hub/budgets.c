/* budgets.c: reads what budgets have used, and stands at the hub's gate with it. */
#include "hub/budgets.h"

#include <stdlib.h>

#include "formula/calendar.h"
#include "store/usage.h"
#include "value/map.h"

#define REVIEW_INTERVAL_US SECOND_US

struct budget_meter {
    store *db;
    pthread_mutex_t lock;
    /* The month's earlier days cannot change, so each batch sums only today's rows. */
    arena mem;
    int64_t day;
    dict earlier_by_scope;
};

budget_meter *budget_meter_make(store *db)
{
    budget_meter *meter = heap_zeroed(sizeof *meter);
    meter->db = db;
    pthread_mutex_init(&meter->lock, NULL);
    return meter;
}

void budget_meter_free(budget_meter *meter)
{
    if (!meter)
        return;
    pthread_mutex_destroy(&meter->lock);
    arena_free(&meter->mem);
    free(meter);
}

static status read_earlier_days(budget_meter *meter, usage_filter scope, cost *out, error *err)
{
    if (meter->day != scope.last_day) {
        arena_reset(&meter->mem);
        meter->earlier_by_scope = (dict){0};
        meter->day = scope.last_day;
    }
    const char *names[] = {scope.environment, scope.project, scope.recipe, scope.connection};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        key = text_hash(text_of(names[i]), key + 1);
    void **known =
        dict_slot(&meter->earlier_by_scope, &meter->mem, (text){(const char *)&key, sizeof key});
    if (!*known) {
        scope.first_day = period_around(PERIOD_MONTH, meter->day * DAY_US).start_us / DAY_US;
        scope.last_day--;
        TRY(store_usage_spent(meter->db, &scope, 0, out, err));
        *known = arena_copy(&meter->mem, out, sizeof *out);
    }
    *out = *(const cost *)*known;
    return STATUS_OK;
}

status budget_meter_read(budget_meter *meter, const budget *b, int64_t now_us, budget_standing *out,
                         error *err)
{
    usage_filter today = {.first_day = now_us / DAY_US,
                          .last_day = now_us / DAY_US,
                          .environment = b->environment,
                          .project = b->project,
                          .recipe = b->recipe,
                          .connection = b->connection};
    cost earlier = {0};
    cost latest = {0};
    if (b->period == PERIOD_MONTH) {
        pthread_mutex_lock(&meter->lock);
        status outcome = read_earlier_days(meter, today, &earlier, err);
        pthread_mutex_unlock(&meter->lock);
        TRY(outcome);
    }
    int64_t hour = b->period == PERIOD_HOUR ? now_us / (DAY_US / 24) : 0;
    TRY(store_usage_spent(meter->db, &today, hour, &latest, err));
    *out = budget_judge(
        b, b->counts_calls ? earlier.calls + latest.calls : earlier.tasks + latest.tasks, now_us);
    return STATUS_OK;
}

status budgets_allow(budget_meter *meter, const workspace *space, const hub_work *work,
                     int64_t now_us, error *err)
{
    for (size_t i = 0; i < space->policy->budget_count; i++) {
        const budget *b = &space->policy->budgets[i];
        budget_standing now;
        if (!budget_covers(b, space->environment, work))
            continue;
        TRY(budget_meter_read(meter, b, now_us, &now, err));
        if (!now.pauses[work->priority])
            continue;
        arena mem = {0};
        error_format(err, STATUS_CONNECTION, "%s", budget_describe(&mem, b, &now));
        error_code(err, BUDGET_ERROR_CODE);
        arena_free(&mem);
        return STATUS_CONNECTION;
    }
    return STATUS_OK;
}

static value budget_json(arena *mem, const budget *b, const budget_standing *now)
{
    value *paused = NULL;
    size_t count = 0;
    for (size_t rank = 0; rank < PRIORITY_COUNT; rank++)
        if (now->pauses[rank])
            arena_push(mem, paused, count, value_string(PRIORITY_NAMES[rank]));
    int64_t runs_out_us = now->runs_out_us - now->runs_out_us % SECOND_US;
    bool has_forecast = runs_out_us && now->used < b->limit;
    return MAP_OF(
        mem, {"name", value_string(b->name)},
        {"counts", value_string(b->counts_calls ? "calls" : "tasks")},
        {"per", value_string(PERIOD_NAMES[b->period])},
        {"environment", value_string(b->environment)}, {"project", value_string(b->project)},
        {"recipe", value_string(b->recipe)}, {"connection", value_string(b->connection)},
        {"limit", value_int(mem, b->limit)}, {"used", value_int(mem, now->used)},
        {"state", value_string(budget_state_name(b, now))}, {"paused", value_list(paused, count)},
        {"runs_out_at", has_forecast ? value_time(runs_out_us, 0) : VALUE_NIL},
        {"resets_at", value_time(now->period.end_us, 0)},
        {"message", value_string(budget_describe(mem, b, now))});
}

status budgets_json(const workspace *space, store *db, arena *mem, value *out, error *err)
{
    const policy *rules = space->policy;
    budget_meter *meter = budget_meter_make(db);
    value *items = arena_array(mem, value, rules->budget_count);
    status outcome = STATUS_OK;
    for (size_t i = 0; i < rules->budget_count && outcome == STATUS_OK; i++) {
        budget_standing now;
        outcome = budget_meter_read(meter, &rules->budgets[i], clock_now_us(), &now, err);
        if (outcome == STATUS_OK)
            items[i] = value_copy(mem, budget_json(mem, &rules->budgets[i], &now));
    }
    budget_meter_free(meter);
    *out = value_list(items, rules->budget_count);
    return outcome;
}

typedef struct warden {
    hub *hub;
    budget_meter *meter;
    int64_t review_us;
    arena mem;
    dict logged_states; /* By the budget's name. */
} warden;

static status start(hub *h, void **state, error *err)
{
    warden *w = heap_zeroed(sizeof *w);
    *w = (warden){.hub = h, .meter = budget_meter_make(hub_store(h))};
    *state = w;
    return STATUS_OK;
}

static void stop(void *state)
{
    warden *w = state;
    budget_meter_free(w->meter);
    arena_free(&w->mem);
    free(w);
}

static bool allows(void *state, const hub_work *work, error *err)
{
    warden *w = state;
    edition *e = hub_edition(w->hub);
    status outcome =
        budgets_allow(w->meter, edition_services(e)->workspace, work, clock_now_us(), err);
    edition_release(e);
    return outcome == STATUS_OK;
}

static void log_change(warden *w, const budget *b, int64_t now_us)
{
    budget_standing now;
    error ignored; /* `allows` says so, where it matters. */
    if (budget_meter_read(w->meter, b, now_us, &now, &ignored) != STATUS_OK)
        return;
    const char *state = budget_state_name(b, &now);
    const char **logged = (const char **)dict_slot(&w->logged_states, &w->mem, text_of(b->name));
    if (strcmp(*logged ? *logged : "ok", state) == 0)
        return;
    *logged = state;
    arena mem = {0};
    hub_log(w->hub, strcmp(state, "ok") == 0 ? "info" : "warning", NULL, 0, "%s",
            budget_describe(&mem, b, &now));
    arena_free(&mem);
}

static void tick(void *state, int64_t now_us)
{
    warden *w = state;
    if (clock_steady_us() < w->review_us)
        return;
    w->review_us = clock_steady_us() + REVIEW_INTERVAL_US;
    edition *e = hub_edition(w->hub);
    const policy *rules = edition_services(e)->workspace->policy;
    for (size_t i = 0; i < rules->budget_count; i++)
        log_change(w, &rules->budgets[i], now_us);
    edition_release(e);
}

const hub_duty BUDGETS_DUTY = {.start = start, .stop = stop, .tick = tick, .allows = allows};
