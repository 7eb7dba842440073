/* api.c: signing in, calling the org, and telling the HTTP client what Salesforce's errors mean. */
#include "connector/salesforce/api.h"

#include <stdlib.h>

#include "base/limits.h"
#include "connector/salesforce/schema.h"
#include "connector/web.h"
#include "format/json.h"
#include "value/map.h"

#define SOAP_PATH "/services/Soap/u/"
#define POLL_FIRST_US (250 * MILLISECOND_US)
#define POLL_US_MAX (60 * SECOND_US)

enum {
    SIGN_IN_ATTEMPTS = 4,
    TOKEN_BYTES_MAX = 16384,
};

typedef struct org {
    web_link link;
    sf_schema_cache *schemas;
    _Atomic int64_t calls_used, calls_allowed; /* As the last reply had them. */
    pthread_mutex_t session_lock;
    buf session; /* The access token, which SOAP wants inside the body. */
} org;

/* What an error code says about the connection. Any other code is the request's own fault. */
static const struct {
    const char *code, *mentions;
    net_verdict verdict;
    const char *advice;
} RULINGS[] = {
    {"INVALID_SESSION_ID", "", NET_RENEW,
     "check that the connected app has the `api` scope and is not tied to another IP address"},
    {"REQUEST_LIMIT_EXCEEDED", "Concurrent", NET_RETRY, "lower the connection's `concurrency`"},
    {"REQUEST_LIMIT_EXCEEDED", "", NET_CONNECTION,
     "the org's daily API quota is spent, and comes back as its calls of the last 24 hours age"},
    {"API_DISABLED_FOR_ORG", "", NET_CONNECTION, "the org's edition must include the API"},
    {"API_CURRENTLY_DISABLED", "", NET_CONNECTION, "give the user the API Enabled permission"},
    {"UNABLE_TO_LOCK_ROW", "", NET_RETRY, "something else is holding these records"},
    {"SERVER_UNAVAILABLE", "", NET_RETRY, "try again in some minutes"},
    {"INSERT_UPDATE_DELETE_NOT_ALLOWED_DURING_MAINTENANCE", "", NET_CONNECTION,
     "the org is read-only for now; try again in some minutes"},
    {"UNKNOWN_EXCEPTION", "", NET_FAULT, "the fault is inside Salesforce"},
};

static text between(text whole, text start, text end)
{
    size_t from = text_find(whole, start);
    text rest = from == TEXT_ABSENT ? TEXT("") : text_slice(whole, from + start.len, whole.len);
    size_t to = text_find(rest, end);
    return text_slice(rest, 0, to == TEXT_ABSENT ? rest.len : to);
}

typedef struct refusal {
    text code, message; /* Empty if the front end answered, in HTML or with nothing. */
    bool is_soap;
} refusal;

static refusal read_refusal(arena *mem, text body)
{
    text fault = between(body, TEXT("<faultcode>"), TEXT("<"));
    if (fault.len) {
        text_cut(&fault, ':');
        return (refusal){fault, between(body, TEXT("<faultstring>"), TEXT("<")), true};
    }
    value errors = VALUE_NIL;
    error ignored;
    if (json_parse(mem, body, &errors, &ignored) != STATUS_OK || list_count(errors) == 0)
        return (refusal){0};
    return (refusal){map_text(errors.items[0], "errorCode"),
                     text_trim(map_text(errors.items[0], "message")), false};
}

static void note_quota(org *self, context *ctx, value headers)
{
    text usage = between(map_text(headers, "sforce-limit-info"), TEXT("api-usage="), TEXT(";"));
    usage = text_cut(&usage, ',');
    int64_t used = 0;
    int64_t allowed = 0;
    if (!text_to_int(text_cut(&usage, '/'), &used) || !text_to_int(text_trim(usage), &allowed))
        return;
    self->calls_used = used;
    self->calls_allowed = allowed;
    ctx->services->report_quota(ctx->services, ctx, "daily API requests", used, allowed);
}

static void classify(void *self, const net_caller *caller, const net_reply *reply,
                     net_ruling *ruling)
{
    note_quota(self, caller->owner, reply->headers);
    if (reply->status < 400)
        return;
    refusal said = read_refusal(caller->mem, reply->body);
    if (said.is_soap) /* Every SOAP fault is a 500. */
        ruling->verdict = NET_FINE;
    if (reply->status == 406 || reply->status == 420) /* Its edge network, when overloaded. */
        ruling->verdict = NET_RETRY_IF_SAFE;
    for (size_t i = 0; i < COUNT_OF(RULINGS); i++) {
        if (!text_is(said.code, RULINGS[i].code) || !strstr(reply->body.ptr, RULINGS[i].mentions))
            continue;
        ruling->verdict = RULINGS[i].verdict;
        ruling->crowded |= strcmp(RULINGS[i].mentions, "Concurrent") == 0;
        ruling->reason = string_format(caller->mem, "%s: %.*s (%s)", RULINGS[i].code,
                                       TEXT_ARGS(said.message), RULINGS[i].advice);
        return;
    }
}

static text setting(const context *ctx, const char *name)
{
    return map_text(ctx->connection->settings, name);
}

static const char *login_url(context *ctx)
{
    text url = setting(ctx, "url");
    while (text_ends_with(url, TEXT("/")))
        url.len--;
    return text_lower(ctx->mem, url).ptr;
}

static status explain_sign_in(error *err)
{
    static const char *const HINTS[][2] = {
        {"not supported on this domain",
         "set `url` to the org's My Domain, such as https://acme.my.salesforce.com"},
        {"no client credentials user", "give the connected app a Run As user"},
        {"hasn't approved this consumer", "have an admin approve the connected app for `username`"},
        {"expired access/refresh token",
         "authorise the connected app again and give the connection its new `refresh_token`"},
        {"client identifier invalid", "`client_id` must be the connected app's consumer key"},
        {"invalid client credentials",
         "`client_secret` must be the connected app's consumer secret"},
        {"audience is invalid", "set `audience` to https://test.salesforce.com for a sandbox"},
    };
    for (size_t i = 0; i < COUNT_OF(HINTS); i++)
        if (strstr(err->message, HINTS[i][0]))
            return error_append(err, "; %s", HINTS[i][1]);
    return err->status;
}

static oauth_grant grant_of(context *ctx)
{
    const char *address = login_url(ctx);
    bool is_sandbox = strstr(address, ".sandbox.") || strstr(address, "//test.salesforce.com");
    text audience = setting(ctx, "audience");
    if (audience.len == 0)
        audience =
            text_of(is_sandbox ? "https://test.salesforce.com" : "https://login.salesforce.com");
    return (oauth_grant){
        .token_url = string_format(ctx->mem, "%s/services/oauth2/token", address),
        .client_id = setting(ctx, "client_id"),
        .client_secret = setting(ctx, "client_secret"),
        .refresh_token = setting(ctx, "refresh_token"),
        .private_key = setting(ctx, "private_key"),
        .subject = setting(ctx, "username"),
        .audience = audience,
    };
}

static status obtain_token(void *state, const net_caller *caller, net_token *out, error *err)
{
    org *self = state;
    oauth_grant grant = grant_of(caller->owner);
    value answer = VALUE_NIL;
    for (int attempt = 1; web_token(caller, &grant, out, &answer, err) != STATUS_OK; attempt++) {
        /* Another program is refreshing with the same token just now. */
        bool is_busy = strstr(err->message, "already being processed") != NULL;
        if (!is_busy || attempt == SIGN_IN_ATTEMPTS ||
            !clock_sleep(attempt * POLL_FIRST_US, caller->stop))
            return explain_sign_in(err);
    }
    out->base_url = map_text(answer, "instance_url");
    pthread_mutex_lock(&self->session_lock);
    buf_truncate(&self->session, 0);
    buf_add(&self->session, out->access);
    pthread_mutex_unlock(&self->session_lock);
    return STATUS_OK;
}

/* Each attempt at a SOAP call gets its envelope here, so that a replay has the new token. */
static status wrap_soap(void *state, const net_caller *caller, net_request *request, error *err)
{
    org *self = state;
    if (!map_find(request->headers, TEXT("SOAPAction")) ||
        !text_starts_with(request->body, TEXT("<merge>")))
        return STATUS_OK;
    buf xml = buf_make(LIMIT_DOCUMENT_BYTES);
    buf_add_string(
        &xml,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
        "<s:Envelope xmlns:s=\"http://schemas.xmlsoap.org/soap/envelope/\""
        " xmlns=\"urn:partner.soap.sforce.com\" xmlns:o=\"urn:sobject.partner.soap.sforce.com\">"
        "<s:Header><SessionHeader><sessionId>");
    pthread_mutex_lock(&self->session_lock);
    buf_add(&xml, buf_text(&self->session));
    pthread_mutex_unlock(&self->session_lock);
    buf_format(&xml, "</sessionId></SessionHeader></s:Header><s:Body>%.*s</s:Body></s:Envelope>",
               TEXT_ARGS(request->body));
    request->body = buf_take(&xml, caller->mem);
    return STATUS_OK;
}

static status check_settings(const context *ctx, error *err)
{
    if (setting(ctx, "private_key").len && !setting(ctx, "username").len)
        return error_set(err, STATUS_CONNECTION,
                         "`private_key` needs `username`, the user to act as");
    if (!setting(ctx, "private_key").len && !setting(ctx, "client_secret").len &&
        !setting(ctx, "refresh_token").len)
        return error_set(err, STATUS_CONNECTION,
                         "the connection cannot sign in; give it `client_secret`, `refresh_token` "
                         "or `private_key`");
    int64_t share = map_int(ctx->connection->settings, "quota_percent", 100);
    if (share < 1 || share > 100)
        return error_set(err, STATUS_CONNECTION, "`quota_percent` must be from 1 to 100");
    return STATUS_OK;
}

status sf_connect(context *ctx, void **state, error *err)
{
    TRY(check_settings(ctx, err));
    net_options options = {.classify = classify, .obtain_token = obtain_token, .sign = wrap_soap};
    TRY(web_connect(ctx, options, sizeof(org), state, err));
    org *self = *state;
    self->schemas = sf_schema_cache_make();
    self->session = buf_make(TOKEN_BYTES_MAX);
    pthread_mutex_init(&self->session_lock, NULL);
    return STATUS_OK;
}

void sf_disconnect(void *state)
{
    org *self = state;
    sf_schema_cache_free(self->schemas);
    buf_free(&self->session);
    pthread_mutex_destroy(&self->session_lock);
    web_disconnect(state);
}

status sf_schemas(context *ctx, sf_schema_cache **out, error *err)
{
    void *state = NULL;
    TRY(connection_state(ctx, &state, err));
    *out = ((org *)state)->schemas;
    return STATUS_OK;
}

bool sf_quota(context *ctx, int64_t *used, int64_t *allowed)
{
    const org *self = ctx->connection->state;
    *used = self ? self->calls_used : 0;
    *allowed = self ? self->calls_allowed : 0;
    return *allowed > 0;
}

static const char *version_of(context *ctx)
{
    text version = setting(ctx, "api_version");
    if (text_starts_with(version, TEXT("v")))
        version = text_slice(version, 1, version.len);
    version = version.len ? text_cut(&version, '.') : TEXT(SF_API_VERSION);
    return string_format(ctx->mem, "%.*s.0", TEXT_ARGS(version));
}

static const char *url_of(context *ctx, const char *path)
{
    if (text_starts_with(text_of(path), TEXT("/services/")))
        return path;
    return string_format(ctx->mem, "/services/data/v%s%s", version_of(ctx), path);
}

static bool is_over_share(context *ctx, int64_t *used, int64_t *allowed)
{
    int64_t share = map_int(ctx->connection->settings, "quota_percent", 100);
    return share < 100 && sf_quota(ctx, used, allowed) && *used * 100 >= *allowed * share;
}

/* All of an org's integrations draw on one quota, so the user may keep part of it for them. */
static status check_share(context *ctx, error *err)
{
    int64_t used = 0;
    int64_t allowed = 0;
    if (!is_over_share(ctx, &used, &allowed))
        return STATUS_OK;
    /* Only a reply can show that the figure has come down. Its status does not matter. */
    net_reply reply = {0};
    TRY(web_send(ctx,
                 &(net_request){.url = url_of(ctx, "/limits"), .effect = NET_READ, .setup = true},
                 &reply, err));
    if (!is_over_share(ctx, &used, &allowed))
        return STATUS_OK;
    return error_set(err, STATUS_CONNECTION,
                     "the org has used %lld of its %lld daily API calls, which is past this "
                     "connection's `quota_percent`; wait for older calls to age, or raise it",
                     (long long)used, (long long)allowed);
}

static status refuse(context *ctx, const net_reply *reply, error *err)
{
    refusal said = read_refusal(ctx->mem, reply->body);
    if (said.code.len == 0)
        return web_refusal(ctx, reply, err);
    if (text_is(said.code, "INVALID_FIELD"))
        sf_schema_cache_clear(((org *)ctx->connection->state)->schemas);
    error_format(err, reply->status == 404 ? STATUS_NOT_FOUND : STATUS_INVALID, "%.*s",
                 TEXT_ARGS(said.message));
    return error_code(err, text_string(ctx->mem, said.code));
}

static net_request request_of(context *ctx, const sf_request *request)
{
    static const net_effect EFFECTS[] = {[SAFETY_READ] = NET_READ,
                                         [SAFETY_IDEMPOTENT] = NET_IDEMPOTENT,
                                         [SAFETY_UNSAFE] = NET_UNSAFE};
    const char *content_type = request->content_type ? request->content_type : "application/json";
    value headers = MAP_OF(
        ctx->mem, {"Accept", value_string(request->accept ? request->accept : "application/json")});
    if (text_starts_with(text_of(request->path), TEXT(SOAP_PATH)))
        headers = map_with(ctx->mem, headers, TEXT("SOAPAction"), value_string("\"\""));
    return (net_request){.method = request->method,
                         .url = url_of(ctx, request->path),
                         .headers = headers,
                         .body = request->body,
                         .content_type = request->body.len ? content_type : NULL,
                         .effect = EFFECTS[request->safety],
                         .setup = request->is_setup};
}

status sf_call(context *ctx, const sf_request *request, sf_reply *out, error *err)
{
    if (!request->is_setup)
        TRY(check_share(ctx, err));
    net_request sent = request_of(ctx, request);
    net_reply reply = {0};
    value json = VALUE_NIL;
    TRY(request->accept ? web_send(ctx, &sent, &reply, err)
                        : web_exchange(ctx, sent, VALUE_NIL, &reply, &json, err));
    if (!net_succeeded(&reply))
        return refuse(ctx, &reply, err);
    *out = (sf_reply){.headers = reply.headers, .body = reply.body, .json = json};
    return STATUS_OK;
}

status sf_send(context *ctx, const char *method, const char *path, safety kind, value body,
               value *out, error *err)
{
    sf_request request = {.method = method, .path = path, .safety = kind};
    if (body.kind != VALUE_NULL)
        TRY(json_encode(ctx->mem, body, &request.body, err));
    sf_reply reply = {0};
    TRY(sf_call(ctx, &request, &reply, err));
    *out = reply.json;
    return STATUS_OK;
}

status sf_get(context *ctx, const char *path, value *out, error *err)
{
    return sf_send(ctx, "GET", path, SAFETY_READ, VALUE_NIL, out, err);
}

status sf_soap_merge(context *ctx, text operation, text *out, error *err)
{
    sf_request request = {.method = "POST",
                          .path = string_format(ctx->mem, SOAP_PATH "%s", version_of(ctx)),
                          .safety = SAFETY_UNSAFE,
                          .body = operation,
                          .content_type = "text/xml; charset=UTF-8",
                          .accept = "text/xml"};
    sf_reply reply = {0};
    TRY(sf_call(ctx, &request, &reply, err));
    *out = reply.body;
    return STATUS_OK;
}

status sf_await(context *ctx, const char *path, const char *field, const char *const *busy,
                value *out, error *err)
{
    /* Every poll is a call, so the waits double. */
    for (int64_t wait_us = POLL_FIRST_US;;
         wait_us = wait_us * 2 < POLL_US_MAX ? wait_us * 2 : POLL_US_MAX) {
        arena_mark start = arena_here(ctx->mem);
        TRY(sf_get(ctx, path, out, err));
        const char *const *state = busy;
        while (*state && !text_is(map_text(*out, field), *state))
            state++;
        if (!*state)
            return STATUS_OK;
        arena_rewind(ctx->mem, start);
        if (!clock_sleep(wait_us, ctx->stop))
            return error_set(err, STATUS_CANCELLED,
                             "interrupted while Salesforce was still working");
    }
}
