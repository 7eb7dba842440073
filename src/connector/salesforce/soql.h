/* soql.h: puts values into SOQL so that they stay values, and finds a statement's clauses. */
#pragma once

#include "value/value.h"

enum {
    SOQL_BYTES_MAX = 100000
};

/* Text is quoted, a time is a date or a datetime, and a list is bracketed, as IN wants it. */
status soql_add_literal(buf *out, arena *mem, value literal, error *err);

/* Replaces each `:name` outside quotes with the literal for that entry of `params`. */
status soql_bind(arena *mem, text soql, value params, text *out, error *err);

/* The outermost SELECT, in slices of the statement. */
typedef struct soql_parts {
    text select; /* Between SELECT and FROM. */
    text object;
    text from;  /* The object, with any alias or scope. */
    text where; /* Without the keyword. */
    text tail;  /* From WITH, GROUP BY, ORDER BY, LIMIT, OFFSET or FOR on. */
    value *fields;
    size_t field_count;
    bool has_subquery; /* In `select`, like the next. */
    bool has_function;
} soql_parts;

status soql_split(arena *mem, text soql, soql_parts *out, error *err);

/* "a,b,c" */
const char *soql_field_list(arena *mem, value names);

/* Either condition may be empty. */
const char *soql_where(arena *mem, text first, text second);
