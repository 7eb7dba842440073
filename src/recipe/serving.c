/* serving.c: the keys of a recipe and its trigger that only the hub acts on. */
#include "recipe/loader.h"

enum {
    BACKLOG_DEFAULT = 1000000,
    BACKLOG_MAX = 10000000
};

static status read_duration(loader *l, const yaml_node *map, const char *key, int64_t *out_us,
                            error *err)
{
    const yaml_node *node = yaml_get(map, key);
    value written = VALUE_NIL;
    if (node) {
        TRY(scope_constant(l, node,
                           &(field_spec){.name = key, .type = FIELD_DURATION, .required = true},
                           &written, err));
        duration_parse(written, out_us);
    }
    return STATUS_OK;
}

status serving_load(loader *l, const yaml_node *root, error *err)
{
    serving *out = &l->out->serving;
    const char *name = NULL;
    TRY(keys_text(root, "group", &name, err));
    /* Each project has a group of its own name, which galley.yaml may leave out. */
    bool implied = !name || strcmp(name, l->out->project) == 0;
    status found =
        group_load(l->mem, l->space, name ? name : l->out->project, implied, &out->group, err);
    if (found == STATUS_NOT_FOUND)
        return yaml_error(err, yaml_get(root, "group")->place, "%s", err->message);
    TRY(found);

    const yaml_node *trigger = yaml_get(root, "trigger");
    int64_t batch_max = (int64_t)out->group.package_size;
    int64_t backlog_max = BACKLOG_DEFAULT;
    TRY(scope_count(l, trigger, "max_batch", PACKAGE_SIZE_MAX, &batch_max, err));
    TRY(scope_count(l, trigger, "max_backlog", BACKLOG_MAX, &backlog_max, err));
    out->batch_max =
        (size_t)batch_max < out->group.package_size ? (size_t)batch_max : out->group.package_size;
    out->backlog_max = (size_t)backlog_max;
    TRY(read_duration(l, trigger, "max_wait", &out->wait_max_us, err));
    TRY(timing_load_active(l, root, err));
    return read_duration(l, root, "timeout", &out->timeout_us, err);
}

status serving_load_events(loader *l, step *loop, error *err)
{
    serving *out = &l->out->serving;
    const yaml_node *dedupe = yaml_get(loop->node, "dedupe");
    const yaml_node *version = yaml_get(loop->node, "version");
    if (dedupe)
        TRY(scope_compile(l, dedupe, &out->dedupe, err));
    if (dedupe && formula_constant_value(out->dedupe))
        return yaml_error(err, dedupe->place,
                          "`dedupe` is the same for every event, so all but the first would be "
                          "dropped; write a formula such as `=event.body.id`");
    if (version)
        TRY(scope_compile(l, version, &out->version, err));
    if (version && !loop->loop.key)
        return yaml_error(err, version->place,
                          "`version` counts for each `key:`; add one to the trigger");
    if (out->group.order == ORDER_KEY && !loop->loop.key)
        return yaml_error(err, loop->place,
                          "the group `%s` keeps order by key; add `key:` to the trigger",
                          out->group.name);
    loop->loop.stop_on_error = loop->loop.stop_on_error || out->group.order == ORDER_STRICT;
    return STATUS_OK;
}
