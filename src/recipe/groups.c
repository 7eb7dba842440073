/* groups.c: reads a group from galley.yaml. */
#include "recipe/groups.h"

#include "recipe/keys.h"

const char *const ORDER_NAMES[] = {"any", "key", "strict", NULL};
const char *const PRIORITY_NAMES[] = {"high", "medium", "low", NULL};

static const char *const GROUP_KEYS[] = {"order",      "priority",    "package_size",
                                         "batch_size", "concurrency", NULL};

enum {
    PACKAGE_SIZE_DEFAULT = 10000,
    CONCURRENCY_MAX = 64
};

static status read_count(const yaml_node *node, const char *key, int64_t max, size_t *out,
                         error *err)
{
    const yaml_node *written = yaml_get(node, key);
    int64_t count = 0;
    if (!written)
        return STATUS_OK;
    if (!text_to_int(written->scalar, &count) || count < 1 || count > max)
        return yaml_error(err, written->place, "`%s` must be a whole number from 1 to %lld", key,
                          (long long)max);
    *out = (size_t)count;
    return STATUS_OK;
}

static status refuse_unknown(arena *mem, const yaml_node *all, const char *name, error *err)
{
    choices known = {.mem = mem, .nearest.typed = text_of(name)};
    for (size_t i = 0; all && i < all->count; i++)
        choices_offer(&known, all->keys[i]->scalar);
    return error_set(err, STATUS_NOT_FOUND, "there is no group `%s`; %s", name,
                     known.count ? choices_advice(&known)
                                 : "declare it under `groups:` in galley.yaml");
}

status group_load(arena *mem, const workspace *space, const char *name, bool implied, group *out,
                  error *err)
{
    const yaml_node *all = yaml_get(space->config, "groups");
    if (all)
        TRY(keys_expect_map(all, "`groups`", err));
    const yaml_node *node = yaml_get(all, name);
    if (!node && !implied)
        return refuse_unknown(mem, all, name, err);

    group loaded = {.name = name, .package_size = PACKAGE_SIZE_DEFAULT};
    size_t order = ORDER_ANY;
    size_t rank = PRIORITY_MEDIUM;
    if (node) {
        TRY(keys_check(mem, node, "a group", GROUP_KEYS, err));
        TRY(keys_choice(mem, node, "order", ORDER_NAMES, &order, err));
        TRY(keys_choice(mem, node, "priority", PRIORITY_NAMES, &rank, err));
        TRY(read_count(node, "package_size", PACKAGE_SIZE_MAX, &loaded.package_size, err));
        TRY(read_count(node, "batch_size", PACKAGE_SIZE_MAX, &loaded.batch_size, err));
        TRY(read_count(node, "concurrency", CONCURRENCY_MAX, &loaded.concurrency, err));
    }
    loaded.order = (group_order)order;
    loaded.priority = (priority)rank;
    *out = loaded;
    return STATUS_OK;
}
