/* salesforce.c: Workato's Salesforce actions. A query's pills become bound parameters, and it asks
 * for the fields that later steps read. */
#include "import/workato/translation.h"

#define SETTINGS                                                                                   \
    " sobject_name field_list table_list limit offset query query_field id output_schema "         \
    "___poll_interval "

static bool is_named(const origin *of, const char *name)
{
    return step_is(of->step, "salesforce", name);
}

static value input_of(const origin *of)
{
    return map_get(of->step, "input");
}

/* Account for AccountId, and Room__r for Room__c. */
static text relationship_of(translation *t, text field)
{
    if (text_ends_with(field, TEXT("__c")))
        return text_of(string_format(t->mem, "%.*sr", (int)field.len - 1, field.ptr));
    return text_slice(field, 0, field.len - (text_ends_with(field, TEXT("Id")) ? 2 : 0));
}

/* Turns parent lookups into relationship names, and notes the field that the path ends at. */
static value note_fields(translation *t, origin *of, value path)
{
    value *elements = arena_copy(t->mem, path.items, list_count(path) * sizeof(value));
    const char *field = "";
    bool has_ended = false;
    for (size_t i = 0; i < list_count(path); i++) {
        bool is_join = text_is(map_text(elements[i], "path_element_type"), "join");
        if (is_join)
            elements[i] = value_text(relationship_of(t, map_text(elements[i], "src_key")));
        if (elements[i].kind != VALUE_TEXT || has_ended)
            continue;
        field = string_format(t->mem, "%s%s%.*s", field, field[0] ? "." : "",
                              TEXT_ARGS(value_as_text(elements[i])));
        has_ended = !is_join;
    }
    of->is_read_whole = of->is_read_whole || !has_ended;
    if (has_ended)
        map_put(&of->fields_read, text_of(field), VALUE_NIL);
    return value_list(elements, list_count(path));
}

expression salesforce_output(translation *t, origin *of, value *path)
{
    bool is_search = is_named(of, "search_sobjects");
    if (is_search || is_named(of, "search_sobjects_soql") ||
        is_named(of, "search_sobjects_soql_v2")) {
        const char *rows = string_format(t->mem, "%s%s", of->id, is_search ? ".records" : "");
        if (path_take(path, "list_size") || path_take(path, "total_records") ||
            path_take(path, "totalSize"))
            return expression_of(t, BINDS_FULLY, KIND_UNKNOWN, "%s.length()", rows);
        if (!path_take(path, "records") &&
            !path_take(path, text_string(t->mem, map_text(input_of(of), "sobject_name"))))
            return give_up(t,
                           "a pill reads an output that Galley's Salesforce search does not have");
        *path = note_fields(t, of, *path);
        return expression_of(t, BINDS_FULLY, KIND_UNKNOWN, "%s", rows);
    }
    bool is_trigger = text_is(map_text(of->step, "keyword"), "trigger");
    if (is_trigger || is_named(of, "get_custom_object"))
        *path = note_fields(t, of, *path);
    else if (path_take(path, "Id"))
        return expression_of(t, BINDS_FULLY, KIND_UNKNOWN, "%s.id", of->id);
    else if (!list_count(*path) ||
             !strstr(" id created ",
                     string_format(t->mem, " %.*s ", TEXT_ARGS(value_as_text(path->items[0])))))
        return give_up(t, "a pill reads an output that Galley's Salesforce write does not have");
    return expression_of(t, BINDS_FULLY, KIND_UNKNOWN, "%s", is_trigger ? "event" : of->id);
}

static void add_field(translation *t, map_builder *fields, text name)
{
    if (name.len &&
        strspn(text_string(t->mem, name),
               "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.") == name.len)
        map_put(fields, name, VALUE_NIL);
}

/* Those it lists, or else, if a record is used whole, those of its schema; and those that pills
 * read. */
static value fields_of(translation *t, const origin *self)
{
    map_builder fields = {.mem = t->mem};
    add_field(t, &fields, TEXT("Id"));
    for (text listed = map_text(input_of(self), "field_list"); listed.len > 0;)
        add_field(t, &fields, text_trim(text_cut(&listed, '\n')));
    value schema = map_get(self->step, "extended_output_schema");
    if (!is_named(self, "get_custom_object") &&
        !text_is(map_text(self->step, "keyword"), "trigger"))
        schema = value_at_path(schema, TEXT("0.properties"));
    for (size_t i = 0, listed = fields.count;
         listed == 1 && self->is_read_whole && i < list_count(schema); i++)
        if (!text_is(map_text(schema.items[i], "type"), "object"))
            add_field(t, &fields, map_text(schema.items[i], "name"));
    for (size_t i = 0; i < self->fields_read.count; i++)
        add_field(t, &fields, self->fields_read.keys[i]);
    value *names = arena_array(t->mem, value, fields.count);
    for (size_t i = 0; i < fields.count; i++)
        names[i] = value_text(fields.keys[i]);
    return value_list(names, fields.count);
}

/* Workato does not send a null; only `clear` empties a field. */
static value record_of(translation *t, value input, bool is_written)
{
    map_builder record = {.mem = t->mem};
    for (size_t i = 0; i < map_count(input); i++) {
        if (field_is_empty(map_item(input, i)) ||
            strstr(SETTINGS, string_format(t->mem, " %.*s ", TEXT_ARGS(map_key(input, i)))))
            continue;
        t->clears = false;
        expression given = field_translate(t, map_item(input, i));
        if (t->clears && given.kind != KIND_NULL &&
            strstr(text_string(t->mem, value_as_text(map_item(input, i))), "nil"))
            give_up(t, "a formula gives both nil and `clear`");
        if (is_written && !t->clears && given.kind < KIND_BOOL && !strstr(given.code, "omit()"))
            given = expression_of(t, BINDS_DEFAULT, KIND_OTHER, "%s ?? omit()",
                                  operand(t, given, BINDS_DEFAULT));
        map_put(&record, map_key(input, i), shown(t, given));
    }
    return map_finish(&record);
}

static expression bound_query(translation *t, value written, map_builder *params)
{
    t->query_params = params;
    expression query = field_translate(t, written);
    t->query_params = NULL;
    if (query.has_data)
        give_up(t, "data is pasted into the text of a query; write it with `params`");
    return query;
}

static value query_inputs(translation *t, const origin *self)
{
    value input = input_of(self);
    map_builder params = {.mem = t->mem};
    expression query = bound_query(t, map_get(input, "query"), &params);
    if (!field_is_empty(map_get(input, "offset")) || !field_is_empty(map_get(input, "table_list")))
        give_up(t, "the query has an offset or related tables");
    if (is_named(self, "search_sobjects_soql")) {
        value fields = fields_of(t, self);
        const char *start = "SELECT Id";
        for (size_t i = 1; i < fields.len; i++)
            start =
                string_format(t->mem, "%s, %.*s", start, TEXT_ARGS(value_as_text(fields.items[i])));
        expression object = bound_query(t, map_get(input, "sobject_name"), &params);
        expression limit =
            field_translate(t, field_is_empty(map_get(input, "limit")) ? value_string("150")
                                                                       : map_get(input, "limit"));
        map_put(&params, TEXT("limit"),
                shown(t, expression_of(t, BINDS_FULLY, KIND_NUMBER, "ruby_to_i(%s)", limit.code)));
        start = string_format(t->mem, "%s FROM %.*s WHERE ", start,
                              TEXT_ARGS(value_as_text(object.shown)));
        if (query.shown.kind == VALUE_TEXT)
            query.shown = value_string(string_format(t->mem, "%s%.*s LIMIT :limit", start,
                                                     TEXT_ARGS(value_as_text(query.shown))));
        else
            query = expression_of(t, BINDS_SUM, KIND_TEXT,
                                  "%s + (%s.presence() ?? \"Id != null\") + \" LIMIT :limit\"",
                                  constant_text(t, text_of(start)).code,
                                  operand(t, query, BINDS_FULLY));
    }
    return MAP_OF(t->mem, {"soql", shown(t, query)},
                  {"params", params.count ? map_finish(&params) : ABSENT});
}

void salesforce_translate(translation *t, origin *self, step_list *out)
{
    arena *mem = t->mem;
    value input = fields_typed(t, input_of(self), map_get(self->step, "extended_input_schema"));
    value object = field_shown(t, input, "sobject_name");
    value id = field_shown(t, input, "id");
    const char *action = NULL;
    value inputs;
    if (is_named(self, "search_sobjects_soql") || is_named(self, "search_sobjects_soql_v2")) {
        action = "salesforce.query";
        inputs = query_inputs(t, self);
    } else if (is_named(self, "search_sobjects")) {
        action = "salesforce.search";
        inputs = MAP_OF(mem, {"object", object}, {"where", record_of(t, input, false)},
                        {"fields", fields_of(t, self)}, {"limit", field_shown(t, input, "limit")});
    } else if (is_named(self, "get_custom_object")) {
        action = "salesforce.get";
        inputs = MAP_OF(mem, {"object", object}, {"id", id}, {"fields", fields_of(t, self)});
    } else if (is_named(self, "delete_sobject")) {
        action = "salesforce.delete";
        inputs = MAP_OF(mem, {"object", object}, {"id", id});
    } else if (is_named(self, "create_custom_object") || is_named(self, "update_sobject") ||
               is_named(self, "upsert_sobject")) {
        action = string_format(mem, "salesforce.%.6s", map_text(self->step, "name").ptr);
        inputs = MAP_OF(mem, {"object", object}, {"id", id},
                        {"key", field_shown(t, input, "query_field.primary_key")},
                        {"record", record_of(t, input, true)});
    } else {
        give_up(t, "this Salesforce action is not translated; write it for one record, and Galley "
                   "batches it");
        return;
    }
    if (object.kind == VALUE_OMIT && !is_named(self, "search_sobjects_soql_v2"))
        give_up(t, "the step has no `sobject_name`");
    need_connection(t, "salesforce");
    steps_add(t, out, MAP_OF(mem, {"id", id_if_read(self)}, {action, inputs}));
}

value salesforce_trigger(translation *t, origin *self)
{
    bool is_change = is_named(self, "updated_custom_object");
    if (!is_change && !is_named(self, "sobject_deleted"))
        return ABSENT;
    map_builder params = {.mem = t->mem};
    value input = input_of(self);
    expression where = bound_query(t, map_get(input, "query"), &params);
    need_connection(t, "salesforce");
    value inputs = MAP_OF(t->mem, {"object", field_shown(t, input, "sobject_name")},
                          {"fields", fields_of(t, self)},
                          {"where", where.kind == KIND_NULL ? ABSENT : shown(t, where)},
                          {"params", params.count ? map_finish(&params) : ABSENT},
                          {"since", field_shown(t, input, "since")});
    const char *every =
        string_format(t->mem, "%lldm", (long long)map_int(input, "___poll_interval", 5));
    return MAP_OF(t->mem, {is_change ? "salesforce.changes" : "salesforce.deletions", inputs},
                  {"every", value_string(every)});
}
