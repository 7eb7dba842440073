/* validate.c: fails a record with every reason at once, so that its data is fixed in one go.
 *
 * Cells of a file are text, so a text that holds a number or a date counts as one.
 */
#include "connector/validate/validate.h"

#include "format/json.h"
#include "formula/calendar.h"
#include "formula/contact.h"
#include "formula/method.h"
#include "formula/pattern.h"
#include "formula/unicode.h"
#include "value/decimal.h"

enum {
    EXCERPT_BYTES = 60,
    CHOICES_BYTES = 200
};

/* What one field must be. An absent part is null. */
typedef struct rule {
    text field;
    value required, type, format, pattern, min, max, min_length, max_length, one_of;
    text whole_pattern; /* Anchored at both ends. */
} rule;

typedef struct rules {
    rule *items;
    size_t count;
} rules;

static const field_spec RULE_PARTS[] = {
    {.name = "required", .type = FIELD_BOOL},
    {.name = "type",
     .type = FIELD_TEXT,
     .choices = (const char *const[]){"text", "number", "integer", "boolean", "date", "time",
                                      "email", "list", "map", NULL}},
    {.name = "format", .type = FIELD_TEXT},
    {.name = "pattern", .type = FIELD_TEXT},
    {.name = "min"},
    {.name = "max"},
    {.name = "min_length", .type = FIELD_INTEGER},
    {.name = "max_length", .type = FIELD_INTEGER},
    {.name = "one_of", .type = FIELD_LIST},
    {0},
};

static bool as_number(arena *mem, value v, text *out)
{
    return (v.kind == VALUE_TEXT || v.kind == VALUE_NUMBER) &&
           decimal_parse(mem, unicode_trim(value_as_text(v)), out);
}

static status as_time(arena *mem, value v, value format, value *out, error *err)
{
    if (v.kind == VALUE_TIME) {
        *out = v;
        return STATUS_OK;
    }
    if (v.kind != VALUE_TEXT && v.kind != VALUE_NUMBER)
        return error_set(err, STATUS_INVALID, "it is %s", value_kind_name(v));
    return time_read(mem, value_as_text(v), (time_reading){.format = value_as_text(format)}, out,
                     err);
}

/* Leaves it a number or a time. */
static status read_bound(arena *mem, value *bound, error *err)
{
    text number = {0};
    if (as_number(mem, *bound, &number))
        *bound = value_number(number);
    else if (bound->kind != VALUE_NULL && as_time(mem, *bound, VALUE_NIL, bound, err) != STATUS_OK)
        return error_set(err, STATUS_INVALID,
                         "`min` and `max` must be numbers, or dates like 2024-03-09");
    return STATUS_OK;
}

static status check_part_names(value given, error *err)
{
    for (size_t i = 0; i < map_count(given); i++)
        if (!field_find(RULE_PARTS, map_key(given, i)))
            return error_set(
                err, STATUS_INVALID,
                "there is no rule `%.*s`; the rules are required, type, format, pattern, "
                "min, max, min_length, max_length and one_of",
                TEXT_ARGS(map_key(given, i)));
    return STATUS_OK;
}

static status read_rule(arena *mem, text field, value given, rule *out, error *err)
{
    if (text_is(value_as_text(given), "required"))
        given = MAP_OF(mem, {"required", value_bool(true)});
    if (given.kind != VALUE_MAP)
        return error_set(err, STATUS_INVALID,
                         "write `required`, or a map such as { type: number, min: 0 }");
    TRY(check_part_names(given, err));
    TRY(fields_check(RULE_PARTS, given, err));
    rule r = {
        .field = field,
        .required = map_get(given, "required"),
        .type = map_get(given, "type"),
        .format = map_get(given, "format"),
        .pattern = map_get(given, "pattern"),
        .min = map_get(given, "min"),
        .max = map_get(given, "max"),
        .min_length = map_get(given, "min_length"),
        .max_length = map_get(given, "max_length"),
        .one_of = map_get(given, "one_of"),
    };
    TRY(read_bound(mem, &r.min, err));
    TRY(read_bound(mem, &r.max, err));
    if (r.pattern.kind != VALUE_NULL) {
        pattern *compiled = NULL;
        TRY(pattern_get(value_as_text(r.pattern), &compiled, err));
        r.whole_pattern =
            text_of(string_format(mem, "\\A(?:%.*s)\\z", TEXT_ARGS(value_as_text(r.pattern))));
    }
    *out = r;
    return STATUS_OK;
}

static status open_rules(context *ctx, target *t, error *err)
{
    value given = map_get(t->inputs, "rules");
    rules *all = arena_new(ctx->mem, rules);
    *all = (rules){arena_array(ctx->mem, rule, map_count(given)), map_count(given)};
    for (size_t i = 0; i < all->count; i++)
        if (read_rule(ctx->mem, map_key(given, i), map_item(given, i), &all->items[i], err) !=
            STATUS_OK)
            return error_prefix(err, "in the rules for %.*s: ", TEXT_ARGS(map_key(given, i)));
    t->state = all;
    return STATUS_OK;
}

typedef struct checking {
    arena *mem;
    const rule *rule;
    value found;
    writer reasons;
    size_t reason_count;
} checking;

static void add_reason(checking *c, const char *reason)
{
    writer_add(&c->reasons, c->reason_count++ ? TEXT("; ") : TEXT(""));
    writer_add(&c->reasons, c->rule->field);
    writer_add_byte(&c->reasons, ' ');
    writer_add(&c->reasons, text_of(reason));
}

static void must(checking *c, const char *verb, const char *object)
{
    add_reason(c, string_format(c->mem, "must %s %s, but is %s", verb, object,
                                json_excerpt(c->mem, c->found, EXCERPT_BYTES)));
}

/* What it should have been, or NULL if it is. */
static const char *type_missed(const checking *c, text type)
{
    value v = c->found;
    text read = {0};
    text whole = {0};
    bool truth = false;
    if (text_is(type, "number"))
        return as_number(c->mem, v, &read) ? NULL : "a number";
    if (text_is(type, "integer"))
        return as_number(c->mem, v, &read) && decimal_round(c->mem, read, 0, ROUND_FLOOR, &whole) &&
                       decimal_compare(read, whole) == 0
                   ? NULL
                   : "a whole number";
    if (text_is(type, "boolean"))
        return value_as_truth(v, &truth) ? NULL : "true or false";
    if (text_is(type, "email"))
        return v.kind == VALUE_TEXT && email_normalize(c->mem, value_as_text(v), &read)
                   ? NULL
                   : "an e-mail address";
    if (text_is(type, "text"))
        return v.kind == VALUE_TEXT ? NULL : "text";
    if (text_is(type, "list"))
        return v.kind == VALUE_LIST ? NULL : "a list";
    return text_is(type, "map") && v.kind != VALUE_MAP ? "a map" : NULL;
}

static void check_bound(checking *c, value measured, value bound, int wrong_side)
{
    if (bound.kind == VALUE_NULL)
        return;
    int order = (measured.time_us > bound.time_us) - (measured.time_us < bound.time_us);
    if (bound.kind == VALUE_NUMBER)
        order = decimal_compare(value_as_text(measured), value_as_text(bound));
    if (measured.kind != bound.kind || order == wrong_side)
        must(c, wrong_side < 0 ? "be at least" : "be at most",
             json_excerpt(c->mem, bound, EXCERPT_BYTES));
}

static void check_type_and_range(checking *c)
{
    const rule *r = c->rule;
    text type = value_as_text(r->type);
    uint8_t bound_kind = r->min.kind != VALUE_NULL ? r->min.kind : r->max.kind;
    const char *missed = type_missed(c, type);
    value measured = VALUE_NIL;
    text number = {0};
    error why;
    if (!missed && bound_kind == VALUE_NUMBER && as_number(c->mem, c->found, &number))
        measured = value_number(number);
    else if (!missed && bound_kind == VALUE_NUMBER)
        missed = "a number";
    if (missed) {
        must(c, "be", missed);
        return;
    }
    if ((bound_kind == VALUE_TIME || text_is(type, "date") || text_is(type, "time")) &&
        as_time(c->mem, c->found, r->format, &measured, &why) != STATUS_OK) {
        add_reason(c, string_format(c->mem, "must be a %s (%s)",
                                    text_is(type, "time") ? "time" : "date", why.message));
        return;
    }
    check_bound(c, measured, r->min, -1);
    check_bound(c, measured, r->max, 1);
}

static void check_length(checking *c)
{
    bool is_list = c->found.kind == VALUE_LIST;
    int64_t length = is_list ? c->found.len : (int64_t)unicode_length(value_as_text(c->found));
    int64_t least = value_as_int(c->rule->min_length, 0);
    int64_t most = value_as_int(c->rule->max_length, INT64_MAX);
    if (length < least || length > most)
        add_reason(c, string_format(c->mem, "must have at %s %lld %s, but has %lld",
                                    length < least ? "least" : "most",
                                    (long long)(length < least ? least : most),
                                    is_list ? "items" : "characters", (long long)length));
}

static bool is_same(arena *mem, value found, value choice)
{
    text a = {0};
    text b = {0};
    if (choice.kind == VALUE_NUMBER && as_number(mem, found, &a))
        return decimal_compare(a, value_as_text(choice)) == 0;
    return value_scalar_text(mem, found, &a) && value_scalar_text(mem, choice, &b) &&
           text_equal(a, b);
}

static void check_choices(checking *c)
{
    value choices = c->rule->one_of;
    for (size_t i = 0; i < list_count(choices); i++)
        if (is_same(c->mem, c->found, choices.items[i]))
            return;
    if (choices.kind == VALUE_LIST)
        must(c, "be one of", json_excerpt(c->mem, choices, CHOICES_BYTES));
}

static status check_pattern(checking *c, error *err)
{
    if (c->rule->pattern.kind == VALUE_NULL)
        return STATUS_OK;
    pattern *compiled = NULL;
    text subject = {0};
    bool matches = false;
    TRY(pattern_get(c->rule->whole_pattern, &compiled, err));
    if (value_scalar_text(c->mem, c->found, &subject))
        TRY(pattern_search(compiled, subject, 0, &matches, err));
    if (!matches)
        must(c, "match",
             string_format(c->mem, "/%.*s/", TEXT_ARGS(value_as_text(c->rule->pattern))));
    return STATUS_OK;
}

static status check_field(checking *c, value record, error *err)
{
    const value *direct = map_find(record, c->rule->field);
    c->found = direct ? *direct : value_at_path(record, c->rule->field);
    if (!direct && c->found.kind == VALUE_NULL && record.map->shape->loose_keys &&
        !memchr(c->rule->field.ptr, '.', c->rule->field.len)) {
        add_reason(c, "is not a column of this file");
    } else if (c->found.kind != VALUE_BOOL && value_is_blank(c->found)) {
        if (value_is_true(c->rule->required))
            add_reason(c, "is required");
    } else {
        check_type_and_range(c);
        check_length(c);
        check_choices(c);
        return check_pattern(c, err);
    }
    return STATUS_OK;
}

static status validate(const target *t, arena *mem, value inputs, value *out, error *err)
{
    const rules *all = t->state;
    value record = map_get(inputs, "record");
    checking c = {.mem = mem, .reasons.mem = mem};
    for (c.rule = all->items; c.rule < all->items + all->count; c.rule++)
        TRY(check_field(&c, record, err));
    if (c.reason_count == 0) {
        *out = record;
        return STATUS_OK;
    }
    error_format(err, STATUS_INVALID, "%.*s", (int)c.reasons.len, c.reasons.bytes);
    error_code(err, "validation");
    return STATUS_INVALID;
}

static const field_spec INPUTS[] = {
    {.name = "record", .type = FIELD_MAP, .required = true, .help = "What to check."},
    {.name = "rules",
     .type = FIELD_MAP,
     .required = true,
     .batch_wide = true,
     .help =
         "For each field or dotted path, `required` or a map of: required, type, format, pattern, "
         "min, max, min_length, max_length, one_of. A blank field need only meet `required`."},
    {0},
};

static const action_spec VALIDATE = {
    .name = "validate",
    .summary =
        "Fails a record that breaks the rules, with every reason at once; else gives it unchanged.",
    .batching = "One pass over the batch.",
    .example = "- validate:\n"
               "    record: { email: ann@example.com, age: '41' }\n"
               "    rules:\n"
               "      email: { required: true, type: email }\n"
               "      age: { type: integer, min: 0, max: 130 }\n",
    .inputs = INPUTS,
    .open = open_rules,
    .compute = validate,
};

const connector_spec VALIDATE_CONNECTOR = {
    .name = "validate",
    .summary = "Checks records against rules.",
    .settings = (const field_spec[]){{0}},
    .actions = (const action_spec *const[]){&VALIDATE, NULL},
    .works_without_connection = true,
};
