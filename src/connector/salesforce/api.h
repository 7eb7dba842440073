/* api.h: calls to one Salesforce org, and what their failures mean. */
#pragma once

#include "connector/connector.h"

#define SF_API_VERSION "62"

enum {
    /* Salesforce takes 16,384 bytes of URI and headers together, and a token can pass 1 KB. */
    SF_PATH_BYTES_MAX = 12000,
    SF_COLLECTION_MAX = 200,
    SF_PAGE_RECORDS_MAX = 2000,
    /* A Bulk job costs some seven calls and a wait in a queue, so smaller work does without. */
    SF_BULK_ABOVE = 10000,
};

typedef struct sf_request {
    const char *method; /* GET if NULL. */
    const char *path;   /* Below /services/data/vNN.N, unless it starts with /services/. */
    safety safety;
    bool is_setup;
    text body;
    const char *content_type; /* JSON if NULL. */
    const char *accept;       /* JSON if NULL, and then the reply is parsed. */
} sf_request;

typedef struct sf_reply {
    value headers; /* By lower-case name. */
    text body;
    value json;
} sf_reply;

/* A refusal gives STATUS_INVALID or STATUS_NOT_FOUND, with Salesforce's code and message. */
status sf_call(context *ctx, const sf_request *request, sf_reply *out, error *err);

status sf_get(context *ctx, const char *path, value *out, error *err);
status sf_send(context *ctx, const char *method, const char *path, safety kind, value body,
               value *out, error *err);

/* Sends a <merge> element to the partner SOAP API, and gives the XML of the reply. The prefix `o`
 * is for the parts of a record. */
status sf_soap_merge(context *ctx, text operation, text *out, error *err);

/* Polls until `field` of the reply is none of `busy`, which is NULL-terminated. */
status sf_await(context *ctx, const char *path, const char *field, const char *const *busy,
                value *out, error *err);

/* The org's count of its daily calls. False if no reply has given it yet. */
bool sf_quota(context *ctx, int64_t *used, int64_t *allowed);

typedef struct sf_schema_cache sf_schema_cache;
status sf_schemas(context *ctx, sf_schema_cache **out, error *err);

status sf_connect(context *ctx, void **state, error *err);
void sf_disconnect(void *state);
