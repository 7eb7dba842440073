/* table.c: the actions on tables that the hub keeps. A batch is one transaction of the store. */
#include "connector/table/table.h"

#include "base/limits.h"
#include "connector/table/search.h"
#include "value/map.h"

enum {
    BATCH_RECORDS_MAX = 2000
};

#define BATCH_BYTES_MAX (16 * MIB)

static bool writes(const target *t)
{
    return t->action->safety != SAFETY_READ;
}

/* The state is the table's name, in lower case. */
static status open_table(context *ctx, target *t, error *err)
{
    text name = map_text(t->inputs, "table");
    TRY(table_name_check(name, err));
    t->state = (void *)text_lower(ctx->mem, name).ptr;
    t->address = TABLES_ADDRESS;
    t->bytes_max = BATCH_BYTES_MAX;
    t->applies_in_order = t->can_undo = writes(t);
    return STATUS_OK;
}

static void touch_key(const target *t, value inputs, footprint *touches)
{
    value key = map_get(inputs, "key");
    touches->add(touches, (touch){.resource = text_of(t->state),
                                  .field = TEXT("key"),
                                  .key = list_count(key) == 1 ? key.items[0] : key,
                                  .writes = writes(t)});
}

static void touch_table(const target *t, value inputs, footprint *touches)
{
    touches->add(touches, (touch){.resource = text_of(t->state)});
}

static void preview_by_key(value batch_wide, value inputs, action_preview *out)
{
    preview_key(out, map_get(batch_wide, "table"), value_string("key"), inputs);
    out->can_undo = true;
    out->calls_min = out->calls_max = 0;
}

static void preview_search(value batch_wide, value inputs, action_preview *out)
{
    out->resource = map_get(batch_wide, "table");
    out->calls_min = out->calls_max = 0;
}

/* The payload is the key as it is spelt. */
static status prepare_key(const target *t, arena *mem, batch_item *item, error *err)
{
    return table_key_spell(mem, map_get(item->inputs, "key"), &item->payload, err);
}

static status prepare_put(const target *t, arena *mem, batch_item *item, error *err)
{
    table_change change;
    TRY(table_change_make(mem, map_get(item->inputs, "key"), map_get(item->inputs, "value"),
                          &change, err));
    item->payload = change.key;
    item->size_bytes = change.size_bytes;
    return STATUS_OK;
}

static status run_get(context *ctx, batch *work, error *err)
{
    text *keys = arena_array(ctx->mem, text, work->count);
    value *entries = arena_array(ctx->mem, value, work->count);
    for (size_t i = 0; i < work->count; i++)
        keys[i] = work->items[i].payload;
    TRY(ctx->services->table_get(ctx->services, ctx, work->target->state, keys, work->count,
                                 entries, err));
    for (size_t i = 0; i < work->count; i++)
        item_done(&work->items[i], map_get(entries[i], "value"));
    return STATUS_OK;
}

/* Serves put and delete, which has no `value`. */
static status run_change(context *ctx, batch *work, error *err)
{
    table_change *changes = arena_array(ctx->mem, table_change, work->count);
    for (size_t i = 0; i < work->count; i++) {
        value inputs = work->items[i].inputs;
        value kept = map_get(inputs, "value");
        changes[i].key = work->items[i].payload;
        if (kept.kind != VALUE_NULL)
            changes[i].entry = MAP_OF(ctx->mem, {"key", map_get(inputs, "key")}, {"value", kept});
    }
    TRY(ctx->services->table_change(ctx->services, ctx, work->target->state, changes, work->count,
                                    err));
    for (size_t i = 0; i < work->count; i++)
        item_done(&work->items[i], VALUE_NIL);
    return STATUS_OK;
}

#define TABLE_FIELD                                                                                \
    {                                                                                              \
        .name = "table", .type = FIELD_TEXT, .required = true, .batch_wide = true,                 \
        .help = "Its name. A table exists once something is put in it."                            \
    }

#define KEY_HELP "A text, a number, or a list of them."

static const action_spec GET = {
    .name = "get",
    .summary = "Gives the value that a table keeps under a key, or null.",
    .batching = "One read of the store for up to 2,000 keys.",
    .example = "- id: crm_id\n"
               "  table.get: { table: crm-ids, key: C-17 }\n",
    .inputs = (const field_spec[]){TABLE_FIELD, {.name = "key", .help = KEY_HELP}, {0}},
    .safety = SAFETY_READ,
    .records_max = BATCH_RECORDS_MAX,
    .open = open_table,
    .footprint = touch_key,
    .prepare = prepare_key,
    .run = run_get,
    .preview = preview_by_key,
};

static const action_spec SEARCH = {
    .name = "search",
    .summary = "Gives the entries whose values have the fields asked for, as a list of `key` and "
               "`value` in order of key.",
    .batching = "One pass over the table for up to 2,000 searches.",
    .example = "- id: german\n"
               "  table.search:\n"
               "    table: customers\n"
               "    where: { country: DE }\n",
    .inputs = (const field_spec[]){TABLE_FIELD,
                                   {.name = "where",
                                    .type = FIELD_MAP,
                                    .help = "What each field must equal. Without it, all match."},
                                   {0}},
    .safety = SAFETY_READ,
    .records_max = BATCH_RECORDS_MAX,
    .open = open_table,
    .footprint = touch_table,
    .run = table_search_run,
    .preview = preview_search,
};

static const action_spec PUT = {
    .name = "put",
    .summary = "Keeps a value under a key, in place of any that was there.",
    .batching = "One transaction for up to 2,000 records, applied in order.",
    .example = "- table.put: { table: crm-ids, key: C-17, value: 001A000001 }\n",
    .inputs = (const field_spec[]){TABLE_FIELD,
                                   {.name = "key", .required = true, .help = KEY_HELP},
                                   {.name = "value", .required = true, .help = "Up to 1 MiB."},
                                   {0}},
    .safety = SAFETY_IDEMPOTENT,
    .records_max = BATCH_RECORDS_MAX,
    .open = open_table,
    .footprint = touch_key,
    .prepare = prepare_put,
    .run = run_change,
    .preview = preview_by_key,
};

static const action_spec DELETE = {
    .name = "delete",
    .summary = "Removes a key from a table, if it is there.",
    .batching = "One transaction for up to 2,000 records.",
    .example = "- table.delete: { table: crm-ids, key: C-17 }\n",
    .inputs =
        (const field_spec[]){TABLE_FIELD, {.name = "key", .required = true, .help = KEY_HELP}, {0}},
    .safety = SAFETY_IDEMPOTENT,
    .records_max = BATCH_RECORDS_MAX,
    .open = open_table,
    .footprint = touch_key,
    .prepare = prepare_key,
    .run = run_change,
    .preview = preview_by_key,
};

const connector_spec TABLE_CONNECTOR = {
    .name = "table",
    .summary = "Looks rows up in a file, and keeps values by key from one job to the next.",
    .settings = (const field_spec[]){{0}},
    .actions = (const action_spec *const[]){&TABLE_LOOKUP, &GET, &SEARCH, &PUT, &DELETE, NULL},
    .works_without_connection = true,
};
