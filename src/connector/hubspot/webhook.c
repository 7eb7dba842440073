/* webhook.c: the trigger hubspot.webhook, for an app's webhook subscriptions. */
#include "connector/hook.h"
#include "connector/hubspot/api.h"
#include "connector/hubspot/signature.h"
#include "format/json.h"

static status verify(context *ctx, hook_request *request, error *err)
{
    text secret = map_text(ctx->connection->settings, "client_secret");
    if (secret.len == 0)
        return error_set(err, STATUS_CONNECTION,
                         "the connection %s needs the app's `client_secret`, with which HubSpot "
                         "signs its webhooks",
                         ctx->connection->name);
    text written = map_text(request->inputs, "public_url");
    text url = text_cut(&written, '?');
    hubspot_webhook posted = {
        .method = TEXT("POST"),
        .url = text_of(
            string_format(ctx->mem, "%.*s%.*s", TEXT_ARGS(url), TEXT_ARGS(request->raw_query))),
        .body = request->body,
        .timestamp = map_text(request->headers, "x-hubspot-request-timestamp"),
        .signature = map_text(request->headers, "x-hubspot-signature-v3"),
    };
    return hubspot_signature_check(ctx->mem, &posted, secret, clock_now_us(), err);
}

static status read_events(context *ctx, const hook_request *request, value *out, error *err)
{
    TRY(json_parse(ctx->mem, request->body, out, err));
    return out->kind == VALUE_LIST
               ? STATUS_OK
               : error_set(err, STATUS_INVALID, "the body must be a list of HubSpot's events");
}

/* `eventId` alone is not unique. */
static text identify(arena *mem, value event)
{
    return hook_fingerprint(mem, event, (const char *const[]){"attemptNumber", NULL});
}

const action_spec HUBSPOT_WEBHOOK = {
    .name = "webhook",
    .summary = "Takes the events that an app's subscriptions post to /hooks/<recipe name>.",
    .batching = "Events that arrive while a job runs share the next one.",
    .example = "trigger:\n"
               "  hubspot.webhook:\n"
               "    public_url: https://hub.example.com/hooks/contact-changed\n"
               "  key: =event.objectId\n"
               "steps:\n"
               "  - log: ${event.propertyName} is now ${event.propertyValue}\n",
    .inputs =
        (const field_spec[]){
            {.name = "public_url",
             .type = FIELD_TEXT,
             .required = true,
             .help = "The target URL as it is set in HubSpot, which signs it."},
            {0},
        },
    .hook = &(const hook_spec){.verify = verify, .read = read_events, .identify = identify},
};
