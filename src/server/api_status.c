/* api_status.c: what the hub says of itself: its health, its metrics and its API. */
#include "server/metrics.h"
#include "server/route.h"

static status show_health(api_call *call, error *err)
{
    call->reply.json = MAP_OF(call->mem, {"status", value_string("ok")});
    return STATUS_OK;
}

static status show_metrics(api_call *call, error *err)
{
    return metrics_write(call->request->server, call->mem, &call->reply.body, err);
}

static status show_openapi(api_call *call, error *err)
{
    call->reply.json = openapi_document(call->mem);
    return STATUS_OK;
}

const route STATUS_ROUTES[] = {
    {"GET", "/healthz", ROLE_ANYONE, "Answer while the hub is serving", .handle = show_health},
    {"GET", "/metrics", ROLE_VIEWER, "Give metrics for Prometheus", .handle = show_metrics,
     .type = "text/plain; version=0.0.4; charset=utf-8"},
    {"GET", "/api/v1/openapi.json", ROLE_ANYONE, "Describe these routes", .handle = show_openapi},
    {0},
};
