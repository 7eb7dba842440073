/* write.h: what the write actions share with the two APIs that carry them. */
#pragma once

#include "connector/salesforce/schema.h"

typedef enum sf_operation {
    SF_INSERTS,
    SF_UPDATES,
    SF_UPSERTS,
    SF_DELETES,
} sf_operation;

typedef struct sf_writer {
    sf_operation operation;
    const sf_object *object;
    const sf_field *key; /* NULL for a create that names none. */
} sf_writer;

typedef struct sf_row {
    batch_item *item;
    value record; /* Converted. That of an update or a delete has its Id. */
} sf_row;

/* The field by which Salesforce finds the record to write; NULL for a create. */
const sf_field *sf_write_key(const sf_writer *writer);

void sf_write_done(context *ctx, const batch *work, batch_item *item, value id, bool created);
void sf_write_fail(context *ctx, const batch *work, batch_item *item, text code, text message);

status sf_collections_write(context *ctx, batch *work, sf_row *rows, size_t count, error *err);
status sf_bulk_write(context *ctx, batch *work, sf_row *rows, size_t count, error *err);
