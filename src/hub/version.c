/* version.c: an equal version is not stale, since a source may send several events for one. */
#include "hub/version.h"

#include "base/dict.h"
#include "value/decimal.h"

static bool is_older(arena *mem, value a, value b)
{
    if (a.kind == VALUE_TIME && b.kind == VALUE_TIME)
        return a.time_us < b.time_us;
    text first = {0};
    text second = {0};
    if (decimal_parse(mem, value_as_text(a), &first) &&
        decimal_parse(mem, value_as_text(b), &second))
        return decimal_compare(first, second) < 0;
    return a.kind == VALUE_TEXT && b.kind == VALUE_TEXT &&
           text_compare(value_as_text(a), value_as_text(b)) < 0;
}

const bool *versions_find_stale(arena *mem, const event_row *events, const value *applied,
                                size_t count)
{
    bool *is_stale = arena_array(mem, bool, count);
    dict newest = {0};
    for (size_t i = 0; i < count; i++) {
        if (events[i].version.kind == VALUE_NULL)
            continue;
        text key = {(const char *)&events[i].key_hash, sizeof events[i].key_hash};
        const value **known = (const value **)dict_slot(&newest, mem, key);
        is_stale[i] = is_older(mem, events[i].version, *known ? **known : applied[i]);
        if (!is_stale[i])
            *known = &events[i].version;
    }
    return is_stale;
}
