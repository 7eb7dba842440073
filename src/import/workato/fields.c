/* fields.c: a step's inputs: texts with pills, formulas, list mappings and conditions. */
#include "format/json.h"
#include "import/workato/translation.h"

static void parts_add(translation *t, text_parts *parts, expression part, text words)
{
    size_t count = parts->count;
    arena_push(t->mem, parts->raw, count, words);
    arena_push(t->mem, parts->items, parts->count, part);
}

static void parts_end_words(translation *t, text_parts *parts)
{
    text words = text_copy(t->mem, buf_text(&parts->words));
    if (words.len > 0)
        parts_add(t, parts, constant_text(t, words), words);
    buf_truncate(&parts->words, 0);
}

void parts_insert(translation *t, text_parts *parts, expression inserted)
{
    parts_end_words(t, parts);
    parts_add(t, parts, inserted, (text){0});
}

static void add_parameter(translation *t, buf *query, expression bound)
{
    const char *name = string_format(t->mem, "p%zu", t->query_params->count + 1);
    map_put(t->query_params, text_of(name), shown(t, bound));
    buf_format(query, ":%s", name);
}

/* A query's text with a parameter for each pill, or for each quoted text that holds one. */
static expression bind_pills(translation *t, const text_parts *parts)
{
    buf query = buf_make(QUERY_BYTES_MAX);
    text_parts quoted = {.words = buf_make(QUERY_BYTES_MAX)};
    size_t quote_at = TEXT_ABSENT;
    map_builder *params = t->query_params;
    for (size_t i = 0; i < parts->count; i++) {
        text words = parts->raw[i];
        if (!words.ptr && quote_at == TEXT_ABSENT)
            add_parameter(t, &query,
                          expression_of(t, BINDS_FULLY, KIND_UNKNOWN, "workato_literal(%s)",
                                        parts->items[i].code));
        else if (!words.ptr)
            parts_insert(t, &quoted, parts->items[i]);
        for (size_t at = 0; words.ptr && at < words.len; at++) {
            bool is_escaped = words.ptr[at] == '\\' && at + 1 < words.len;
            bool is_quote = words.ptr[at] == '\'';
            buf_add(&query, text_slice(words, at, at + 1 + is_escaped));
            at += is_escaped;
            if (!is_quote) {
                buf_add(&quoted.words, text_slice(words, at, at + 1));
            } else if (quote_at == TEXT_ABSENT) {
                quote_at = query.len - 1;
                buf_truncate(&quoted.words, 0);
            } else if (quoted.count > 0) {
                buf_truncate(&query, quote_at);
                t->query_params = NULL;
                expression whole = parts_finish(t, &quoted);
                t->query_params = params;
                add_parameter(t, &query, whole);
                quoted = (text_parts){.words = buf_make(QUERY_BYTES_MAX)};
                quote_at = TEXT_ABSENT;
            } else {
                quote_at = TEXT_ABSENT;
            }
        }
    }
    if (quoted.count > 0 || buf_failed(&query))
        give_up(t, "a pill stands in a quoted text that does not end");
    buf_free(&quoted.words);
    return constant_text(t, buf_take(&query, t->mem));
}

expression parts_finish(translation *t, text_parts *parts)
{
    parts_end_words(t, parts);
    buf_free(&parts->words);
    return t->query_params ? bind_pills(t, parts) : join_parts(t, parts->items, parts->count);
}

static expression text_field(translation *t, text rest)
{
    text_parts parts = {.words = buf_make(rest.len)};
    while (rest.len > 0) {
        if (!text_starts_with(rest, TEXT("#{")) || !pill_is_next(text_slice(rest, 2, rest.len))) {
            if (text_starts_with(rest, TEXT("_dp('")))
                t->warning = "A pill stands here without #{ } around it, so it is kept as text.";
            buf_add_byte(&parts.words, rest.ptr[0]);
            rest = text_slice(rest, 1, rest.len);
            continue;
        }
        rest = text_slice(rest, 2, rest.len);
        expression pill = pill_read(t, &rest);
        if (!text_starts_with(rest, TEXT("}")))
            give_up(t, "a pill in a text is followed by a formula");
        text_cut(&rest, '}');
        /* A lone pill keeps its type. */
        if (rest.len == 0 && parts.count == 0 && parts.words.len == 0)
            return pill;
        parts_insert(t, &parts, pill);
    }
    return parts_finish(t, &parts);
}

static expression map_field(translation *t, value fields)
{
    map_builder entries = {.mem = t->mem};
    expression all = {.code = ""};
    for (size_t i = 0; i < fields.len; i++) {
        if (text_is(map_key(fields, i), "____source") || field_is_empty(map_item(fields, i)))
            continue;
        expression entry = field_translate(t, map_item(fields, i));
        all = expression_of(t, BINDS_FULLY, KIND_OTHER, "%s%s%s: %s", all.code,
                            entries.count ? ", " : "", constant_text(t, map_key(fields, i)).code,
                            entry.code);
        map_put(&entries, map_key(fields, i), shown(t, entry));
    }
    all = expression_of(t, BINDS_FULLY, KIND_OTHER, "{%s}", all.code);
    all.shown = map_finish(&entries);
    return all;
}

static expression list_mapping(translation *t, value fields)
{
    expression list = field_translate(t, map_get(fields, "____source"));
    mapping within = {
        .list = list.code, .outer = t->mapping, .depth = t->mapping ? t->mapping->depth + 1 : 1};
    within.item = within.depth == 1 ? "each" : string_format(t->mem, "each%d", within.depth);
    t->mapping = &within;
    expression row = map_field(t, fields);
    t->mapping = within.outer;
    const char *index = string_format(t->mem, "%s_index", within.item);
    const char *names = strstr(row.code, index)
                            ? string_format(t->mem, "(%s, %s)", within.item, index)
                            : within.item;
    return expression_of(t, BINDS_FULLY, KIND_OTHER, "(%s ?? []).map(%s => %s)",
                         operand(t, list, BINDS_SUM), names, row.code);
}

static expression list_field(translation *t, value list)
{
    value *items = arena_array(t->mem, value, list.len);
    expression all = {.code = ""};
    for (size_t i = 0; i < list.len; i++) {
        expression item = field_translate(t, list.items[i]);
        all =
            expression_of(t, BINDS_FULLY, KIND_OTHER, "%s%s%s", all.code, i ? ", " : "", item.code);
        items[i] = shown(t, item);
    }
    all = expression_of(t, BINDS_FULLY, KIND_OTHER, "[%s]", all.code);
    all.shown = value_list(items, list.len);
    return all;
}

bool field_is_empty(value field)
{
    return field.kind == VALUE_NULL ||
           (field.kind == VALUE_TEXT &&
            (field.len == 0 || text_is(text_trim(value_as_text(field)), "=")));
}

expression field_translate(translation *t, value field)
{
    text written = value_as_text(field);
    if (field_is_empty(field))
        return (expression){.code = "null", .binds = BINDS_FULLY, .kind = KIND_NULL};
    if (field.kind == VALUE_MAP)
        return map_find(field, TEXT("____source")) ? list_mapping(t, field) : map_field(t, field);
    if (field.kind == VALUE_LIST)
        return list_field(t, field);
    if (field.kind != VALUE_TEXT)
        return (expression){json_excerpt(t->mem, field, QUERY_BYTES_MAX), BINDS_SIGN,
                            field.kind == VALUE_BOOL ? KIND_BOOL : KIND_NUMBER, false, field};
    return written.ptr[0] == '=' ? ruby_translate(t, text_slice(written, 1, written.len))
                                 : text_field(t, written);
}

value field_shown(translation *t, value input, const char *key)
{
    value field = value_at_path(input, text_of(key));
    return field_is_empty(field) ? ABSENT : shown(t, field_translate(t, field));
}

value schema_parse(translation *t, value encoded)
{
    error err;
    if (encoded.kind == VALUE_TEXT && encoded.len &&
        json_parse(t->mem, value_as_text(encoded), &encoded, &err) != STATUS_OK)
        give_up(t, "a schema cannot be read: %s", err.message);
    return encoded.kind == VALUE_LIST ? encoded : value_list(NULL, 0);
}

static value convert_constant(value field, text type)
{
    text written = value_as_text(field);
    if ((text_is(type, "integer") || text_is(type, "number")) && number_is_valid(written))
        return value_number(written);
    if (text_is(type, "boolean") && (text_is(written, "true") || text_is(written, "false")))
        return value_bool(written.ptr[0] == 't');
    return field;
}

value fields_typed(translation *t, value fields, value schema)
{
    for (size_t i = 0; i < list_count(schema) && fields.kind == VALUE_MAP; i++) {
        text name = map_text(schema.items[i], "name");
        const value *given = map_find(fields, name);
        if (!given)
            continue;
        value typed = given->kind == VALUE_MAP
                          ? fields_typed(t, *given, map_get(schema.items[i], "properties"))
                          : convert_constant(*given, map_text(schema.items[i], "type"));
        fields = map_with(t->mem, fields, name, typed);
    }
    return fields;
}

static expression test_translate(translation *t, value test)
{
    static const struct {
        const char *operand, *form;
        binding_power binds;
    } TESTS[] = {
        {"present", "%s.present()", BINDS_FULLY},
        {"blank", "%s.blank()", BINDS_FULLY},
        {"is_true", "workato_equal(%s, true)", BINDS_FULLY},
        {"is_not_true", "!workato_equal(%s, true)", BINDS_SIGN},
        {"equals_to", "workato_equal(%s, %s)", BINDS_FULLY},
        {"not_equals_to", "!workato_equal(%s, %s)", BINDS_SIGN},
        {"greater_than", "workato_compare(%s, %s) > 0", BINDS_COMPARISON},
        {"less_than", "workato_compare(%s, %s) < 0", BINDS_COMPARISON},
        {"contains", "%s.include(%s) ?? false", BINDS_DEFAULT},
        {"not_contains", "%s.exclude(%s) ?? false", BINDS_DEFAULT},
        {"starts_with", "%s.starts_with(%s) ?? false", BINDS_DEFAULT},
        {"ends_with", "%s.ends_with(%s) ?? false", BINDS_DEFAULT},
        {"not_starts_with", "!(%s.starts_with(%s) ?? false)", BINDS_SIGN},
        {"not_ends_with", "!(%s.ends_with(%s) ?? false)", BINDS_SIGN},
    };
    for (size_t i = 0; i < COUNT_OF(TESTS); i++) {
        if (!text_is(map_text(test, "operand"), TESTS[i].operand))
            continue;
        expression left = field_translate(t, map_get(test, "lhs"));
        bool is_receiver = strstr(TESTS[i].form, "%s.") != NULL;
        const char *left_code = is_receiver ? operand(t, left, BINDS_FULLY) : left.code;
        return expression_of(t, TESTS[i].binds, KIND_BOOL, TESTS[i].form, left_code,
                             field_translate(t, map_get(test, "rhs")).code);
    }
    return give_up(t, "Galley has no condition like `%.*s`", TEXT_ARGS(map_text(test, "operand")));
}

expression condition_translate(translation *t, value condition)
{
    value tests = map_get(condition, "conditions");
    if (list_count(tests) == 0)
        return test_translate(t, condition);
    bool needs_all = !text_is(map_text(condition, "operand"), "or");
    expression all = test_translate(t, tests.items[0]);
    for (size_t i = 1; i < tests.len; i++)
        all = expression_of(t, needs_all ? BINDS_AND : BINDS_OR, KIND_BOOL, "%s %s %s", all.code,
                            needs_all ? "&&" : "||", test_translate(t, tests.items[i]).code);
    return all;
}
