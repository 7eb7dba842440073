/* probe.c: tries a connector's actions, for a deep connection test. */
#include "connector/probe.h"

#include <sodium.h>

#include "base/encoding.h"

static status ignore(void *self, value record, error *err)
{
    return STATUS_OK;
}

value probe_action(probe *p, const action_spec *action, value inputs)
{
    error err;
    value output = VALUE_NIL;
    status outcome = action_run_once(p->ctx, action, inputs, &output, &err);
    if (outcome == STATUS_OK)
        outcome = records_each(p->ctx, output, ignore, NULL, &err);
    p->report->add(p->report, action->name, outcome == STATUS_OK ? NULL : err.message);
    return outcome == STATUS_OK ? output : VALUE_NIL;
}

value probe_name(probe *p)
{
    char random[8];
    randombytes_buf(random, sizeof random);
    text suffix = hex_encode(p->ctx->mem, (text){random, sizeof random});
    return value_string(string_format(p->ctx->mem, "galley-test-%s", suffix.ptr));
}
