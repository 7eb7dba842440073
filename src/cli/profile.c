/* profile.c: one line for each part of a step that took time, in the recipe's order. */
#include "cli/profile.h"

#include "cli/table.h"
#include "os/file.h"
#include "value/map.h"

enum {
    MICROSECOND_NS = 1000
};

static const char *const PART_NAMES[PROFILE_PARTS] = {
    [PROFILE_OWN] = "computing", [PROFILE_READING] = "reading", [PROFILE_BATCHES] = "batches"};

typedef struct share {
    const step *at; /* NULL for the job's own. */
    const char *part;
    int64_t time_us;
} share;

static share *list_shares(arena *mem, const recipe *loaded, profile *measured, size_t *count)
{
    share *shares = NULL;
    for (size_t i = 0; i < loaded->step_count; i++) {
        for (profile_part part = 0; part < PROFILE_PARTS; part++) {
            int64_t spent_ns = *profile_counter(measured, i, part);
            if (spent_ns > 0)
                arena_push(
                    mem, shares, *count,
                    (share){loaded->all_steps[i], PART_NAMES[part], spent_ns / MICROSECOND_NS});
        }
    }
    arena_push(mem, shares, *count,
               (share){NULL, "publishing files", measured->publishing_ns / MICROSECOND_NS});
    return shares;
}

value profile_json(arena *mem, const recipe *loaded, profile *measured)
{
    size_t count = 0;
    const share *shares = list_shares(mem, loaded, measured, &count);
    value *rows = arena_array(mem, value, count);
    for (size_t i = 0; i < count; i++) {
        const step *at = shares[i].at;
        rows[i] = MAP_OF(mem, {"file", value_string(at ? at->place.file->name : NULL)},
                         {"line", at ? value_int(mem, at->place.line) : VALUE_NIL},
                         {"action", value_string(at ? at->name : NULL)},
                         {"part", value_string(shares[i].part)},
                         {"time_us", value_int(mem, shares[i].time_us)});
    }
    return value_list(rows, count);
}

static const char *place_of(arena *mem, const recipe *loaded, const step *at)
{
    if (at->place.file == loaded->root->place.file)
        return string_format(mem, "%u", at->place.line);
    return string_format(mem, "%s:%u", path_name(at->place.file->name), at->place.line);
}

void profile_print(arena *mem, const recipe *loaded, profile *measured)
{
    size_t count = 0;
    const share *shares = list_shares(mem, loaded, measured, &count);
    int64_t total_us = 0;
    for (size_t i = 0; i < count; i++)
        total_us += shares[i].time_us;

    table rows = TABLE(mem, ">Line", "Step", "Spent on", ">Time", ">Share");
    rows.indent = 2;
    for (const share *each = shares; each < shares + count; each++) {
        double percent = total_us ? 100.0 * (double)each->time_us / (double)total_us : 0;
        TABLE_ROW(&rows, each->at ? place_of(mem, loaded, each->at) : "",
                  each->at ? each->at->name : "", each->part, show_duration(mem, each->time_us),
                  string_format(mem, "%.0f%%", percent));
    }
    print_styled(stdout, STYLE_BOLD, "\nWhere the time went, added up over all threads\n");
    table_print(&rows, stdout);
}
