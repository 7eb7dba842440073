/* budget.c: see budget.h. */
#include "hub/budget.h"

#include <inttypes.h>

/* A busy first moment says little, so the pace is taken over at least this part of the period. */
enum {
    PACE_PARTS = 50
};

static int64_t forecast_us(const budget *b, const budget_standing *s, int64_t now_us)
{
    if (s->used >= b->limit)
        return now_us;
    if (s->used <= 0)
        return 0;
    int64_t shortest_us = (s->period.end_us - s->period.start_us) / PACE_PARTS;
    int64_t elapsed_us = now_us - s->period.start_us;
    double left_us = (double)(elapsed_us > shortest_us ? elapsed_us : shortest_us) *
                     (double)(b->limit - s->used) / (double)s->used;
    return left_us < (double)(s->period.end_us - now_us) ? now_us + (int64_t)left_us : 0;
}

budget_standing budget_judge(const budget *b, int64_t used, int64_t now_us)
{
    budget_standing s = {
        .used = used, .period = period_around(b->period, now_us), .warns = used >= b->warn_at};
    s.runs_out_us = forecast_us(b, &s, now_us);
    for (size_t rank = 0; rank < PRIORITY_COUNT; rank++)
        s.pauses[rank] = used >= b->pause_at[rank];
    return s;
}

static bool fits(const char *wanted, const char *actual)
{
    return !wanted || (actual && strcmp(wanted, actual) == 0);
}

bool budget_covers(const budget *b, const char *environment, const hub_work *work)
{
    return fits(b->environment, environment) && fits(b->project, work->project) &&
           fits(b->recipe, work->recipe) && fits(b->connection, work->connection);
}

const char *budget_state_name(const budget *b, const budget_standing *now)
{
    if (now->used >= b->limit)
        return "spent";
    if (now->pauses[PRIORITY_LOW])
        return "pausing";
    return now->warns ? "warning" : "ok";
}

static const char *to_the_minute(arena *mem, int64_t time_us)
{
    char room[TIME_TEXT_BYTES];
    const char *iso = time_format(value_time(time_us, 0), room).ptr;
    return string_format(mem, "%.10s %.5s UTC", iso, iso + sizeof "2026-12-25");
}

const char *budget_describe(arena *mem, const budget *b, const budget_standing *now)
{
    const char *paused = now->pauses[PRIORITY_HIGH]     ? "all its work"
                         : now->pauses[PRIORITY_MEDIUM] ? "work of low and medium priority"
                         : now->pauses[PRIORITY_LOW]    ? "work of low priority"
                                                        : NULL;
    const char *end = to_the_minute(mem, now->period.end_us);
    const char *outlook = string_format(mem, "it starts again at %s", end);
    if (paused)
        outlook =
            string_format(mem, "%s waits until %s, or until the budget is raised", paused, end);
    else if (now->runs_out_us && now->used < b->limit)
        outlook = string_format(mem, "at this pace it runs out at %s",
                                to_the_minute(mem, now->runs_out_us));
    return string_format(mem, "the budget \"%s\" has used %" PRId64 " of %" PRId64 "; %s", b->name,
                         now->used, b->limit, outlook);
}
