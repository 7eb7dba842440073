/* api.h: what the parts of the HubSpot connector share. */
#pragma once

#include "connector/web.h"
#include "value/map.h"

#define HUBSPOT_OBJECTS_PATH "crm/v3/objects"
#define HUBSPOT_PROPERTIES_PATH "crm/v3/properties"
#define HUBSPOT_ASSOCIATIONS_PATH "crm/v4/associations"

enum {
    HUBSPOT_INPUTS_MAX = 100
};

typedef struct hubspot_link {
    web_link web;
    net_rate search_rate;
    _Atomic int64_t window_us; /* Of the rate limit, as the last reply gave it. */
} hubspot_link;

/* A target's state. */
typedef struct hubspot_object {
    const char *name; /* "contacts" */
    value schema;     /* Each property's description, by name. */
    value unique;     /* The names of those that no two records may share a value of. */
} hubspot_object;

extern const action_spec HUBSPOT_GET, HUBSPOT_SEARCH, HUBSPOT_LIST, HUBSPOT_CHANGES,
    HUBSPOT_WEBHOOK, HUBSPOT_CREATE, HUBSPOT_UPDATE, HUBSPOT_UPSERT, HUBSPOT_DELETE,
    HUBSPOT_ASSOCIATE, HUBSPOT_DISSOCIATE, HUBSPOT_ASSOCIATIONS;

extern const field_spec HUBSPOT_RECORD_OUTPUTS[];

/* clang-format off */
#define HUBSPOT_OBJECT_INPUT                                                                       \
    {.name = "object", .type = FIELD_TEXT, .required = true, .batch_wide = true,                   \
     .help = "contacts, companies, deals, tickets, or a custom object's type id."}

#define HUBSPOT_PROPERTIES_INPUT                                                                   \
    {.name = "properties", .type = FIELD_NAMES, .batch_wide = true,                                \
     .help = "The properties to give; only a few come unless named."}

#define HUBSPOT_ID_INPUTS                                                                          \
    {.name = "id", .type = FIELD_TEXT, .required = true,                                           \
     .help = "The record's id, or its value of `key`."},                                           \
    {.name = "key", .type = FIELD_TEXT, .batch_wide = true,                                        \
     .help = "A unique property that `id` is a value of."}
/* clang-format on */

/* An object type's name, in the one spelling that paths and footprints use. */
status hubspot_object_name(arena *mem, text given, const char **out, error *err);

/* An `open` that reads the schema of `object`, and checks `key` and `properties` against it. */
status hubspot_open(context *ctx, target *t, error *err);
status hubspot_check_property(const hubspot_object *object, text name, error *err);

/* A value as HubSpot takes it: text, where empty clears and ; separates several choices. */
status hubspot_property_text(arena *mem, text name, value given, value *out, error *err);

/* `properties` as a list, with `also` added unless it is empty. */
value hubspot_property_names(arena *mem, value inputs, text also);

/* Describes an error object of a reply. Gives STATUS_INVALID. */
status hubspot_failure(arena *mem, value problem, error *err);

/* web_exchange, where any status but 2xx fails in HubSpot's own words. */
status hubspot_call(context *ctx, net_request request, value body, value *answer, error *err);

/* Touches the record whose `key`, or else record id, is `id`. */
touch hubspot_touch(const char *object, text key, value id, bool writes);
void hubspot_reads_all(const target *t, value inputs, footprint *touches);

/* A `preview` that names `object` and no key. */
void hubspot_preview_all(value batch_wide, value inputs, action_preview *out);

/* batch.c */

typedef struct hubspot_batch {
    const char *url;
    net_effect effect;
    value extra; /* The body's entries besides `inputs`. */
    status (*make_input)(const target *t, arena *mem, const batch_item *item, size_t position,
                         value *out, error *err);
    /* Settles the items from a 2xx answer. */
    void (*settle)(context *ctx, const target *t, batch_item **items, const value *inputs,
                   size_t count, value answer);
} hubspot_batch;

/* Sends the items in order, halving a request that is refused until the culprit is alone. */
status hubspot_batch_run(context *ctx, batch *work, const hubspot_batch *call, error *err);

/* Whether an error's `context` lists `wanted` under `name`, in any letter case. */
bool hubspot_error_names(value problem, const char *name, text wanted);

/* Fails an item with an error object, or for want of any word on it if that is null. */
void hubspot_item_fail(context *ctx, batch_item *item, value problem);

status hubspot_test(context *ctx, test_report *report, error *err);
