/* test_file.h: a *.test.yaml file: for each test, what goes in, what the outside systems answer,
 * and what should come of it. */
#pragma once

#include "recipe/recipe.h"

typedef struct canned_reply {
    const yaml_node *step; /* A step's id, action or line. */
    value when;            /* What the inputs must hold; null for any. */
    value output, error;   /* `error` is null, or has `code` and `message`. */
    bool once;
} canned_reply;

typedef struct test_case {
    const char *name;
    yaml_place place;
    value inputs, events;
    int64_t now_us;
    canned_reply *replies;
    size_t reply_count;
    const yaml_node *expect;
} test_case;

typedef struct test_file {
    const char *path; /* As messages show it. */
    const char *recipe;
    test_case *cases;
    size_t count;
} test_file;

#define TEST_FILE_SUFFIX ".test.yaml"

status test_file_load(arena *mem, const workspace *space, const char *path, test_file *out,
                      error *err);

/* Whether `name` is the step's id, its action or its line. */
bool test_names_step(text name, const step *s);

/* Whether `actual` has all that `wanted` has: a map may have more keys, a list no more items. */
bool test_value_matches(arena *mem, value wanted, value actual);
