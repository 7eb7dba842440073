/* trigger.c: a recipe's trigger, or a function's inputs. */
#include "import/workato/translation.h"

static bool is_function(value step)
{
    return step_is(step, "workato_recipe_function", "execute");
}

/* Galley has the names of headers in lower case; a schema may have them with underscores. */
static expression header_of(translation *t, value *path)
{
    if (list_count(*path) == 0)
        return expression_named(t, "event.headers");
    char *name = (char *)text_lower(t->mem, value_as_text(path->items[0])).ptr;
    for (char *c = strchr(name, '_'); c; c = strchr(c, '_'))
        *c = '-';
    *path = value_list(path->items + 1, path->len - 1);
    return field_of(t, expression_named(t, "event.headers"), text_of(name));
}

expression trigger_output(translation *t, origin *of, value *path)
{
    if (is_function(of->step) && path_take(path, "parameters")) {
        value declared =
            schema_parse(t, value_at_path(of->step, TEXT("input.parameters_schema_json")));
        bool is_declared = list_count(*path) == 0;
        for (size_t i = 0; i < declared.len && !is_declared; i++)
            is_declared =
                text_equal(map_text(declared.items[i], "name"), value_as_text(path->items[0]));
        return expression_named(t, is_declared ? "input" : "null");
    }
    if (step_is(of->step, "salesforce", NULL))
        return salesforce_output(t, of, path);
    if (step_is(of->step, "workato_pub_sub", NULL) && path_take(path, "message"))
        return expression_named(t, "event");
    if (step_is(of->step, "workato_api_platform", NULL) ||
        step_is(of->step, "workato_webhooks", NULL)) {
        path_take(path, "context");
        if (path_take(path, "headers"))
            return header_of(t, path);
        if (path_take(path, "request") || path_take(path, "payload"))
            return expression_named(t, "event.body");
        if (path_take(path, "params"))
            return expression_named(t, "event.query");
    }
    return give_up(t, "a pill reads something from the trigger that Galley's does not give");
}

static value function_inputs(translation *t, value input)
{
    value schema = schema_parse(t, map_get(input, "parameters_schema_json"));
    map_builder inputs = {.mem = t->mem};
    for (size_t i = 0; i < schema.len; i++) {
        value field = schema.items[i];
        text help = map_text(field, "hint");
        map_put(&inputs, map_text(field, "name"),
                MAP_OF(t->mem, {"required", value_bool(false)},
                       {"help", help.len ? value_text(help) : ABSENT}));
    }
    return inputs.count ? map_finish(&inputs) : ABSENT;
}

static const char *list_of_numbers(translation *t, text written)
{
    char *list = (char *)text_string(t->mem, text_trim(written));
    for (char *c = strchr(list, '\n'); c; c = strchr(c, '\n'))
        *c = ',';
    if (list[0] == '\0' || list[strspn(list, "0123456789,")] != '\0')
        give_up(t, "the schedule's days are not plain numbers");
    return list;
}

static value schedule_of(translation *t, value input)
{
    arena *mem = t->mem;
    text unit = map_text(input, "time_unit");
    long long every = map_int(input, "trigger_every", 1);
    value zone = field_shown(t, input, "timezone");
    if (text_is(unit, "minutes") || text_is(unit, "hours"))
        return MAP_OF(mem,
                      {"every", value_string(string_format(mem, "%lld%c", every, unit.ptr[0]))});
    if (text_is(unit, "custom_schedule"))
        return MAP_OF(mem, {"cron", field_shown(t, input, "cron_expression")}, {"time_zone", zone});

    text at = map_text(input, "trigger_at");
    int64_t hour = 0;
    int64_t minute = 0;
    if (every != 1 || !text_to_int(text_cut(&at, ':'), &hour) ||
        !text_to_int(text_cut(&at, ':'), &minute))
        give_up(t, "cron cannot say this schedule");
    const char *days =
        text_is(unit, "months") ? list_of_numbers(t, map_text(input, "days_of_month")) : "*";
    const char *weekdays =
        text_is(unit, "weeks") ? list_of_numbers(t, map_text(input, "days_of_week")) : "*";
    return MAP_OF(mem,
                  {"cron", value_string(string_format(mem, "%d %d %s * %s", (int)minute, (int)hour,
                                                      days, weekdays))},
                  {"time_zone", zone});
}

static value source_of(translation *t, origin *self)
{
    arena *mem = t->mem;
    value input = map_get(self->step, "input");
    bool is_api = step_is(self->step, "workato_api_platform", "receive_request");
    if (is_api || step_is(self->step, "workato_webhooks", "new_event")) {
        need_connection(t, "callers");
        value responds = is_api ? value_bool(true) : ABSENT;
        return MAP_OF(mem,
                      {"webhook", MAP_OF(mem, {"respond", responds}, {"with_status", responds})},
                      {"connection", value_string("callers")});
    }
    if (step_is(self->step, "clock", "scheduled_event"))
        return MAP_OF(mem, {"schedule", schedule_of(t, input)});
    if (step_is(self->step, "workato_pub_sub", "subscribe_to_topic") &&
        map_find(map_get(input, "topic_id"), TEXT("name")))
        return MAP_OF(mem, {"topic.messages",
                            MAP_OF(mem, {"topic", field_shown(t, input, "topic_id.name")})});
    value source = step_is(self->step, "salesforce", NULL) ? salesforce_trigger(t, self) : ABSENT;
    if (source.kind == VALUE_OMIT)
        give_up(t, "there is no translation of the trigger %.*s.%.*s",
                TEXT_ARGS(map_text(self->step, "provider")),
                TEXT_ARGS(map_text(self->step, "name")));
    return source;
}

void trigger_translate(translation *t, origin *self, map_builder *recipe)
{
    if (is_function(self->step)) {
        map_put(recipe, TEXT("inputs"), function_inputs(t, map_get(self->step, "input")));
        return;
    }
    value trigger = source_of(t, self);
    value filter = map_get(self->step, "filter");
    if (list_count(map_get(filter, "conditions")) > 0)
        trigger = map_with(t->mem, trigger, TEXT("when"), shown(t, condition_translate(t, filter)));
    map_put(recipe, TEXT("trigger"),
            t->problem ? MAP_OF(t->mem, {"events", map_empty()}) : trigger);
}
