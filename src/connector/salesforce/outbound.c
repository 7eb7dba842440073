/* outbound.c: the trigger salesforce.outbound_messages.
 *
 * A message has no signature, so it is only taken as a hint: each record that it names is read over
 * our own connection. An event is a version of a record, whether a message or the backup poll found
 * it, and one version makes one event.
 */
#include "connector/hook.h"
#include "connector/salesforce/actions.h"
#include "connector/salesforce/changes.h"
#include "connector/salesforce/notification.h"
#include "connector/salesforce/pager.h"
#include "connector/salesforce/rows.h"
#include "connector/salesforce/scalar.h"
#include "value/map.h"

enum {
    TOKEN_BYTES_MIN = 20
};

static status verify(context *ctx, hook_request *request, error *err)
{
    value settings = ctx->connection->settings;
    text token = map_text(settings, "webhook_token");
    text org_id;
    if (token.len < TOKEN_BYTES_MIN ||
        !sf_id_widen(ctx->mem, map_text(settings, "org_id"), &org_id))
        return error_set(err, STATUS_CONNECTION,
                         "for outbound messages, the connection %s needs the org's `org_id` and a "
                         "random `webhook_token` of at least %d characters",
                         ctx->connection->name, TOKEN_BYTES_MIN);
    if (!hook_secret_matches(map_text(request->query, "token"), token))
        return error_set(err, STATUS_INVALID,
                         "the endpoint URL must end in ?token= and the connection's webhook_token");
    return STATUS_OK;
}

static status read_records(context *ctx, const hook_request *request, value *out, error *err)
{
    sf_notifications message;
    text org_id = {0};
    text object = map_text(request->inputs, "object");
    TRY(sf_notifications_parse(ctx->mem, request->body, &message, err));
    (void)sf_id_widen(ctx->mem, map_text(ctx->connection->settings, "org_id"), &org_id);
    if (!text_equal(message.org_id, org_id))
        return error_set(err, STATUS_INVALID, "the message is from another org than `org_id`");
    if (!text_equal_nocase(message.object, object))
        return error_set(err, STATUS_INVALID, "this recipe takes messages about %.*s only",
                         TEXT_ARGS(object));

    /* Salesforce is waiting, and tries again by itself. A failure here is none of its fault. */
    ctx->retry = (retry_policy){.given = true, .attempts = 2};
    value rows = VALUE_NIL;
    value ids = value_list(message.record_ids, message.count);
    if (sf_changes_read(ctx, request->inputs, ids, &rows, err) != STATUS_OK)
        return err->status = STATUS_CONNECTION;
    value *kept = arena_array(ctx->mem, value, list_count(rows));
    size_t count = 0;
    for (size_t i = 0; i < list_count(rows); i++)
        if (rows.items[i].kind != VALUE_NULL) /* Else it has been deleted since. */
            kept[count++] = rows.items[i];
    *out = value_list(kept, count);
    return STATUS_OK;
}

static text identify(arena *mem, value record)
{
    return hook_fingerprint(mem, record,
                            (const char *const[]){"LastViewedDate", "LastReferencedDate", NULL});
}

static status find_nothing(context *ctx, value state, sf_step *step, error *err)
{
    *step = (sf_step){.last = true};
    return STATUS_OK;
}

static status open_backup(context *ctx, value state, value cursor, source **out, error *err)
{
    if (value_is_true(map_get(state, "backup")))
        return SF_CHANGES.open_stream(ctx, state, cursor, out, err);
    *out = sf_pager_make(find_nothing, state, VALUE_NIL);
    return STATUS_OK;
}

const action_spec SF_OUTBOUND_MESSAGES = {
    .name = "outbound_messages",
    .summary = "Takes outbound messages at /hooks/<recipe name>?token=…, and gives each record "
               "that they name, as it then is.",
    .batching = "One call for each message of up to 100 records.",
    .example = "trigger:\n"
               "  salesforce.outbound_messages: { object: Account, fields: [Name], backup: true }\n"
               "  key: =event.Id\n"
               "  version: =event.SystemModstamp\n"
               "steps:\n"
               "  - log: =event.Name\n",
    .inputs =
        (const field_spec[]){
            SF_OBJECT_INPUT,
            SF_FIELDS_INPUT,
            {.name = "backup",
             .type = FIELD_BOOL,
             .batch_wide = true,
             .help = "Also poll for changes whose message never came. The inputs below are for "
                     "that poll."},
            SF_POLL_INPUTS,
            {0},
        },
    .safety = SAFETY_READ,
    .open = web_open,
    .run = sf_changes_run,
    .open_stream = open_backup,
    .polls = true,
    .hook =
        &(const hook_spec){
            .verify = verify,
            .read = read_records,
            .identify = identify,
            .calls_out = true,
            .receipt_type = "text/xml; charset=utf-8",
            .receipt = "<s:Envelope xmlns:s=\"http://schemas.xmlsoap.org/soap/envelope/\"><s:Body>"
                       "<notificationsResponse xmlns=\"http://soap.sforce.com/2005/09/outbound\">"
                       "<Ack>true</Ack></notificationsResponse></s:Body></s:Envelope>",
        },
};
