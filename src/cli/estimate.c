/* estimate.c: `galley estimate` gathers what is known of a recipe's volumes, and prices it. */
#include "cli/estimate.h"

#include <math.h>
#include <stdlib.h>

#include "cli/output.h"
#include "engine/history.h"
#include "plan/sample.h"
#include "value/map.h"

#define COUNT_GIVEN_MAX INT64_C(1000000000000)

static status read_rhythm(const invocation *call, rhythm *out, error *err)
{
    static const struct {
        const char *name;
        double days;
    } PERIODS[] = {{"minute", 1.0 / 1440},
                   {"hour", 1.0 / 24},
                   {"day", 1},
                   {"week", 7},
                   {"month", DAYS_PER_MONTH}};
    int64_t jobs = 0;
    TRY(cli_option_int(call, "jobs", 1, COUNT_GIVEN_MAX, &jobs, err));
    *out = (rhythm){.jobs = (double)jobs,
                    .splits_records = cli_flag(call, "records") || cli_flag(call, "events")};
    for (size_t i = 0; i < COUNT_OF(PERIODS); i++)
        if (text_is(text_of(cli_option(call, "per")), PERIODS[i].name))
            out->period_days = PERIODS[i].days;
    if (jobs && out->period_days == 0)
        return error_set(err, STATUS_INVALID, "--jobs counts the jobs in a period; add --per day");
    return STATUS_OK;
}

static status assume(arena *mem, factor *f, text written, error *err)
{
    bool is_percent = f->is_share && text_ends_with(written, TEXT("%"));
    text digits = text_slice(written, 0, written.len - is_percent);
    double number = number_is_valid(digits) ? strtod(text_string(mem, digits), NULL) : -1;
    number /= is_percent ? 100 : 1;
    if (number < 0 || number > (f->is_share ? 1 : (double)COUNT_GIVEN_MAX))
        return error_set(err, STATUS_INVALID, "--assume %s: the %s cannot be \"%.*s\"; give %s",
                         f->name, f->meaning, TEXT_ARGS(written),
                         f->is_share ? "a share such as 0.25 or 25%" : "a number such as 12");
    factor_measure(f, exactly(number), EVIDENCE_GIVEN);
    return STATUS_OK;
}

/* The recipe that is compared takes those numbers that it has a use for. */
static status take_given(const invocation *call, volume *v, bool strictly, error *err)
{
    int64_t records = -1;
    value assumed;
    TRY(cli_option_int(call, "records", 0, COUNT_GIVEN_MAX, &records, err));
    TRY(cli_option_pairs(call, "assume", &assumed, err));
    const char *path = v->plan->recipe->path;
    if (records >= 0 && v->main_loop)
        factor_measure(volume_find(v, TEXT("N")), exactly((double)records), EVIDENCE_GIVEN);
    else if (records >= 0 && strictly)
        return error_set(err, STATUS_INVALID,
                         "%s has no events and no loop, so it has no records; give the number of "
                         "its jobs with --jobs and --per",
                         path);
    for (size_t i = 0; i < map_count(assumed); i++) {
        factor *f = volume_find(v, map_key(assumed, i));
        if (f)
            TRY(assume(call->mem, f, value_as_text(map_item(assumed, i)), err));
        else if (strictly)
            return error_set(err, STATUS_INVALID,
                             "%s has no unknown called `%.*s`; run without --assume to list them",
                             path, TEXT_ARGS(map_key(assumed, i)));
    }
    return STATUS_OK;
}

static status measure(invocation *call, store *db, volume *v, error *err)
{
    const recipe *loaded = v->plan->recipe;
    sample_options sample = {.space = call->services->workspace,
                             .services = &call->services->base,
                             .events_path = cli_option(call, "events")};
    if (sample.events_path && !loaded->has_events)
        return error_set(err, STATUS_INVALID,
                         "%s has no trigger that takes events; leave out --events, and name a "
                         "sample file with --input if the recipe reads one",
                         loaded->path);
    value given;
    TRY(cli_option_pairs(call, "input", &given, err));
    if (map_count(given) > 0)
        TRY(recipe_bind_inputs(call->mem, loaded, given, &sample.inputs, err));
    TRY(history_measure(db, sample.space->environment, v, err));
    return sample_measure(v, &sample, err);
}

static void add_share(arena *mem, appraisal *out, limit_share share)
{
    if (share.used.high == 0 || share.limit <= 0)
        return;
    arena_push(mem, out->shares, out->share_count, share);
    if (share.used.high > (double)share.limit)
        arena_push(mem, out->cost.warnings, out->cost.warning_count,
                   string_format(mem, "This volume %s pass the %s of %s %s, and jobs would pause.",
                                 share.used.low > (double)share.limit ? "would" : "may", share.kind,
                                 show_count(mem, share.limit), share.name));
}

/* What the recipe spends in so many days: at least one whole job, which is all if no rate is known.
 */
static price spent_in(const projection *cost, const char *connection, double days)
{
    price job = {0};
    for (size_t i = 0; i < cost->job.count && connection; i++)
        if (text_is(text_of(cost->job.steps[i].step->action.connection), connection))
            job = price_plus(job, cost->job.steps[i].price);
    if (cost->jobs_per_month * days / DAYS_PER_MONTH < 1)
        return connection ? job : cost->job.job;
    return price_times(projection_month_on(cost, connection), days / DAYS_PER_MONTH);
}

static status add_quotas(invocation *call, store *db, appraisal *out, error *err)
{
    quota_row *quotas = NULL;
    size_t count = 0;
    TRY(store_quotas_list(db, call->mem, call->services->workspace->environment, &quotas, &count,
                          err));
    for (size_t i = 0; i < count; i++) {
        connection_slot slot = quotas[i].slot;
        if (text_starts_with(text_of(slot.name), TEXT("daily ")))
            add_share(call->mem, out,
                      (limit_share){
                          "quota", string_format(call->mem, "%s on %s", slot.name, slot.connection),
                          quotas[i].limit, spent_in(&out->cost, slot.connection, 1).calls});
    }
    return STATUS_OK;
}

static status appraise(invocation *call, const char *name, bool strictly, appraisal *out,
                       error *err)
{
    arena *mem = call->mem;
    workspace *space;
    store *db;
    recipe *loaded;
    rhythm pace;
    TRY(read_rhythm(call, &pace, err));
    TRY(cli_workspace(call, &space, err));
    TRY(cli_store_to_read(call, &db, err));
    TRY(recipe_load(mem, space, name, VALUE_NIL, &loaded, err));
    volume *v = volume_make(mem, plan_make(mem, loaded, false));
    TRY(measure(call, db, v, err));
    TRY(take_given(call, v, strictly, err));

    const char *meter = cli_option(call, "meter");
    meter_rules rules = text_is(text_of(meter), meter_rules_name(METER_BUSINESS_ACTIONS))
                            ? METER_BUSINESS_ACTIONS
                            : METER_TASKS;
    explanation told = explain_recipe(mem, space, loaded);
    *out = (appraisal){.cost = projection_make(mem, v, &told, rules, pace)};
    return add_quotas(call, db, out, err);
}

static value describe(arena *mem, const appraisal *made)
{
    value *items = arena_array(mem, value, made->share_count);
    for (size_t i = 0; i < made->share_count; i++) {
        const limit_share *share = &made->shares[i];
        items[i] =
            MAP_OF(mem, {"kind", value_string(share->kind)}, {"name", value_string(share->name)},
                   {"limit", value_int(mem, share->limit)},
                   {"used", value_int(mem, llround(share->used.high))});
    }
    return map_with(mem, projection_describe(mem, &made->cost), TEXT("limits"),
                    value_list(items, made->share_count));
}

static status run_estimate(invocation *call, error *err)
{
    arena *mem = call->mem;
    const char *other = cli_option(call, "compare");
    int64_t tasks_max = INT64_MAX;
    appraisal first, second;
    TRY(cli_option_int(call, "max-tasks", 0, COUNT_GIVEN_MAX, &tasks_max, err));
    TRY(appraise(call, call->arguments[0], true, &first, err));
    if (other)
        TRY(appraise(call, other, false, &second, err));

    if (call->json)
        print_json(
            other ? map_with(mem, describe(mem, &first), TEXT("compared"), describe(mem, &second))
                  : describe(mem, &first));
    else if (other)
        estimate_print_comparison(mem, &first, &second);
    else
        estimate_print(mem, &first);

    bool monthly = cli_flag(call, "per");
    int64_t tasks = llround((monthly ? first.cost.month : first.cost.job.job).tasks.high);
    if (tasks > tasks_max) {
        print_styled(stderr, STYLE_BAD, "A %s may cost %s, and --max-tasks allows %s.\n",
                     monthly ? "month" : "job", show_counted(mem, tasks, "task"),
                     show_count(mem, tasks_max));
        call->exit_code = EXIT_UNFINISHED;
    }
    return STATUS_OK;
}

const command COMMAND_ESTIMATE = {
    .name = "estimate",
    .arguments = "RECIPE",
    .summary = "Say what a recipe will cost, before it runs",
    .details = "Volumes come from the options, from the events and local files that the recipe "
               "reads, and from its past jobs, in that order. What none of them tells gives a "
               "range. No system is called, and nothing is made or changed.",
    .options =
        (const command_option[]){
            {.name = "records", .placeholder = "N", .help = "Records in a job, or in each --per"},
            {.name = "per",
             .choices = "minute|hour|day|week|month",
             .help = "How often that many come; adds the cost of a month"},
            {.name = "jobs", .placeholder = "N", .help = "Jobs in each --per"},
            {.name = "events", .placeholder = "FILE", .help = "A sample of events, as JSON lines"},
            {.name = "input",
             .placeholder = "NAME=VALUE",
             .repeats = true,
             .help = "Set one of the recipe's inputs; may be repeated"},
            {.name = "assume",
             .placeholder = "NAME=NUMBER",
             .repeats = true,
             .help = "Set an unknown, such as p8=10% or n12=3; may be repeated"},
            {.name = "meter", .choices = "tasks|business-actions", .help = "What counts as a task"},
            {.name = "compare", .placeholder = "RECIPE", .help = "Set another version beside it"},
            {.name = "max-tasks",
             .placeholder = "N",
             .help = "Exit with 1 if a job, or with --per a month, may cost more"},
            {0},
        },
    .run = run_estimate,
};
