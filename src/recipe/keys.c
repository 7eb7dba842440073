/* keys.c: the checks that galley.yaml and recipes share. */
#include "recipe/keys.h"

enum {
    LISTED_MAX = 24
};

void choices_offer(choices *known, text name)
{
    void **seen = dict_slot(&known->seen, known->mem, name);
    if (*seen)
        return;
    *seen = known;
    suggestion_offer(&known->nearest, name);
    if (known->count == 0)
        known->listed = text_string(known->mem, name);
    else if (known->count < LISTED_MAX)
        known->listed = string_format(known->mem, "%s, %.*s", known->listed, TEXT_ARGS(name));
    known->count++;
}

void choices_offer_all(choices *known, const char *const *names)
{
    for (; names && *names; names++)
        choices_offer(known, text_of(*names));
}

void choices_offer_fields(choices *known, const field_spec *fields)
{
    for (; fields && fields->name; fields++)
        choices_offer(known, text_of(fields->name));
}

const char *choices_advice(const choices *known)
{
    if (known->nearest.best.len > 0)
        return string_format(known->mem, "did you mean `%.*s`?", TEXT_ARGS(known->nearest.best));
    if (known->count == 0)
        return "there are none";
    if (known->count == 1)
        return string_format(known->mem, "there is only `%s`", known->listed);
    return string_format(known->mem, "use one of: %s%s", known->listed,
                         known->count > LISTED_MAX ? ", ..." : "");
}

bool names_include(const char *const *names, text name)
{
    for (; names && *names; names++)
        if (text_is(name, *names))
            return true;
    return false;
}

status keys_expect_map(const yaml_node *node, const char *what, error *err)
{
    if (yaml_is_null(node) || node->kind == YAML_MAP)
        return STATUS_OK;
    if (node->kind == YAML_LIST)
        return yaml_error(err, node->place, "%s must be a map, but this is a list; remove the `- `",
                          what);
    return yaml_error(err, node->place,
                      "%s must be a map; write `key: value`, with a space after the colon", what);
}

status keys_check(arena *mem, const yaml_node *node, const char *what, const char *const *known,
                  error *err)
{
    TRY(keys_expect_map(node, what, err));
    for (size_t i = 0; node && i < node->count; i++) {
        const yaml_node *key = node->keys[i];
        if (names_include(known, key->scalar))
            continue;
        choices right = {.mem = mem, .nearest.typed = key->scalar};
        choices_offer_all(&right, known);
        return yaml_error(err, key->place, "%s has no key `%s`; %s", what, key->scalar.ptr,
                          choices_advice(&right));
    }
    return STATUS_OK;
}

status keys_text(const yaml_node *map, const char *key, const char **out, error *err)
{
    const yaml_node *node = yaml_get(map, key);
    if (!node)
        return STATUS_OK;
    if (node->kind != YAML_SCALAR || node->scalar.len == 0)
        return yaml_error(err, node->place, "`%s` needs text; write it after the colon", key);
    *out = node->scalar.ptr;
    return STATUS_OK;
}

status keys_choice(arena *mem, const yaml_node *map, const char *key, const char *const *names,
                   size_t *out, error *err)
{
    const char *word = NULL;
    TRY(keys_text(map, key, &word, err));
    if (!word)
        return STATUS_OK;
    for (size_t i = 0; names[i]; i++) {
        if (strcmp(names[i], word) == 0) {
            *out = i;
            return STATUS_OK;
        }
    }
    choices right = {.mem = mem, .nearest.typed = text_of(word)};
    choices_offer_all(&right, names);
    return yaml_error(err, yaml_get(map, key)->place, "`%s` cannot be `%s`; %s", key, word,
                      choices_advice(&right));
}
