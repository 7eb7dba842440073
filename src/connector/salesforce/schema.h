/* schema.h: an object's fields, as `describe` gives them. Names match in any letter case. */
#pragma once

#include "base/dict.h"
#include "connector/salesforce/api.h"

typedef enum sf_type {
    SF_TEXT,
    SF_CHOICES, /* A multi-select picklist. */
    SF_ID,      /* The record's own, or a reference. */
    SF_NUMBER,
    SF_BOOL,
    SF_DATE,
    SF_DATETIME,
    SF_COMPOUND, /* An address or a location. */
    SF_FILE,
} sf_type;

typedef struct sf_field {
    const char *name;
    sf_type type;
    text relationship, parent; /* Of a reference. The parent is empty if there may be several. */
    bool is_external_id;
    bool is_key; /* An upsert can match on it. */
    bool is_unique;
    bool is_calculated;
    bool keeps_case; /* In comparisons. */
} sf_field;

typedef struct sf_object {
    const char *name;
    sf_field *fields;
    size_t field_count;
    dict by_name, by_relationship; /* Lower-case names to fields. */
    value description;
    sf_schema_cache *cache;
} sf_object;

sf_schema_cache *sf_schema_cache_make(void);
void sf_schema_cache_free(sf_schema_cache *cache);

/* For when a field has turned out not to be as it was described. */
void sf_schema_cache_clear(sf_schema_cache *cache);

/* The object lives in ctx->mem. Calls out unless the connection has asked in the last minutes. */
status sf_describe(context *ctx, text name, const sf_object **out, error *err);

/* NULL if absent. */
const sf_field *sf_field_find(const sf_object *object, text name);
const sf_field *sf_relationship_find(const sf_object *object, text name);

status sf_field_need(const sf_object *object, text name, const sf_field **out, error *err);

/* Follows a path such as Account.Owner.Email, and gives it in Salesforce's own spelling. */
status sf_path_resolve(context *ctx, const sf_object *object, text path, const sf_field **field,
                       text *spelled, error *err);

/* Checks a `fields` input. The list starts with Id. Given null, it has all fields but files. */
status sf_fields_resolve(context *ctx, const sf_object *object, value names, value *out,
                         error *err);

/* The list with `name` at its end, unless it is there already. */
value sf_names_with(arena *mem, value names, text name);
bool sf_names_have(value names, text name);
