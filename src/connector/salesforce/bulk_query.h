/* bulk_query.h: runs a query as a Bulk API 2.0 job, and gives its rows as REST would have. */
#pragma once

#include "connector/salesforce/schema.h"

/* STATUS_INVALID if Bulk cannot run this query, or the org has no jobs left today. */
status sf_bulk_query_start(context *ctx, text soql, bool with_deleted, value *job_id, error *err);

/* With an empty `locator`, waits for the job and reads its first page. `*next` is empty after
 * the last. */
status sf_bulk_query_page(context *ctx, text soql, text job_id, text locator, value *rows,
                          text *next, error *err);
