/* steps.c: Workato's control flow, and the `todo` that stands for whatever was given up on. */
#include "format/json.h"
#include "format/yaml_write.h"
#include "import/workato/translation.h"

enum {
    ORIGINAL_BYTES_MAX = 4000,
    REPEAT_ROUNDS_MAX = 50000
};

static void block_translate(translation *t, value steps, step_list *out);

static bool has_keyword(value step, const char *keyword)
{
    return text_is(map_text(step, "keyword"), keyword);
}

/* The step's own name if a person chose it, else one from what it does. */
static const char *stem_of(translation *t, value step)
{
    const char *as = slug_of(t->mem, map_text(step, "as"), '_', "");
    if (as[strspn(as, "0123456789abcdef_")] != '\0' && as[0] > '9')
        return as;
    text action = map_text(step, "name");
    text about = value_as_text(value_at_path(step, TEXT("input.sobject_name")));
    if (step_is(step, "workato_variable", "declare_variable"))
        return "var";
    if (has_keyword(step, "foreach"))
        return "item";
    const char *words =
        string_format(t->mem, "%.*s %.*s", TEXT_ARGS(about.len ? text_cut(&action, '_') : action),
                      TEXT_ARGS(about));
    const char *stem = slug_of(t->mem, text_of(words), '_', "");
    return stem[0] > '9' ? stem : slug_of(t->mem, map_text(step, "keyword"), '_', "step");
}

static origin *origin_of(translation *t, value step)
{
    const char *place = string_format(t->mem, "%p", (const void *)step.map);
    origin **known = (origin **)dict_slot(&t->steps, t->mem, text_of(place));
    if (*known)
        return *known;
    origin *self = *known = arena_new(t->mem, origin);
    const char *stem = stem_of(t, step);
    *self = (origin){.step = step, .id = stem, .fields_read = {.mem = t->mem}};
    static const char RESERVED[] =
        " true false null in if event input property job error outcome each ";
    for (int number = 2; dict_get(&t->ids, text_of(self->id)) ||
                         strstr(RESERVED, string_format(t->mem, " %s ", self->id));
         number++)
        self->id = string_format(t->mem, "%s_%d", stem, number);
    *dict_slot(&t->ids, t->mem, text_of(self->id)) = self;
    *dict_slot(&t->origins, t->mem, map_text(step, "as")) = self;
    return self;
}

static void show(translation *t, origin *self)
{
    self->state = VISIBLE;
    arena_push(t->mem, t->begun, t->begun_count, self);
}

static void change_states(translation *t, size_t from, size_t to, visibility old, visibility state)
{
    for (size_t i = from; i < to; i++)
        if (t->begun[i]->state == old)
            t->begun[i]->state = state;
}

/* Counts the step, and if it was given up on, adds its `todo`. Gives whether it was translated. */
static bool conclude(translation *t, origin *self, step_list *out)
{
    t->step_count++;
    t->translated_count += !t->problem;
    self->is_todo = t->problem != NULL;
    if (!t->problem)
        return true;
    const char *why = string_format(t->mem, "step %.*s: %s",
                                    TEXT_ARGS(map_text(self->step, "number")), t->problem);
    value source = map_get(self->step, has_keyword(self->step, "foreach") ? "source" : "input");
    value todo =
        MAP_OF(t->mem, {"why", constant_text(t, text_of(why)).shown},
               {"original",
                constant_text(t, text_of(json_excerpt(t->mem, source, ORIGINAL_BYTES_MAX))).shown});
    steps_add(t, out, MAP_OF(t->mem, {"id", value_string(self->id)}, {"todo", todo}));
    t->problem = NULL;
    return false;
}

static value formula_of(translation *t, const char *code)
{
    return value_string(string_format(t->mem, "=%s", code));
}

static value steps_of(translation *t, value steps)
{
    step_list inner = {0};
    block_translate(t, steps, &inner);
    return value_list(inner.items, inner.count);
}

/* The children of `step` before the first that has one of these keywords, which go to `*tail`. */
static value split_block(value step, const char *keyword, const char *other, value *tail)
{
    value block = map_get(step, "block");
    size_t at = 0;
    while (at < list_count(block) && !has_keyword(block.items[at], keyword) &&
           !has_keyword(block.items[at], other))
        at++;
    *tail = value_list(at < list_count(block) ? block.items + at : NULL, list_count(block) - at);
    return value_list(at ? block.items : NULL, at);
}

/* A condition that was given up on reads its `todo`, so the steps under it are still translated. */
static value condition_of(translation *t, origin *self, step_list *out)
{
    value condition = shown(t, condition_translate(t, map_get(self->step, "input")));
    return conclude(t, self, out) ? condition : formula_of(t, self->id);
}

static void branch_translate(translation *t, value step, value later, step_list *out)
{
    value condition = condition_of(t, origin_of(t, step), out);
    value tail = VALUE_NIL;
    size_t first = t->begun_count;
    value taken = steps_of(t, split_block(step, "elsif", "else", &tail));
    size_t end = t->begun_count;
    later = has_keyword(step, "if") ? tail : later;
    while (later.len > 0 && is_set(map_get(later.items[0], "skip")))
        later = value_list(later.items + 1, later.len - 1);

    step_list other = {0};
    change_states(t, first, end, VISIBLE, IN_OTHER_BRANCH);
    if (later.len > 0 && has_keyword(later.items[0], "elsif"))
        branch_translate(t, later.items[0], value_list(later.items + 1, later.len - 1), &other);
    else if (later.len > 0)
        block_translate(t, map_get(later.items[0], "block"), &other);
    change_states(t, first, end, IN_OTHER_BRANCH, VISIBLE);
    steps_add(t, out,
              MAP_OF(t->mem, {"if", condition}, {"then", taken},
                     {"else", other.count ? value_list(other.items, other.count) : ABSENT}));
}

static void foreach_translate(translation *t, origin *self, step_list *out)
{
    value list = shown(t, field_translate(t, map_get(self->step, "source")));
    if (list.kind == VALUE_NULL)
        give_up(t, "the loop goes over a step that does not exist or has not run");
    origin placeholder = *self;
    placeholder.id = string_format(t->mem, "%s_list", self->id);
    if (!conclude(t, &placeholder, out))
        list = formula_of(t, placeholder.id);
    size_t first = t->begun_count;
    show(t, self);
    value body = steps_of(t, map_get(self->step, "block"));
    change_states(t, first, t->begun_count, VISIBLE, LOOP_ENDED);
    bool is_batched = text_is(map_text(self->step, "repeat_mode"), "batch");
    steps_add(
        t, out,
        MAP_OF(t->mem, {"for", value_string(self->id)}, {"in", list},
               {"batch",
                is_batched ? value_int(t->mem, map_int(self->step, "batch_size", 100)) : ABSENT},
               {"on_error", value_string("stop")}, {"do", body}));
}

static value set_step(translation *t, const char *name, value assigned, const char *other,
                      value also)
{
    return MAP_OF(t->mem, {"set", MAP_OF(t->mem, {name, assigned}, {other, also})});
}

static void repeat_translate(translation *t, origin *self, step_list *out)
{
    const char *again = string_format(t->mem, "%s_again", self->id);
    value tail = VALUE_NIL;
    step_list body = {0};
    conclude(t, self, out);
    show(t, self);
    block_translate(t, split_block(self->step, "while_condition", "while_condition", &tail), &body);
    value condition =
        tail.len ? condition_of(t, origin_of(t, tail.items[0]), &body) : value_bool(false);
    steps_add(t, &body,
              set_step(t, again, condition, self->id,
                       formula_of(t, string_format(t->mem, "%s + 1", self->id))));
    steps_add(t, out, set_step(t, again, value_bool(true), self->id, value_int(t->mem, 0)));
    steps_add(t, out,
              MAP_OF(t->mem, {"while", formula_of(t, again)},
                     {"max", value_int(t->mem, REPEAT_ROUNDS_MAX)},
                     {"do", value_list(body.items, body.count)}));
}

static value one_step(translation *t, value step)
{
    return value_list(arena_copy(t->mem, &step, sizeof step), 1);
}

/* Runs the monitored steps again, up to `retries` times, before the catch's own. */
static void add_retrying(translation *t, const origin *handler, step_list *body, step_list *rescue,
                         value steps, step_list *out)
{
    arena *mem = t->mem;
    value input = map_get(handler->step, "input");
    int64_t retries = map_int(input, "max_retry_count", 0);
    const char *left = string_format(mem, "%s_tries_left", handler->id);
    value pause = MAP_OF(
        mem, {"wait", MAP_OF(mem, {"for", value_int(mem, map_int(input, "retry_interval", 2))})});
    steps_add(t, body, set_step(t, left, value_int(mem, 0), left, ABSENT));
    steps_add(t, rescue,
              set_step(t, left, formula_of(t, string_format(mem, "%s - 1", left)), left, ABSENT));
    value goes_on = formula_of(t, string_format(mem, "%s > 0", left));
    steps_add(t, rescue,
              MAP_OF(mem, {"if", goes_on}, {"then", one_step(t, pause)}, {"else", steps}));
    value attempt = MAP_OF(mem, {"try", value_list(body->items, body->count)},
                           {"catch", value_list(rescue->items, rescue->count)});
    steps_add(t, out, set_step(t, left, value_int(mem, retries + 1), left, ABSENT));
    steps_add(t, out,
              MAP_OF(mem, {"while", goes_on}, {"max", value_int(mem, retries + 1)},
                     {"do", one_step(t, attempt)}));
}

static void try_translate(translation *t, origin *self, step_list *out)
{
    value tail = VALUE_NIL;
    step_list body = {0};
    step_list rescue = {0};
    size_t first_uncaught = t->uncaught_count;
    value monitored = split_block(self->step, "catch", "catch", &tail);
    origin *handler = origin_of(t, tail.len ? tail.items[0] : self->step);
    bool retries = value_as_int(value_at_path(handler->step, TEXT("input.max_retry_count")), 0) > 0;
    if (retries && list_count(value_at_path(handler->step, TEXT("filter.conditions"))) > 0)
        give_up(t, "the catch retries only under a condition");
    conclude(t, self, out);
    block_translate(t, monitored, &body);

    /* A Workato `stop` is not caught. */
    for (size_t i = first_uncaught; i < t->uncaught_count; i++)
        steps_add(t, &rescue,
                  MAP_OF(t->mem,
                         {"if", formula_of(t, string_format(t->mem, "error.step == \"%s\"",
                                                            t->uncaught[i]))},
                         {"then", one_step(t, MAP_OF(t->mem,
                                                     {"id", value_string(string_format(
                                                                t->mem, "%s_past_%s",
                                                                t->uncaught[i], handler->id))},
                                                     {"fail", formula_of(t, "error.message")}))}));
    for (size_t i = first_uncaught; i < t->uncaught_count; i++)
        t->uncaught[i] = string_format(t->mem, "%s_past_%s", t->uncaught[i], handler->id);

    const origin *outer = t->catching;
    t->catching = handler;
    handler->state = VISIBLE;
    value steps = tail.len ? steps_of(t, map_get(handler->step, "block")) : value_list(NULL, 0);
    handler->state = LOOP_ENDED;
    t->catching = outer;
    if (retries) {
        add_retrying(t, handler, &body, &rescue, steps, out);
        return;
    }
    for (size_t i = 0; i < steps.len; i++)
        steps_add(t, &rescue, steps.items[i]);
    steps_add(t, out,
              MAP_OF(t->mem, {"try", value_list(body.items, body.count)},
                     {"catch", value_list(rescue.items, rescue.count)}));
}

static void stop_translate(translation *t, origin *self, step_list *out)
{
    value input = map_get(self->step, "input");
    if (!is_set(map_get(input, "stop_with_error"))) {
        steps_add(t, out, MAP_OF(t->mem, {"return", VALUE_NIL}));
        return;
    }
    steps_add(t, out,
              MAP_OF(t->mem, {"id", value_string(self->id)},
                     {"fail", shown(t, field_translate(t, map_get(input, "stop_reason")))}));
    arena_push(t->mem, t->uncaught, t->uncaught_count, self->id);
}

static void simple_translate(translation *t, origin *self, step_list *out)
{
    step_list made = {0};
    if (has_keyword(self->step, "stop"))
        stop_translate(t, self, &made);
    else if (has_keyword(self->step, "action"))
        action_translate(t, self, &made);
    else
        give_up(t, "there is no translation of `%.*s` here",
                TEXT_ARGS(map_text(self->step, "keyword")));
    bool is_translated = conclude(t, self, out);
    for (size_t i = 0; is_translated && i < made.count; i++)
        steps_add(t, out, made.items[i]);
    show(t, self);
}

static void step_translate(translation *t, value step, step_list *out)
{
    origin *self = origin_of(t, step);
    size_t first = out->count;
    t->warning = NULL;
    if (has_keyword(step, "if"))
        branch_translate(t, step, VALUE_NIL, out);
    else if (has_keyword(step, "foreach"))
        foreach_translate(t, self, out);
    else if (has_keyword(step, "repeat"))
        repeat_translate(t, self, out);
    else if (has_keyword(step, "try"))
        try_translate(t, self, out);
    else
        simple_translate(t, self, out);
    const char *comment = string_format(t->mem, "%.*s\n%s", TEXT_ARGS(map_text(step, "comment")),
                                        t->warning ? t->warning : "");
    t->warning = NULL;
    if (out->count > first)
        out->items[first] = map_with(t->mem, out->items[first], TEXT(YAML_COMMENT_KEY),
                                     value_text(text_trim(text_of(comment))));
}

static void block_translate(translation *t, value steps, step_list *out)
{
    for (size_t i = 0; i < list_count(steps); i++) {
        if (steps.items[i].kind != VALUE_MAP)
            continue;
        if (is_set(map_get(steps.items[i], "skip"))) {
            origin_of(t, steps.items[i]);
            t->skipped_count++;
        } else {
            step_translate(t, steps.items[i], out);
        }
    }
}

static value translate_once(translation *t)
{
    value json = t->recipe->json;
    value code = map_get(json, "code");
    for (size_t i = 0; i < t->steps.capacity; i++)
        if (t->steps.entries[i].item)
            ((origin *)t->steps.entries[i].item)->state = NOT_RUN;
    t->begun_count = t->uncaught_count = t->step_count = t->translated_count = t->skipped_count = 0;

    map_builder recipe = {.mem = t->mem};
    text description = map_text(json, "description");
    map_put(&recipe, TEXT("name"), value_string(t->recipe->name));
    map_put(&recipe, TEXT("description"), description.len ? value_text(description) : ABSENT);
    step_list steps = {0};
    origin *trigger = origin_of(t, code);
    trigger->is_todo = false;
    show(t, trigger);
    trigger_translate(t, trigger, &recipe);
    conclude(t, trigger, &steps);
    block_translate(t, map_get(code, "block"), &steps);
    map_put(&recipe, TEXT("steps"), value_list(steps.items, steps.count));
    const char *left_out =
        t->skipped_count
            ? string_format(t->mem, "\nSteps that were switched off are left out: %zu.",
                            t->skipped_count)
            : "";
    map_put(&recipe, TEXT(YAML_COMMENT_KEY),
            value_string(
                string_format(t->mem, "Imported from Workato: %s%s", t->recipe->path, left_out)));
    return map_finish(&recipe);
}

value recipe_translate(translation *t)
{
    translate_once(t);
    return translate_once(t);
}
