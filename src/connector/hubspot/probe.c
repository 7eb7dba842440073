/* probe.c: `galley connection test` for HubSpot. */
#include "connector/probe.h"
#include "connector/hubspot/api.h"

static value on(probe *p, const char *object, const action_spec *action, value inputs)
{
    return probe_action(p, action,
                        map_with(p->ctx->mem, inputs, TEXT("object"), value_string(object)));
}

static void try_links(probe *p, value contact_id)
{
    arena *mem = p->ctx->mem;
    value company = on(p, "companies", &HUBSPOT_CREATE,
                       MAP_OF(mem, {"record", MAP_OF(mem, {"name", probe_name(p)})}));
    if (company.kind == VALUE_NULL)
        return;
    value link = MAP_OF(mem, {"id", contact_id}, {"to_object", value_string("companies")},
                        {"to_id", map_get(company, "id")});
    on(p, "contacts", &HUBSPOT_ASSOCIATE, link);
    on(p, "contacts", &HUBSPOT_ASSOCIATIONS, link);
    on(p, "contacts", &HUBSPOT_DISSOCIATE, link);
    on(p, "companies", &HUBSPOT_DELETE, company);
}

static void try_actions(probe *p)
{
    arena *mem = p->ctx->mem;
    value email = MAP_OF(
        mem, {"email", value_string(string_format(mem, "%s@example.com", probe_name(p).ptr))});
    value contact = on(p, "contacts", &HUBSPOT_UPSERT,
                       MAP_OF(mem, {"key", value_string("email")}, {"record", email}));
    if (contact.kind == VALUE_NULL)
        return;
    value by_id = MAP_OF(mem, {"id", map_get(contact, "id")});
    on(p, "contacts", &HUBSPOT_GET, by_id);
    on(p, "contacts", &HUBSPOT_UPDATE,
       map_with(mem, by_id, TEXT("record"), MAP_OF(mem, {"lastname", probe_name(p)})));
    on(p, "contacts", &HUBSPOT_SEARCH, MAP_OF(mem, {"where", email}));
    on(p, "contacts", &HUBSPOT_CHANGES, MAP_OF(mem, {"where", email}));
    on(p, "contacts", &HUBSPOT_LIST, map_empty());
    try_links(p, map_get(contact, "id"));
    on(p, "contacts", &HUBSPOT_DELETE, by_id);
}

status hubspot_test(context *ctx, test_report *report, error *err)
{
    value answer = VALUE_NIL;
    net_request request = {.url = HUBSPOT_OBJECTS_PATH "/contacts?limit=1", .effect = NET_READ};
    TRY(hubspot_call(ctx, request, VALUE_NIL, &answer, err));
    report->add(report, "sign in and read contacts", NULL);
    if (report->deep)
        try_actions(&(probe){.ctx = ctx, .report = report});
    return STATUS_OK;
}
