/* quota.c: shows vendors' quotas. */
#include "cli/quota.h"

#include "cli/output.h"
#include "value/map.h"

static int64_t remaining(const quota_row *quota)
{
    return quota->used < quota->limit ? quota->limit - quota->used : 0;
}

const char *quota_show(arena *mem, const quota_row *quota)
{
    return string_format(mem, "%s of %s %s left", show_count(mem, remaining(quota)),
                         show_count(mem, quota->limit), quota->slot.name);
}

value quotas_json(arena *mem, const quota_row *quotas, size_t count)
{
    value *items = arena_array(mem, value, count);
    for (size_t i = 0; i < count; i++)
        items[i] = MAP_OF(mem, {"connection", value_string(quotas[i].slot.connection)},
                          {"name", value_string(quotas[i].slot.name)},
                          {"used", value_int(mem, quotas[i].used)},
                          {"limit", value_int(mem, quotas[i].limit)},
                          {"remaining", value_int(mem, remaining(&quotas[i]))},
                          {"seen_at", value_time(quotas[i].seen_us, 0)});
    return value_list(items, count);
}

void quotas_print_seen(arena *mem, workspace_services *opened)
{
    size_t count = 0;
    const quota_row *quotas = services_quotas(opened, mem, &count);
    for (size_t i = 0; i < count; i++) {
        bool low = remaining(&quotas[i]) < quotas[i].limit / 10;
        print_styled(stdout, low ? STYLE_WARNING : STYLE_PLAIN, "%s has %s.\n",
                     quotas[i].slot.connection, quota_show(mem, &quotas[i]));
    }
}

value quotas_seen_json(arena *mem, workspace_services *opened)
{
    size_t count = 0;
    const quota_row *quotas = services_quotas(opened, mem, &count);
    return quotas_json(mem, quotas, count);
}
