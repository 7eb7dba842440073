/* budgets.c: reads `budgets:` from galley.yaml. */
#include <inttypes.h>

#include "recipe/policy_private.h"
#include "value/decimal.h"

#define AMOUNT_MAX INT64_C(1000000000000)

const char *const PERIOD_NAMES[] = {"hour", "day", "month", NULL};

static const char *const BUDGET_KEYS[] = {"name",    "tasks",    "calls",      "per",
                                          "project", "recipe",   "connection", "environment",
                                          "warn_at", "pause_at", NULL};

enum {
    WARN_PERCENT = 80
};
static const int64_t PAUSE_PERCENTS[] = {
    [PRIORITY_HIGH] = 100, [PRIORITY_MEDIUM] = 95, [PRIORITY_LOW] = 90};

/* "25000", "25,000" or "25_000". */
static bool parse_count(arena *mem, text written, int64_t *out)
{
    char *digits = arena_alloc(mem, written.len);
    size_t len = 0;
    for (size_t i = 0; i < written.len; i++) {
        bool groups =
            (written.ptr[i] == ',' || written.ptr[i] == '_') && i > 0 && (written.len - i) % 4 == 0;
        if (!groups)
            digits[len++] = written.ptr[i];
    }
    return text_to_int((text){digits, len}, out) && *out >= 0 && *out <= AMOUNT_MAX;
}

/* A count, "25% of 100000", or with a `whole` that is not negative, "80%" of that. */
static bool parse_amount(arena *mem, text written, int64_t whole, int64_t *out)
{
    if (text_find(written, TEXT("%")) == TEXT_ABSENT)
        return parse_count(mem, text_trim(written), out);
    text percent = text_trim(text_cut(&written, '%'));
    text rest = text_trim(written);
    if (rest.len && !(text_starts_with(rest, TEXT("of ")) &&
                      parse_count(mem, text_trim(text_slice(rest, 3, rest.len)), &whole)))
        return false;
    text share = {0};
    if (whole < 0 || !decimal_parse(mem, percent, &share) || decimal_sign(share) < 0 ||
        !decimal_multiply(mem, share, decimal_of_scaled(mem, whole, 2), &share) ||
        !decimal_round(mem, share, 0, ROUND_FLOOR, &share))
        return false;
    return decimal_to_int(share, out) && *out <= AMOUNT_MAX;
}

static status read_limit(const policy_reader *in, const yaml_node *node, budget *b)
{
    b->counts_calls = yaml_get(node, "calls") != NULL;
    if (b->counts_calls == (yaml_get(node, "tasks") != NULL))
        return yaml_error(in->err, node->place, "a budget limits either `tasks` or `calls`");
    const char *key = b->counts_calls ? "calls" : "tasks";
    value written = VALUE_NIL;
    TRY(policy_value(in, node, &(field_spec){.name = key}, &written));
    if (!parse_amount(in->mem, value_as_text(written), -1, &b->limit))
        return yaml_error(in->err, yaml_get(node, key)->place,
                          "`%s` must be a whole number, or a share such as `25%% of 100000`", key);
    return STATUS_OK;
}

static status read_threshold(const policy_reader *in, const yaml_node *map, const char *key,
                             int64_t limit, int64_t *out)
{
    value written = VALUE_NIL;
    if (!yaml_get(map, key))
        return STATUS_OK;
    TRY(policy_value(in, map, &(field_spec){.name = key}, &written));
    if (text_is(value_as_text(written), "never"))
        *out = BUDGET_NEVER;
    else if (!text_ends_with(value_as_text(written), TEXT("%")) ||
             !parse_amount(in->mem, value_as_text(written), limit, out))
        return yaml_error(in->err, yaml_get(map, key)->place,
                          "`%s` must be a share of the budget such as `80%%`, or `never`", key);
    return STATUS_OK;
}

static status read_thresholds(const policy_reader *in, const yaml_node *node, budget *b)
{
    const yaml_node *pauses = yaml_get(node, "pause_at");
    bool by_priority = pauses && pauses->kind == YAML_MAP;
    if (by_priority)
        TRY(keys_check(in->mem, pauses, "`pause_at`", PRIORITY_NAMES, in->err));
    for (size_t rank = 0; rank < PRIORITY_COUNT; rank++) {
        b->pause_at[rank] = (b->limit * PAUSE_PERCENTS[rank] + 99) / 100;
        TRY(read_threshold(in, by_priority ? pauses : node,
                           by_priority ? PRIORITY_NAMES[rank] : "pause_at", b->limit,
                           &b->pause_at[rank]));
        if (pauses && rank > 0 && b->pause_at[rank] > b->pause_at[rank - 1])
            return yaml_error(in->err, pauses->place,
                              "`%s` would pause before `%s`; give both, the lower priority with "
                              "the smaller share",
                              PRIORITY_NAMES[rank - 1], PRIORITY_NAMES[rank]);
    }
    b->warn_at = (b->limit * WARN_PERCENT + 99) / 100;
    return read_threshold(in, node, "warn_at", b->limit, &b->warn_at);
}

/* One that only another environment declares is no mistake. */
static void offer_connections(const yaml_node *owner, choices *known)
{
    const yaml_node *all = yaml_get(owner, "connections");
    for (size_t i = 0; all && all->kind == YAML_MAP && i < all->count; i++)
        choices_offer(known, all->keys[i]->scalar);
}

static status check_known(const policy_reader *in, const yaml_node *node, const char *key,
                          const choices *known)
{
    if (!yaml_get(node, key) || dict_get(&known->seen, known->nearest.typed))
        return STATUS_OK;
    return yaml_error(in->err, yaml_get(node, key)->place, "there is no %s `%.*s`; %s", key,
                      TEXT_ARGS(known->nearest.typed),
                      known->count ? choices_advice(known) : "declare it in galley.yaml");
}

static status read_scope(const policy_reader *in, const yaml_node *node, budget *b)
{
    TRY(keys_text(node, "environment", &b->environment, in->err));
    TRY(keys_text(node, "project", &b->project, in->err));
    TRY(keys_text(node, "recipe", &b->recipe, in->err));
    TRY(keys_text(node, "connection", &b->connection, in->err));

    const yaml_node *all = yaml_get(in->space->config, "environments");
    choices connections = {.mem = in->mem, .nearest.typed = text_of(b->connection)};
    choices environments = {.mem = in->mem, .nearest.typed = text_of(b->environment)};
    offer_connections(in->space->config, &connections);
    choices_offer(&environments, TEXT("default"));
    for (size_t i = 0; all && i < all->count; i++) {
        offer_connections(all->items[i], &connections);
        choices_offer(&environments, all->keys[i]->scalar);
    }
    TRY(check_known(in, node, "connection", &connections));
    return check_known(in, node, "environment", &environments);
}

static const char *describe(arena *mem, const budget *b)
{
    const char *name = string_format(mem, "%" PRId64 " %s per %s", b->limit,
                                     b->counts_calls ? "calls" : "tasks", PERIOD_NAMES[b->period]);
    const char *scopes[][2] = {{"for project", b->project},
                               {"for recipe", b->recipe},
                               {"on", b->connection},
                               {"in", b->environment}};
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        if (scopes[i][1])
            name = string_format(mem, "%s %s %s", name, scopes[i][0], scopes[i][1]);
    return name;
}

static status read_budget(const policy_reader *in, const yaml_node *node, budget *b)
{
    size_t period = 0;
    TRY(keys_check(in->mem, node, "a budget", BUDGET_KEYS, in->err));
    TRY(read_limit(in, node, b));
    if (!yaml_get(node, "per"))
        return yaml_error(in->err, node->place, "a budget needs `per`: hour, day or month");
    TRY(keys_choice(in->mem, node, "per", PERIOD_NAMES, &period, in->err));
    b->period = (budget_period)period;
    TRY(read_thresholds(in, node, b));
    TRY(read_scope(in, node, b));
    b->name = describe(in->mem, b);
    TRY(keys_text(node, "name", &b->name, in->err));
    /* In another environment the name stands for another system, with a quota of its own. */
    if (b->connection && !b->environment)
        b->environment = in->space->environment;
    return STATUS_OK;
}

status budgets_load(const policy_reader *in, policy *out)
{
    const yaml_node **items = NULL;
    TRY(policy_list(in, "budgets", "{ tasks: 25000, per: month }", &items, &out->budget_count));
    out->budgets = arena_array(in->mem, budget, out->budget_count);
    for (size_t i = 0; i < out->budget_count; i++)
        TRY(read_budget(in, items[i], &out->budgets[i]));
    return STATUS_OK;
}
