/* actions.c: the actions of Workato's built-in providers. */
#include "import/workato/translation.h"

void steps_add(translation *t, step_list *out, value step)
{
    arena_push(t->mem, out->items, out->count, step);
}

value id_if_read(const origin *self)
{
    return self->is_read ? value_string(self->id) : ABSENT;
}

void need_connection(translation *t, const char *name)
{
    map_put(t->connections, text_of(name), VALUE_NIL);
}

static void add_set(translation *t, step_list *out, const char *name, value assigned)
{
    steps_add(t, out, MAP_OF(t->mem, {"set", MAP_OF(t->mem, {name, assigned})}));
}

static value shown_or_null(translation *t, value input, const char *key)
{
    return shown(t, field_translate(t, value_at_path(input, text_of(key))));
}

static void log_message(translation *t, origin *self, value input, step_list *out)
{
    value message = shown_or_null(t, input, "message");
    if (self->is_read) {
        add_set(t, out, self->id, message);
        message = value_string(string_format(t->mem, "=%s", self->id));
    }
    steps_add(t, out,
              MAP_OF(t->mem, {"log", message.kind == VALUE_NULL ? value_string("") : message}));
}

static void declare_variable(translation *t, origin *self, value input, step_list *out)
{
    value schema = schema_parse(t, value_at_path(input, TEXT("variables.schema")));
    value data = fields_typed(t, value_at_path(input, TEXT("variables.data")), schema);
    map_builder all = {.mem = t->mem};
    for (size_t i = 0; i < schema.len; i++) {
        text name = map_text(schema.items[i], "name");
        const value *given = map_find(data, name);
        map_put(&all, text_of(variable_name(t, self, name)),
                given ? shown(t, field_translate(t, *given)) : VALUE_NIL);
    }
    if (all.count != schema.len || all.count == 0)
        give_up(t, "the variables have no names, or names that differ only in spelling");
    steps_add(t, out, MAP_OF(t->mem, {"set", map_finish(&all)}));
}

/* The step that "<uuid>:<as>…" names; `*rest` is left at what follows. */
static const origin *declaring_step(translation *t, text *rest)
{
    text_cut(rest, ':');
    const origin *declared = origin_named(t, text_cut(rest, ':'));
    if (declared && declared->state == VISIBLE && !declared->is_todo)
        return declared;
    give_up(t, "the variable is not declared where this step can see it");
    return NULL;
}

/* Workato works out all new values first, while `set` lets one read those before it. */
static void update_variables(translation *t, origin *self, value input, step_list *out)
{
    map_builder all = {.mem = t->mem};
    for (text lines = map_text(input, "name"); lines.len > 0;) {
        text name = text_trim(text_cut(&lines, '\n'));
        const origin *declared = declaring_step(t, &name);
        if (!declared)
            return;
        value schema =
            schema_parse(t, value_at_path(declared->step, TEXT("input.variables.schema")));
        value given = step_is(self->step, "workato_variable", "update_variable")
                          ? map_get(input, "value")
                          : map_get(input, text_string(t->mem, name));
        if (field_is_empty(given))
            continue;
        value typed = fields_typed(t, map_with(t->mem, VALUE_NIL, name, given), schema);
        expression assigned = field_translate(t, map_item(typed, 0));
        for (size_t i = 0; i < all.count; i++)
            if (text_find(text_of(assigned.code), all.keys[i]) != TEXT_ABSENT)
                give_up(t, "a variable is set from another that the same step changes");
        if (strstr(assigned.code, "omit()"))
            give_up(t, "a variable is set to `skip`");
        map_put(&all, text_of(variable_name(t, declared, name)), shown(t, assigned));
    }
    if (all.count == 0)
        give_up(t, "the step sets no variable");
    steps_add(t, out, MAP_OF(t->mem, {"set", map_finish(&all)}));
}

static void declare_list(translation *t, origin *self, value input, step_list *out)
{
    value items = field_shown(t, input, "list_items");
    add_set(t, out, self->id, items.kind == VALUE_OMIT ? value_list(NULL, 0) : items);
}

static void change_list(translation *t, origin *self, value input, step_list *out)
{
    text name = map_text(input, "name");
    const origin *list = declaring_step(t, &name);
    if (!list)
        return;
    if (step_is(self->step, "workato_variable", "clear_list")) {
        add_set(t, out, list->id, value_list(NULL, 0));
        return;
    }
    value schema = schema_parse(t, value_at_path(list->step, TEXT("input.list_item_schema_json")));
    const char *added =
        step_is(self->step, "workato_variable", "insert_to_list")
            ? string_format(
                  t->mem, "[%s]",
                  field_translate(t, fields_typed(t, map_get(input, "list_item"), schema)).code)
            : operand(t, field_translate(t, map_get(input, "list_items")), BINDS_PRODUCT);
    bool goes_first = text_is(map_text(input, "location"), "start");
    add_set(t, out, list->id,
            value_string(string_format(t->mem, "=%s + %s", goes_first ? added : list->id,
                                       goes_first ? list->id : added)));
}

static void call_recipe(translation *t, origin *self, value input, step_list *out)
{
    const exported_recipe *called = package_find(t->package, t->recipe, map_get(input, "flow_id"));
    if (!called) {
        give_up(t, "the recipe that it calls, %.*s, is not in the package",
                TEXT_ARGS(value_as_text(value_at_path(input, TEXT("flow_id.name")))));
        return;
    }
    value schema =
        schema_parse(t, value_at_path(called->json, TEXT("code.input.parameters_schema_json")));
    value given = fields_typed(t, map_get(input, "parameters"), schema);
    map_builder with = {.mem = t->mem};
    /* The called recipe never sees a parameter that it does not declare. */
    for (size_t i = 0; i < schema.len; i++) {
        text name = map_text(schema.items[i], "name");
        const value *field = map_find(given, name);
        if (field && !field_is_empty(*field))
            map_put(&with, name, shown(t, field_translate(t, *field)));
    }
    bool waits = step_is(self->step, "workato_recipe_function", "call_recipe");
    if (!waits && self->is_read)
        give_up(t, "a later step waits for this call's job");
    value call = MAP_OF(t->mem, {"recipe", value_string(called->name)},
                        {"with", with.count ? map_finish(&with) : ABSENT},
                        {"wait", waits ? ABSENT : value_bool(false)});
    steps_add(t, out, MAP_OF(t->mem, {"id", id_if_read(self)}, {"call", call}));
}

static void return_result(translation *t, origin *self, value input, step_list *out)
{
    value schema =
        schema_parse(t, value_at_path(t->recipe->json, TEXT("code.input.result_schema_json")));
    steps_add(
        t, out,
        MAP_OF(t->mem,
               {"return",
                shown(t, field_translate(t, fields_typed(t, map_get(input, "result"), schema)))}));
}

static void return_response(translation *t, origin *self, value input, step_list *out)
{
    input = fields_typed(t, input, map_get(self->step, "extended_input_schema"));
    int64_t code = map_int(input, "http_status_code", 0);
    value answer = MAP_OF(
        t->mem,
        {"status", code ? value_int(t->mem, code) : shown_or_null(t, input, "http_status_code")},
        {"body", shown_or_null(t, input, "response")});
    steps_add(t, out, MAP_OF(t->mem, {"return", answer}));
}

/* A list of {name, value} pairs as a map; the names must be plain. */
static value pairs_of(translation *t, value list, const char *name_key)
{
    map_builder pairs = {.mem = t->mem};
    if (list.kind != VALUE_LIST && !field_is_empty(list))
        give_up(t, "headers or parameters come from a list of data");
    for (size_t i = 0; i < list_count(list); i++) {
        if (field_translate(t, map_get(list.items[i], name_key)).has_data)
            give_up(t, "the name of a header or a parameter comes from data");
        map_put(&pairs, map_text(list.items[i], name_key), field_shown(t, list.items[i], "value"));
    }
    return map_finish(&pairs);
}

static void make_request(translation *t, origin *self, value input, step_list *out)
{
    arena *mem = t->mem;
    value request = map_get(input, "request");
    if (is_set(value_at_path(input, TEXT("response.ignore_http_errors"))) ||
        map_text(request, "request_body_schema").len > 2)
        give_up(t, "the request ignores errors, or has its body as a form; see `accept_status` and "
                   "`body`");
    text url = map_text(request, "url");
    if (!text_starts_with(url, TEXT("http")))
        give_up(t, "the URL may be relative to a connection, whose address is not exported");
    value headers = pairs_of(t, map_get(request, "headers"), "header");
    value query = pairs_of(t, map_get(request, "parameters"), "param");
    value body = field_shown(t, request, "body");
    text type = map_text(request, "content_type");
    if (body.kind != VALUE_OMIT && type.len && !map_find_nocase(headers, TEXT("content-type")))
        headers = map_with(mem, headers, TEXT("Content-Type"),
                           value_text(text_is(type, "json") ? TEXT("application/json") : type));
    t->warning = "Workato's connection may have added credentials to this request.";
    value inputs =
        MAP_OF(mem, {"method", field_shown(t, request, "method")},
               {"url", field_shown(t, request, "url")}, {"query", query.len ? query : ABSENT},
               {"headers", headers.len ? headers : ABSENT}, {"body", body});
    steps_add(t, out, MAP_OF(mem, {"id", id_if_read(self)}, {"http.request", inputs}));
}

static void parse_json(translation *t, origin *self, value input, step_list *out)
{
    value inputs = MAP_OF(t->mem, {"text", shown_or_null(t, input, "document")});
    steps_add(t, out, MAP_OF(t->mem, {"id", id_if_read(self)}, {"json.parse", inputs}));
}

static void wait_for_interval(translation *t, origin *self, value input, step_list *out)
{
    steps_add(
        t, out,
        MAP_OF(t->mem, {"wait", MAP_OF(t->mem, {"for", shown_or_null(t, input, "interval")})}));
}

static void publish(translation *t, origin *self, value input, step_list *out)
{
    value inputs = MAP_OF(t->mem, {"topic", field_shown(t, input, "topic_id.name")},
                          {"message", shown_or_null(t, input, "message")});
    if (!map_find(inputs, TEXT("topic")))
        give_up(t, "the topic is named only by a number");
    steps_add(t, out, MAP_OF(t->mem, {"topic.publish", inputs}));
}

static const struct {
    const char *provider, *name;
    void (*translate)(translation *t, origin *self, value input, step_list *out);
} ACTIONS[] = {
    {"logger", "log_message", log_message},
    {"workato_variable", "declare_variable", declare_variable},
    {"workato_variable", "update_variables", update_variables},
    {"workato_variable", "update_variable", update_variables},
    {"workato_variable", "declare_list", declare_list},
    {"workato_variable", "insert_to_list", change_list},
    {"workato_variable", "insert_to_list_batch", change_list},
    {"workato_variable", "clear_list", change_list},
    {"workato_recipe_function", "call_recipe", call_recipe},
    {"workato_recipe_function", "call_recipe_async", call_recipe},
    {"workato_recipe_function", "return_result", return_result},
    {"workato_api_platform", "return_response", return_response},
    {"rest", "make_request_v2", make_request},
    {"json_parser", "parse_json", parse_json},
    {"json_parser", "parse_json_v2", parse_json},
    {"clock", "wait_for_interval", wait_for_interval},
    {"workato_pub_sub", "publish_to_topic", publish},
};

void action_translate(translation *t, origin *self, step_list *out)
{
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        if (step_is(self->step, ACTIONS[i].provider, ACTIONS[i].name)) {
            ACTIONS[i].translate(t, self, map_get(self->step, "input"), out);
            return;
        }
    }
    if (step_is(self->step, "salesforce", NULL))
        salesforce_translate(t, self, out);
    else
        give_up(t, "there is no translation of %.*s.%.*s",
                TEXT_ARGS(map_text(self->step, "provider")),
                TEXT_ARGS(map_text(self->step, "name")));
}
