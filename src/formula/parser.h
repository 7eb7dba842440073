/* parser.h: what the parts of the compiler share. A NULL node means failure, with `err` set. */
#pragma once

#include "formula/method.h"

typedef struct parser {
    arena *mem;
    const formula_scope *scope;
    error *err;
    formula *result;
    uint32_t *reads;
    size_t read_count;
    const yaml_node *source; /* The node being compiled. */
    text input;              /* Its text, if it is a scalar. */
    size_t at;
    int nesting;
    text locals[FORMULA_LOCALS_MAX];
    uint32_t local_count;
} parser;

typedef struct node_list {
    const node **items;
    size_t count;
} node_list;

/* compile.c */
void parser_report(parser *p, size_t offset, const char *format, ...) PRINTF_LIKE(3);
#define parser_fail(p, offset, ...) (parser_report((p), (offset), __VA_ARGS__), NULL)

/* Copies `draft`, or gives a constant in its place if it can be worked out now. */
const node *node_make(parser *p, size_t offset, node draft, const node *const *items, size_t count);
const node *node_constant(parser *p, size_t offset, value constant);

/* From keys and values in turn. */
const node *node_around(parser *p, node draft, const node *inner); /* Placed where `inner` is. */
const node *node_map(parser *p, size_t offset, node_list pairs);

/* scanner.c. The `take` functions skip white space, and consume only what they find. */
size_t parser_skip_space(parser *p); /* Gives the new offset. */
char parser_peek(parser *p);         /* NUL at the end. */
bool parser_take(parser *p, const char *symbol);
bool parser_take_word(parser *p, const char *word);
text parser_take_name(parser *p); /* Empty if there is none. */
const node *parse_number(parser *p);
const node *parse_string(parser *p);
const node *parse_pattern(parser *p);

/* Says what was expected and what stands there instead. Gives NULL. */
const node *parser_expected(parser *p, const char *what);

/* parser.c */
const node *parse_expression(parser *p);

/* Adds a key and a value to `pairs`. */
bool parse_pair(parser *p, node_list *pairs);

/* parser_call.c: what follows "name(". `receiver` is NULL for a function. */
const node *parse_call(parser *p, size_t offset, text name, const node *receiver);
