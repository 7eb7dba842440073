/* api_usage.c: /api/v1/usage and /api/v1/budgets. */
#include "hub/budgets.h"
#include "hub/usage.h"
#include "server/route.h"

static status report_usage(api_call *call, error *err)
{
    edition *e = hub_edition(call->hub);
    value report = VALUE_NIL;
    status outcome = usage_report(edition_services(e)->workspace, call->db, call->mem, call->query,
                                  hub_stopping(call->hub), &report, err);
    edition_release(e);
    call->reply.json = report;
    return outcome;
}

/* A sheet has no place to say that a hub is missing from it. */
static status export_usage(api_call *call, error *err)
{
    TRY(report_usage(call, err));
    if (!value_is_true(map_get(call->reply.json, "complete"))) {
        call->reply.status = 502;
        return error_set(err, STATUS_CONNECTION,
                         "another hub did not answer; /api/v1/usage says which, and local=true "
                         "leaves the others out");
    }
    call->reply.body = usage_csv(call->mem, call->reply.json);
    return STATUS_OK;
}

static status list_budgets(api_call *call, error *err)
{
    edition *e = hub_edition(call->hub);
    value budgets = VALUE_NIL;
    status outcome =
        budgets_json(edition_services(e)->workspace, call->db, call->mem, &budgets, err);
    edition_release(e);
    call->reply.json = MAP_OF(call->mem, {"budgets", budgets});
    return outcome;
}

const route USAGE_ROUTES[] = {
    {"GET", "/api/v1/usage", ROLE_VIEWER, "Tasks, calls and jobs in a period, on all hubs",
     .query = USAGE_QUERY, .handle = report_usage},
    {"GET", "/api/v1/usage.csv", ROLE_VIEWER, "The same as CSV", .query = USAGE_QUERY,
     .type = "text/csv; charset=utf-8", .handle = export_usage},
    {"GET", "/api/v1/budgets", ROLE_VIEWER, "What each budget has used, and when it runs out",
     .handle = list_budgets},
    {0},
};
