/* board.c: opens the hub's state from the store, without serving it. */
#include "cli/board.h"

#include "cli/output.h"
#include "value/map.h"

static status open_hub(const invocation *call, bool writes, hub **out, error *err)
{
    return hub_open(&(hub_options){.start = ".", .environment = call->environment}, writes, out,
                    err);
}

status board_read(invocation *call, value (*view)(hub *h, arena *mem), value *out, error *err)
{
    hub *h = NULL;
    TRY(open_hub(call, false, &h, err));
    *out = view(h, call->mem);
    value problems = hub_problems_json(h, call->mem);
    hub_stop(h);
    for (size_t i = 0; i < list_count(problems); i++)
        print_styled(stderr, STYLE_WARNING, "%s\n",
                     board_cell(call->mem, problems.items[i], "message"));
    return STATUS_OK;
}

status board_switch(invocation *call, switch_kind kind, bool off, const char *state, error *err)
{
    hub *h = NULL;
    const char *name = call->arguments[0];
    TRY(open_hub(call, true, &h, err));
    status outcome = hub_switch(h, kind, name, off, err);
    hub_stop(h);
    TRY(outcome);
    if (call->json)
        print_json(MAP_OF(call->mem, {"name", value_string(name)}, {"state", value_string(state)}));
    else
        print(stdout, "%s is %s.%s\n", name, state, off ? " Its events still queue." : "");
    return STATUS_OK;
}

const char *board_cell(arena *mem, value row, const char *key)
{
    value cell = map_get(row, key);
    return cell.kind == VALUE_NUMBER ? show_count(mem, value_as_int(cell, 0))
                                     : text_string(mem, value_as_text(cell));
}
