/* overlap.h: polls a search that is ordered by time of change, whose index lags and whose paging
 * is capped.
 *
 * Offsets shift as records change, so each page is a new query from the last time seen, and a time
 * that fills a whole page is walked by id. Each poll starts some way back, to catch what the index
 * showed late, and the cursor lists what was already given from that stretch.
 */
#pragma once

#include "connector/connector.h"

/* Put these among the inputs of a polling action. */
/* clang-format off */
#define OVERLAP_INPUTS                                                                             \
    {.name = "since", .help = "The first poll gives changes from this time on; all, unless set."}, \
    {.name = "overlap", .type = FIELD_DURATION, .default_json = "\"5m\"",                          \
     .help = "How far back each poll looks again, for changes that the search showed late."}
/* clang-format on */

typedef struct overlap_query {
    int64_t from_ms;
    /* If set, only changes at exactly `from_ms` are wanted, in order of id: those after
     * `after_id`, which are those past the first `offset`. */
    bool tie;
    text after_id;
    int64_t offset;
} overlap_query;

typedef struct overlap_search {
    size_t page_size;
    const char *id_field, *time_field; /* Of a record. */
    /* Gives a list of at most `page_size` records, oldest change first. */
    status (*fetch)(context *ctx, value inputs, overlap_query query, value *records, error *err);
} overlap_search;

/* For `run`: the stream whose state is the batch's inputs. */
status overlap_run(context *ctx, batch *work, error *err);

/* For `open_stream`. */
status overlap_open(const overlap_search *search, value inputs, value cursor, source **out,
                    error *err);

/* A time, ISO 8601 text or a count of milliseconds, as milliseconds since 1970. */
bool overlap_time_ms(value given, int64_t *out_ms);
