/* pills.c: both forms of data pill, as paths into the steps they point at. */
#include "format/json.h"
#include "import/workato/translation.h"

bool pill_is_next(text rest)
{
    return text_starts_with(rest, TEXT("_dp('")) || text_starts_with(rest, TEXT("_('"));
}

origin *origin_named(translation *t, text as)
{
    return dict_get(&t->origins, as);
}

const char *variable_name(translation *t, const origin *of, text name)
{
    return string_format(t->mem, "%s_%s", of->id, slug_of(t->mem, name, '_', "value"));
}

bool path_take(value *path, const char *name)
{
    bool is_next = list_count(*path) > 0 && text_is(value_as_text(path->items[0]), name);
    if (is_next)
        *path = value_list(path->items + 1, path->len - 1);
    return is_next;
}

static expression follow(translation *t, expression at, value path)
{
    for (size_t i = 0; i < list_count(path); i++) {
        text kind = map_text(path.items[i], "path_element_type");
        const mapping *within = t->mapping;
        while (within && strcmp(within->list, at.code) != 0)
            within = within->outer;
        const char *list = operand(t, at, BINDS_FULLY);
        if (path.items[i].kind == VALUE_TEXT)
            at = field_of(t, at, value_as_text(path.items[i]));
        else if (text_is(kind, "current_item"))
            at = within ? expression_named(t, within->item)
                        : expression_of(t, BINDS_FULLY, KIND_UNKNOWN, "%s[0]", list);
        else if (text_is(kind, "size"))
            at = expression_of(t, BINDS_DEFAULT, KIND_NUMBER, "%s.length() ?? 0", list);
        else if (text_is(kind, "current_index") && within)
            at = expression_of(t, BINDS_FULLY, KIND_NUMBER, "%s_index", within->item);
        else
            return give_up(t, "a pill goes through `%.*s`", TEXT_ARGS(kind));
    }
    return at;
}

static expression caught_output(translation *t, const origin *of, value *path)
{
    static const char *const FIELDS[][2] = {
        {"message", "error.message"}, {"inner_message", "error.message"}, {"type", "error.code"}};
    for (size_t i = 0; t->catching == of && i < COUNT_OF(FIELDS); i++)
        if (path_take(path, FIELDS[i][0]))
            return expression_of(t, BINDS_FULLY, KIND_TEXT, "%s", FIELDS[i][1]);
    return give_up(t,
                   "a pill reads what Galley's `error` does not hold, or an outer catch's error");
}

/* The outputs that Galley has under another name; an empty one means the whole output. */
static const struct {
    const char *provider, *output, *field;
} RENAMED[] = {
    {"workato_recipe_function", "result", ""},
    {"json_parser", "document", ""},
    {"logger", "message", ""},
    {"rest", "response", "body"},
    {"rest", "status_code", "status"},
    {"rest", "headers", "headers"},
    {"workato_variable", "list_items", ""},
};

/* Takes from `*path` what the result stands for. */
static expression output_of(translation *t, origin *of, value *path)
{
    text keyword = map_text(of->step, "keyword");
    if (of->is_todo)
        return expression_named(t, of->id);
    if (text_is(keyword, "trigger"))
        return trigger_output(t, of, path);
    if (text_is(keyword, "catch"))
        return caught_output(t, of, path);
    if (text_is(keyword, "foreach") && text_is(map_text(of->step, "repeat_mode"), "batch"))
        path_take(path, "batch");
    if (text_is(keyword, "foreach") || (text_is(keyword, "repeat") && path_take(path, "index")))
        return expression_named(t, of->id);
    if (step_is(of->step, "salesforce", NULL))
        return salesforce_output(t, of, path);
    if (step_is(of->step, "workato_variable", "declare_variable") && list_count(*path) > 0) {
        text name = value_as_text(path->items[0]);
        path_take(path, text_string(t->mem, name));
        return expression_named(t, variable_name(t, of, name));
    }
    if (step_is(of->step, "workato_recipe_function", NULL) && path_take(path, "job_id"))
        return expression_named(t, "job.id"); /* A called recipe runs in its caller's job. */
    if (step_is(of->step, "workato_recipe_function", NULL) && path_take(path, "job_url"))
        return expression_of(t, BINDS_SUM, KIND_TEXT, "\"/api/v1/jobs/\" + job.id");
    for (size_t i = 0; i < COUNT_OF(RENAMED); i++)
        if (step_is(of->step, RENAMED[i].provider, NULL) && path_take(path, RENAMED[i].output))
            return RENAMED[i].field[0]
                       ? field_of(t, expression_named(t, of->id), text_of(RENAMED[i].field))
                       : expression_named(t, of->id);
    return give_up(t, "a pill reads %s from step %.*s, which has no such output in Galley",
                   json_excerpt(t->mem, *path, 80), TEXT_ARGS(map_text(of->step, "number")));
}

static expression output_pill(translation *t, text line, value path)
{
    origin *of = origin_named(t, line);
    if (!of)
        t->warning =
            string_format(t->mem, "A pill names the step %.*s, which does not exist; it is null.",
                          TEXT_ARGS(line));
    if (!of || of->state == NOT_RUN || of->state == IN_OTHER_BRANCH)
        return (expression){.code = "null", .binds = BINDS_FULLY, .kind = KIND_NULL};
    if (of->state == LOOP_ENDED)
        return give_up(t, "a pill reads step %.*s from outside its loop or catch",
                       TEXT_ARGS(map_text(of->step, "number")));
    of->is_read = true;
    expression base = output_of(t, of, &path);
    if (!of->is_todo)
        return follow(t, base, path);
    const char *problem = t->problem;
    expression followed = follow(t, base, path);
    t->problem = problem; /* Whoever writes the step decides its output. */
    return followed.kind == KIND_NULL ? base : followed;
}

static expression property_pill(translation *t, text name)
{
    map_put(t->properties, name, VALUE_NIL);
    return field_of(t, expression_named(t, "property"), name);
}

static expression context_pill(translation *t, value path)
{
    static const char *const FIELDS[][2] = {{"job_id", "job.id"},
                                            {"job_created_at", "job.started_at"},
                                            {"recipe_name", "job.recipe"},
                                            {"recipe_id", "job.recipe"}};
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        if (path_take(&path, FIELDS[i][0]))
            return expression_named(t, FIELDS[i][1]);
    if (path_take(&path, "job_url"))
        return expression_of(t, BINDS_SUM, KIND_TEXT, "\"/api/v1/jobs/\" + job.id");
    if (path_take(&path, "account_properties") && path.len == 1)
        return property_pill(t, value_as_text(path.items[0]));
    if (path_take(&path, "parameters") && path.len == 1)
        return field_translate(t, value_at_path(map_get(map_get(t->recipe->json, "code"), "param"),
                                                value_as_text(path.items[0])));
    return give_up(t, "Galley's `job` has nothing like %s", json_excerpt(t->mem, path, 80));
}

static expression current_pill(translation *t, text json)
{
    value pill = VALUE_NIL;
    error err;
    if (json_parse(t->mem, json, &pill, &err) != STATUS_OK)
        return give_up(t, "a pill cannot be read: %s", err.message);
    text kind = map_text(pill, "pill_type");
    if (text_is(kind, "output"))
        return output_pill(t, map_text(pill, "line"), map_get(pill, "path"));
    if (text_is(kind, "job_context"))
        return context_pill(t, map_get(pill, "path"));
    if (text_is(kind, "project_property") || text_is(kind, "account_property"))
        return property_pill(t, map_text(pill, "property_name"));
    return give_up(t, "Galley has nothing like a `%.*s` pill", TEXT_ARGS(kind));
}

/* data.<provider>.<as>.<field>... */
static expression older_pill(translation *t, text dotted)
{
    text_cut(&dotted, '.');
    text_cut(&dotted, '.');
    text line = text_cut(&dotted, '.');
    value *path = NULL;
    size_t count = 0;
    while (dotted.len > 0) {
        text name = text_cut(&dotted, '.');
        bool is_size = text_is(name, "first") && text_is(dotted, "____Size");
        value element =
            MAP_OF(t->mem, {"path_element_type", value_string(is_size ? "size" : "current_item")});
        arena_push(t->mem, path, count, text_is(name, "first") ? element : value_text(name));
        dotted.len = is_size ? 0 : dotted.len;
    }
    if (text_is(line, "job_context"))
        return context_pill(t, value_list(path, count));
    return output_pill(t, line, value_list(path, count));
}

expression pill_read(translation *t, text *rest)
{
    bool is_current = text_starts_with(*rest, TEXT("_dp"));
    text_cut(rest, '\'');
    size_t end = text_find(*rest, is_current ? TEXT("}')") : TEXT("')"));
    if (end == TEXT_ABSENT || ++t->depth > NESTING_MAX) {
        rest->len = 0;
        return give_up(t, "a pill has no end");
    }
    text inside = text_slice(*rest, 0, end + is_current);
    *rest = text_slice(*rest, inside.len + 2, rest->len);
    expression read = is_current ? current_pill(t, inside) : older_pill(t, text_cut(&inside, '\''));
    t->depth--;
    return read;
}
