/* incidents.c: see incidents.h. */
#include "hub/incidents.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"
#include "engine/summary.h"
#include "value/map.h"

/* What stands before the subject and after it. */
static const char *const HEADLINES[][2] = {
    [ALERT_FAILED_JOB] = {"a job of", " failed"},
    [ALERT_BLOCKED_GROUP] = {"the group", " is blocked"},
    [ALERT_BROKEN_CONNECTION] = {"the connection", " is broken"},
    [ALERT_BUDGET] = {"the budget", " is running out"},
    [ALERT_QUIET_TRIGGER] = {"the trigger of", " has gone quiet"},
};

static void copy_into(char *room, size_t room_bytes, text words)
{
    words = text_clip(words, room_bytes - 1);
    (void)snprintf(room, room_bytes, "%.*s", (int)text_utf8_prefix(words), words.ptr);
}

static incident *add_incident(incidents *all, const incident *added)
{
    all->items = heap_resize(all->items, (all->count + 1) * sizeof *all->items);
    all->items[all->count] = *added;
    return &all->items[all->count++];
}

static incident *find_or_open(incidents *all, const sighting *seen, int64_t now_us)
{
    incident opened = {
        .kind = seen->kind, .degree = seen->degree, .first_us = now_us, .news_us = now_us};
    copy_into(opened.subject, sizeof opened.subject, text_of(seen->subject));
    for (size_t i = 0; i < all->count; i++) {
        incident *known = &all->items[i];
        if (known->kind == seen->kind && !known->is_over &&
            strcmp(known->subject, opened.subject) == 0)
            return known;
    }
    if (all->count >= INCIDENTS_MAX)
        return NULL;
    all->has_changed = true;
    return add_incident(all, &opened);
}

void incidents_see(incidents *all, const sighting *seen, int64_t now_us)
{
    incident *it = find_or_open(all, seen, now_us);
    if (!it)
        return;
    if (seen->degree > it->degree) {
        it->degree = seen->degree;
        it->news_us = it->news_us ? it->news_us : now_us;
        all->has_changed = true;
    }
    it->count += seen->kind == ALERT_FAILED_JOB;
    it->last_us = now_us;
    it->job = seen->job;
    copy_into(it->message, sizeof it->message, text_of(seen->message));
}

static void drop_closed(incidents *all)
{
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++)
        if (!all->items[i].is_over || all->items[i].news_us)
            all->items[kept++] = all->items[i];
    all->count = kept;
}

void incidents_age(incidents *all, const alert_rule *rule, int64_t now_us)
{
    for (size_t i = 0; i < all->count; i++) {
        incident *it = &all->items[i];
        if (it->is_over || it->news_us || now_us - it->last_us <= rule->calm_us)
            continue;
        it->is_over = all->has_changed = true;
        it->news_us = rule->tells_resolved ? now_us : 0;
    }
    drop_closed(all);
}

void incidents_mark_told(incidents *all)
{
    for (size_t i = 0; i < all->count; i++)
        all->items[i].news_us = 0;
    all->has_changed = true;
    drop_closed(all);
}

static const char *headline(arena *mem, const incident *it)
{
    const char *before = it->count > 1 ? string_format(mem, "%" PRId64 " jobs of", it->count)
                                       : HEADLINES[it->kind][0];
    return string_format(mem, "%s%s %s%s", it->is_over ? "resolved: " : "", before, it->subject,
                         HEADLINES[it->kind][1]);
}

static value incident_json(arena *mem, const incident *it)
{
    return value_copy(mem, MAP_OF(mem, {"kind", value_string(ALERT_KIND_NAMES[it->kind])},
                                  {"subject", value_string(it->subject)},
                                  {"resolved", value_bool(it->is_over)},
                                  {"since", value_time(it->first_us, 0)},
                                  {"job_id", it->job ? summary_id_json(mem, it->job) : VALUE_NIL},
                                  {"failed_jobs", value_int(mem, it->count)},
                                  {"message", value_string(it->message)}));
}

value incidents_alert(const incidents *all, const alert_rule *rule, arena *mem,
                      const char *environment, int64_t now_us)
{
    const incident **news = NULL;
    size_t count = 0;
    bool is_due = false;
    for (size_t i = 0; i < all->count; i++) {
        const incident *it = &all->items[i];
        if (it->news_us)
            arena_push(mem, news, count, it);
        is_due = is_due || (it->news_us && now_us - it->news_us >= rule->gather_us);
    }
    if (!is_due || count == 0)
        return VALUE_NIL;

    const char *more = count > 1 ? string_format(mem, ", and %zu more", count - 1) : "";
    const char *title =
        string_format(mem, "Galley (%s): %s%s", environment, headline(mem, news[0]), more);
    value *problems = arena_array(mem, value, count);
    buf words = buf_make(4 * MIB);
    buf_format(&words, "%s\n", title);
    for (size_t i = 0; i < count; i++) {
        problems[i] = incident_json(mem, news[i]);
        buf_format(&words, "\n- %s", headline(mem, news[i]));
        if (!news[i]->is_over)
            buf_format(&words, ": %s", news[i]->message);
        if (!news[i]->is_over && news[i]->job)
            buf_format(&words, "\n  galley jobs show %" PRId64, news[i]->job);
    }
    buf_add_byte(&words, '\n');
    return MAP_OF(mem, {"title", value_string(title)}, {"text", value_text(buf_take(&words, mem))},
                  {"environment", value_string(environment)},
                  {"problems", value_list(problems, count)});
}

value incidents_save(const incidents *all, arena *mem)
{
    value *items = arena_array(mem, value, all->count);
    for (size_t i = 0; i < all->count; i++) {
        const incident *it = &all->items[i];
        items[i] = MAP_OF(mem, {"incident", incident_json(mem, it)},
                          {"degree", value_int(mem, it->degree)},
                          {"news_us", value_int(mem, it->news_us)});
    }
    return value_list(items, all->count);
}

/* Each counts as just seen, which gives a hub that has restarted the time to see it again. */
void incidents_restore(incidents *all, value saved, int64_t now_us)
{
    for (size_t i = 0; i < list_count(saved); i++) {
        value shown = map_get(saved.items[i], "incident");
        incident it = {.job = map_int(shown, "job_id", 0),
                       .count = map_int(shown, "failed_jobs", 0),
                       .degree = map_int(saved.items[i], "degree", 0),
                       .first_us = map_get(shown, "since").time_us,
                       .last_us = now_us,
                       .news_us = map_int(saved.items[i], "news_us", 0),
                       .is_over = value_is_true(map_get(shown, "resolved"))};
        for (alert_kind kind = 0; kind < ALERT_KIND_COUNT; kind++)
            if (text_is(map_text(shown, "kind"), ALERT_KIND_NAMES[kind]))
                it.kind = kind;
        copy_into(it.subject, sizeof it.subject, map_text(shown, "subject"));
        copy_into(it.message, sizeof it.message, map_text(shown, "message"));
        add_incident(all, &it);
    }
}

void incidents_free(incidents *all)
{
    free(all->items);
    *all = (incidents){0};
}
