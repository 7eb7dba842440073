/* changes.h: what outbound messages share with the polling sources. */
#pragma once

#include "connector/connector.h"

#define SF_POLL_INPUTS                                                                             \
    {.name = "where",                                                                              \
     .is_code = true,                                                                              \
     .type = FIELD_TEXT,                                                                           \
     .batch_wide = true,                                                                           \
     .help = "A SOQL condition, with `:name` wherever a value goes."},                             \
        {.name = "params",                                                                         \
         .type = FIELD_MAP,                                                                        \
         .batch_wide = true,                                                                       \
         .help = "The values for those names."},                                                   \
        {.name = "since",                                                                          \
         .type = FIELD_ANY,                                                                        \
         .batch_wide = true,                                                                       \
         .default_json = "\"now\"",                                                                \
         .help = "Where the first poll starts: `now`, `beginning` or a time."},                    \
    {                                                                                              \
        .name = "overlap", .type = FIELD_DURATION, .batch_wide = true, .default_json = "\"10m\"",  \
        .help = "How far each poll looks back for records that were committed late."               \
    }

status sf_changes_run(context *ctx, batch *work, error *err);

/* These records as a poll with these inputs would give them; null where one has been deleted. */
status sf_changes_read(context *ctx, value inputs, value ids, value *out, error *err);
