/* alert_send.c: the three ways in which an alert reaches people. */
#include "format/json.h"
#include "hub/alerts.h"
#include "net/client.h"
#include "net/url.h"
#include "value/map.h"

#define WEBHOOK_TIMEOUT_US (10 * SECOND_US)

/* In the `text` that chat services show, <…> would be a link or a mention. */
static value without_markup(arena *mem, text words)
{
    buf out = buf_make(5 * words.len + 1);
    for (size_t i = 0; i < words.len; i++) {
        char byte = words.ptr[i];
        buf_add(&out, byte == '<'   ? TEXT("&lt;")
                      : byte == '>' ? TEXT("&gt;")
                      : byte == '&' ? TEXT("&amp;")
                                    : text_slice(words, i, i + 1));
    }
    return value_text(buf_take(&out, mem));
}

static status by_webhook(hub *h, const workspace *space, const alert_rule *rule, arena *mem,
                         value alert, error *err)
{
    value written = VALUE_NIL;
    url address;
    net_request request = {
        .method = "POST", .content_type = "application/json", .effect = NET_IDEMPOTENT};
    TRY(workspace_evaluate(space, mem, rule->webhook, &written, err));
    TRY(url_parse(mem, text_string(mem, value_as_text(written)), NULL, &address, err));
    alert = map_with(mem, alert, TEXT("text"), without_markup(mem, map_text(alert, "text")));
    TRY(json_encode(mem, alert, &request.body, err));
    request.url = address.whole;

    net_client *client = NULL;
    TRY(net_client_make(&(net_options){.timeout_us = WEBHOOK_TIMEOUT_US}, &client, err));
    uint64_t calls = 0;
    net_caller caller = {
        .mem = mem, .stop = hub_stopping(h), .attempts = 1, .calls = &calls, .setup_calls = &calls};
    net_reply reply = {0};
    (void)net_send(client, &caller, &request, &reply, err);
    net_client_free(client);
    /* The path of such a URL is often its password, so the client's own message is not used. */
    if (reply.status == 0)
        return error_set(err, STATUS_CONNECTION, "%s did not answer", address.origin);
    if (!net_succeeded(&reply))
        return error_set(err, STATUS_CONNECTION, "%s answered %d", address.origin, reply.status);
    return STATUS_OK;
}

static status by_email(hub *h, workspace_services *opened, const alert_rule *rule, arena *mem,
                       value alert, error *err)
{
    context ctx = {.mem = mem, .services = &opened->base, .stop = hub_stopping(h)};
    TRY(workspace_connection(opened->workspace, TEXT("email"), text_of(rule->email_connection),
                             &ctx.connection, err));
    value sent = VALUE_NIL;
    return action_run_once(&ctx, connector_action(ctx.connection->connector, TEXT("send")),
                           MAP_OF(mem, {"to", rule->email}, {"subject", map_get(alert, "title")},
                                  {"text", map_get(alert, "text")}),
                           &sent, err);
}

static status by_recipe(hub *h, const edition *e, const alert_rule *rule, arena *mem, value alert,
                        error *err)
{
    const served *to = edition_find(e, text_of(rule->recipe));
    if (!to)
        return error_set(err, STATUS_NOT_FOUND, "there is no recipe `%s`", rule->recipe);
    value event = to->recipe->has_events ? alert : MAP_OF(mem, {"alert", alert});
    return hub_deliver_now(h, &(delivery){.to = to, .mem = mem, .events = &event, .count = 1}, err);
}

status alert_send(hub *h, const edition *e, const alert_rule *rule, arena *mem, value alert,
                  error *err)
{
    if (rule->webhook)
        return by_webhook(h, edition_services(e)->workspace, rule, mem, alert, err);
    if (rule->recipe)
        return by_recipe(h, e, rule, mem, alert, err);
    return by_email(h, edition_services(e), rule, mem, alert, err);
}
