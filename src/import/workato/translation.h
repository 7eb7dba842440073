/* translation.h: what the files that translate one Workato recipe share.
 *
 * Failure is sticky: whatever cannot be translated calls give_up and goes on with anything, and the
 * step that it was for becomes a `todo`. A recipe is translated twice, since a step's form depends
 * on what later steps read from it.
 */
#pragma once

#include "import/workato/package.h"
#include "value/map.h"

enum {
    NESTING_MAX = 200,
    QUERY_BYTES_MAX = 200000
};

/* Workato's `now` and `today` are in its own zone. */
#define NOW_IN_WORKATO "now().in_time_zone(\"America/Los_Angeles\")"

typedef enum binding_power {
    BINDS_OR = 1,
    BINDS_AND,
    BINDS_COMPARISON,
    BINDS_DEFAULT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_SIGN,
    BINDS_FULLY,
} binding_power;

typedef enum known_kind {
    KIND_UNKNOWN,
    KIND_NOT_FALSE, /* It may be null. */
    KIND_NULL,
    KIND_BOOL,
    KIND_TEXT,
    KIND_NUMBER,
    KIND_OTHER, /* Neither null nor false. */
} known_kind;

/* A piece of a Galley formula. */
typedef struct expression {
    const char *code;
    binding_power binds;
    known_kind kind;
    bool has_data; /* Its value may hold text that came from outside the recipe. */
    value shown;   /* A plainer way to write it in YAML than as a formula; else null. */
} expression;

typedef enum visibility {
    NOT_RUN,
    VISIBLE,
    IN_OTHER_BRANCH,
    LOOP_ENDED
} visibility;

/* A step that pills can point at. */
typedef struct origin {
    value step;
    const char *id;
    visibility state;
    bool is_read, is_read_whole, is_todo;
    map_builder fields_read; /* Of a Salesforce record, as paths. */
} origin;

typedef struct mapping {
    const char *list, *item; /* The code of a list that is being mapped, and its item's name. */
    const struct mapping *outer;
    int depth;
} mapping;

typedef struct translation {
    arena *mem;
    const package *package;
    const exported_recipe *recipe;
    const char *problem; /* Of the step at hand. */
    const char *warning;

    bool clears; /* A formula has said `clear`. */

    dict steps, origins, ids; /* Of origins: by address, by `as` and by id. */
    origin **begun;           /* In order. */
    size_t begun_count;
    const mapping *mapping;
    const origin *catching;
    map_builder *query_params; /* While a query is translated: pills in its texts go here. */
    const char **uncaught;     /* The ids of the `fail` steps within the `try` at hand. */
    size_t uncaught_count;
    int depth;

    map_builder *connections, *properties; /* Of the whole package. */
    size_t step_count, translated_count, skipped_count;
} translation;

typedef struct step_list {
    value *items;
    size_t count;
} step_list;

#define ABSENT ((value){.kind = VALUE_OMIT})

/* expression.c */
expression give_up(translation *t, const char *format, ...) PRINTF_LIKE(2);
expression expression_of(translation *t, binding_power binds, known_kind kind, const char *format,
                         ...) PRINTF_LIKE(4);
const char *operand(translation *t, expression e,
                    binding_power needed); /* In brackets if need be. */
expression expression_named(translation *t, const char *name);
expression constant_text(translation *t, text words);
expression as_condition(translation *t, expression e);
expression as_text(translation *t, expression e);
expression field_of(translation *t, expression base, text name);
expression join_parts(translation *t, const expression *parts, size_t count);
value shown(translation *t, expression e);

/* pills.c. Each reads the pill at the start of `*rest`, if there is one, and moves past it. */
bool pill_is_next(text rest);
expression pill_read(translation *t, text *rest);
origin *origin_named(translation *t, text as);
const char *variable_name(translation *t, const origin *of, text name);

/* ruby.c */
expression ruby_translate(translation *t, text formula);

/* ruby_methods.c. `names` has the keyword of each argument, or NULL. */
typedef struct ruby_call {
    expression receiver;
    text name;
    bool is_safe; /* &. */
    expression *args;
    const char **names;
    size_t count;
} ruby_call;

expression ruby_method(translation *t, const ruby_call *call);

/* fields.c */
/* A text being read, with values inserted in it. */
typedef struct text_parts {
    buf words; /* Since the last insertion. */
    expression *items;
    text *raw; /* For each item, its words; none for an insertion. */
    size_t count;
} text_parts;

void parts_insert(translation *t, text_parts *parts, expression inserted);
expression parts_finish(translation *t, text_parts *parts);

/* With the constants that the schema says are numbers or truths made so. */
value fields_typed(translation *t, value fields, value schema);
expression field_translate(translation *t, value field);
bool field_is_empty(value field);
value field_shown(translation *t, value input, const char *key); /* ABSENT if it is empty. */
expression condition_translate(translation *t, value condition);
value schema_parse(translation *t, value encoded); /* A list of fields. */

/* actions.c and salesforce.c. They add the steps for one action, or give up. */
void action_translate(translation *t, origin *self, step_list *out);
void salesforce_translate(translation *t, origin *self, step_list *out);
expression salesforce_output(translation *t, origin *of, value *path);
value salesforce_trigger(translation *t, origin *self);
void steps_add(translation *t, step_list *out, value step);
value id_if_read(const origin *self);
void need_connection(translation *t, const char *name);

/* trigger.c: adds `trigger:` or `inputs:` to the recipe. */
void trigger_translate(translation *t, origin *self, map_builder *recipe);
expression trigger_output(translation *t, origin *of, value *path);

/* steps.c: the whole recipe, as a value to write as YAML. */
value recipe_translate(translation *t);

static inline bool step_is(value step, const char *provider, const char *name)
{
    return text_is(map_text(step, "provider"), provider) &&
           (!name || text_is(map_text(step, "name"), name));
}

static inline bool is_set(value flag)
{
    return value_is_true(flag) || text_is(value_as_text(flag), "true");
}

/* Takes the first element off a pill's path if it is this name. */
bool path_take(value *path, const char *name);
