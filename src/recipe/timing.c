/* timing.c: reads the keys that say when a recipe runs: `schedule`, `every` and `active`. */
#include "formula/calendar.h"
#include "recipe/loader.h"

#define POLL_INTERVAL_DEFAULT_US (60 * SECOND_US)
#define POLL_INTERVAL_MIN_US (100 * MILLISECOND_US)
#define POLL_INTERVAL_MAX_US (366 * DAY_US)

status timing_load_schedule(loader *l, const yaml_node *trigger, const yaml_node *head, error *err)
{
    static const char *const BESIDE[] = {"max_backlog", NULL};
    action_use *use = &l->out->trigger;
    TRY(action_load(l, trigger, head, BESIDE, true, use, err));
    const yaml_node *given = yaml_get(trigger, "schedule");
    for (size_t i = 0; i < given->count; i++)
        TRY(scope_constant(l, given->items[i], &(field_spec){.name = given->keys[i]->scalar.ptr},
                           &(value){0}, err));

    value slots[SLOT_FIRST_FREE] = {[SLOT_PROPERTY] = l->space->properties};
    value inputs = VALUE_NIL;
    TRY(formula_eval(use->inputs, &(formula_env){.mem = l->mem, .slots = slots}, &inputs, err));
    timetable *table = arena_new(l->mem, timetable);
    const char *blamed = "";
    if (fields_check(use->spec->inputs, inputs, err) != STATUS_OK ||
        timetable_read(l->mem, inputs, table, &blamed, err) != STATUS_OK)
        return yaml_locate(err, (yaml_get(given, blamed) ? yaml_get(given, blamed) : head)->place);
    l->out->serving.timetable = table;
    return STATUS_OK;
}

status timing_load_polling(loader *l, const yaml_node *trigger, error *err)
{
    static const field_spec EVERY = {.name = "every", .type = FIELD_DURATION, .required = true};
    const action_spec *spec = l->out->trigger.spec;
    const yaml_node *node = yaml_get(trigger, "every");
    if (!spec->polls)
        return node ? yaml_error(err, node->place,
                                 "this trigger is not polled, so `every` has no use; remove it")
                    : STATUS_OK;
    int64_t *out_us = &l->out->serving.poll_interval_us;
    *out_us = spec->poll_interval_us ? spec->poll_interval_us : POLL_INTERVAL_DEFAULT_US;
    if (!node)
        return STATUS_OK;
    value written = VALUE_NIL;
    TRY(scope_constant(l, node, &EVERY, &written, err));
    (void)duration_parse(written, out_us);
    if (*out_us < POLL_INTERVAL_MIN_US || *out_us > POLL_INTERVAL_MAX_US)
        return yaml_error(err, node->place, "`every` must be from 100ms to 366d");
    return STATUS_OK;
}

static status add_days(arena *mem, active_hours *hours, text written, error *err)
{
    return cron_parse_field(CRON_WEEKDAY, written, &hours->weekdays, err);
}

/* Reads one text or a list of them, each of which may hold several between commas. */
static status read_each(loader *l, const yaml_node *node, const char *key, const char *preset,
                        status (*add)(arena *, active_hours *, text, error *), active_hours *hours,
                        error *err)
{
    const yaml_node *given = yaml_get(node, key);
    value written = value_string(preset);
    if (given)
        TRY(scope_constant(l, given, &(field_spec){.name = key, .required = true}, &written, err));
    value all = field_names(&written);
    yaml_place place = (given ? given : node)->place;
    if (all.len == 0)
        return yaml_error(err, place, "with no `%s` the recipe would never run; list some", key);
    for (size_t i = 0; i < all.len; i++) {
        text rest = value_as_text(all.items[i]);
        do {
            if (add(l->mem, hours, text_trim(text_cut(&rest, ',')), err) != STATUS_OK)
                return yaml_locate(err, place);
        } while (rest.len > 0);
    }
    return STATUS_OK;
}

status timing_load_active(loader *l, const yaml_node *root, error *err)
{
    static const char *const KEYS[] = {"days", "hours", "time_zone", NULL};
    static const field_spec ZONE = {.name = "time_zone", .type = FIELD_TEXT, .required = true};
    const yaml_node *node = yaml_get(root, "active");
    if (!node)
        return STATUS_OK;
    TRY(keys_check(&l->scratch, node, "`active`", KEYS, err));
    active_hours *hours = arena_new(l->mem, active_hours);
    hours->zone = TEXT("UTC");
    const yaml_node *zone = yaml_get(node, "time_zone");
    if (zone) {
        value name = VALUE_NIL;
        TRY(scope_constant(l, zone, &ZONE, &name, err));
        hours->zone = value_as_text(name);
        if (!zone_offset_at(hours->zone, 0, &(int32_t){0})) {
            zone_error(hours->zone, err);
            return yaml_locate(err, zone->place);
        }
    }
    TRY(read_each(l, node, "days", "*", add_days, hours, err));
    TRY(read_each(l, node, "hours", "0-24", active_hours_add, hours, err));
    l->out->serving.active = hours;
    return STATUS_OK;
}
