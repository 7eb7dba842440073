/* source.h: records that arrive a page at a time. Streams and polling triggers both are sources. */
#pragma once

#include "value/value.h"

typedef struct context context;

typedef struct source_item {
    /* Rises through a repeatable source and names the record for good: its line, or its number
     * from 1. The engine numbers the items of other sources itself. */
    uint64_t position;
    value value;
    /* If set, the record is malformed and fails alone; `value` is its raw text. */
    const char *problem;
} source_item;

typedef struct source_page {
    source_item *items;
    size_t count;
    value cursor;      /* Opening the source with this continues after this page. */
    bool last;         /* Nothing follows, or for a poll nothing as yet. It may be empty. */
    uint64_t progress; /* How much of `progress_total` has been read. */
    /* For `parse`, when `next` leaves the items to it. */
    text raw;
    uint64_t first_position;
    void *detail;
} source_page;

/* Embed it first in the source's own structure. */
typedef struct source {
    /* Reads about PAGE_BYTES, or what one call gives, into ctx->mem. One thread at a time. */
    status (*next)(struct source *self, context *ctx, source_page *page, error *err);
    /* Optional: turns `raw` into items. Many threads run it at once, each on its own page. */
    status (*parse)(const struct source *self, arena *mem, source_page *page, error *err);
    /* Items may borrow from the source (a header, say) until it is closed. */
    void (*close)(struct source *self);
    /* The same cursor always gives the same items. If not, the engine journals each page. */
    bool repeatable;
    uint64_t progress_total; /* Bytes or records; 0 if unknown. */
} source;

/* Gives each item of a list or a stream to `visit`, in order. An item lives only for its visit.
 * Stops at the first malformed one. */
status records_each(context *ctx, value records,
                    status (*visit)(void *self, value item, error *err), void *self, error *err);
