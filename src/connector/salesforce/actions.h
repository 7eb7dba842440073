/* actions.h: the connector's actions, and the inputs that several of them share. */
#pragma once

#include "connector/salesforce/schema.h"
#include "connector/web.h"

extern const action_spec SF_GET, SF_SEARCH, SF_QUERY, SF_DESCRIBE;
extern const action_spec SF_CREATE, SF_UPDATE, SF_UPSERT, SF_DELETE, SF_MERGE;
extern const action_spec SF_CHANGES, SF_DELETIONS, SF_OUTBOUND_MESSAGES;
extern const action_spec SF_UPLOAD_DATASET;

extern const char *const SF_API_CHOICES[];

#define SF_OBJECT_INPUT                                                                            \
    {                                                                                              \
        .name = "object", .type = FIELD_TEXT, .required = true, .batch_wide = true,                \
        .help = "The object's API name, such as Account or Invoice__c."                            \
    }

#define SF_FIELDS_INPUT                                                                            \
    {                                                                                              \
        .name = "fields", .type = FIELD_NAMES, .batch_wide = true,                                 \
        .help = "The fields to read, which may be a parent's, as in Owner.Email. Id is always "    \
                "read. All fields if left out."                                                    \
    }

#define SF_API_INPUT                                                                               \
    {                                                                                              \
        .name = "api", .type = FIELD_TEXT, .batch_wide = true, .default_json = "\"auto\"",         \
        .choices = SF_API_CHOICES,                                                                 \
        .help = "`auto` moves to Bulk API 2.0 above 10,000 records; `rest` and `bulk` force one."  \
    }

/* web_open, which also describes the target's `object`. */
status sf_open_object(context *ctx, target *t, const sf_object **out, error *err);

status sf_test(context *ctx, test_report *report, error *err);
