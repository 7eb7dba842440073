/* lookup.c: table.lookup. The file is indexed when the step's target opens, so a record pays for
 * one probe of a hash table. */
#include "base/limits.h"
#include "connector/file/file.h"
#include "connector/table/table.h"
#include "format/json.h"
#include "value/map.h"

typedef struct indexed_row {
    value row;
    bool has_rival; /* Another row has its key and differs from it. */
} indexed_row;

typedef struct file_index {
    arena *mem;
    arena scratch;
    value fields;
    const shape *columns; /* Of the last row, for the next to share. */
    dict rows;
} file_index;

static bool has_columns(value row, const shape *columns)
{
    bool same = columns && map_count(row) == columns->count;
    for (size_t i = 0; same && i < columns->count; i++)
        same = text_equal(map_key(row, i), columns->keys[i]);
    return same;
}

static value keep_row(file_index *index, value row)
{
    if (!has_columns(row, index->columns)) {
        value kept = value_copy(index->mem, row);
        index->columns = kept.map->shape;
        return kept;
    }
    value *cells = NULL;
    value kept = map_make(index->mem, index->columns, &cells);
    for (size_t i = 0; i < row.len; i++)
        cells[i] = value_copy(index->mem, map_item(row, i));
    return kept;
}

static status add_row(void *self, value row, error *err)
{
    file_index *index = self;
    value key = VALUE_NIL;
    text spelt = {0};
    arena_reset(&index->scratch);
    TRY(table_key_of(&index->scratch, row, index->fields, &key, err));
    TRY(table_key_spell(&index->scratch, key, &spelt, err));
    if (spelt.len == 0)
        return STATUS_OK;
    indexed_row **slot = (indexed_row **)dict_slot(&index->rows, index->mem, spelt);
    if (*slot) {
        (*slot)->has_rival |= !value_identical((*slot)->row, row);
        return STATUS_OK;
    }
    *slot = arena_new(index->mem, indexed_row);
    (*slot)->row = keep_row(index, row);
    if (index->mem->held_bytes > LIMIT_DOCUMENT_BYTES)
        return error_set(err, STATUS_TOO_LARGE,
                         "its index is over the limit of %zu MiB; join it with sql.query instead",
                         LIMIT_DOCUMENT_BYTES / MIB);
    return STATUS_OK;
}

static status open_index(context *ctx, target *t, error *err)
{
    value records = VALUE_NIL;
    value file = map_get(t->inputs, "file");
    TRY(file_read_records(ctx, file, &records, err));
    file_index *index = arena_new(ctx->mem, file_index);
    index->mem = ctx->mem;
    index->fields = field_names(map_find(t->inputs, TEXT("by")));
    t->state = index;
    status outcome = records_each(ctx, records, add_row, index, err);
    arena_free(&index->scratch);
    if (outcome != STATUS_OK)
        return error_prefix(err, "%s: ", json_excerpt(ctx->mem, file, 200));
    return STATUS_OK;
}

static status look_up(const target *t, arena *mem, value inputs, value *out, error *err)
{
    const file_index *index = t->state;
    value key = map_get(inputs, "key");
    text spelt = {0};
    if (key.kind != VALUE_NULL && (key.kind == VALUE_LIST ? key.len : 1) != index->fields.len)
        return error_set(err, STATUS_INVALID, "`key` must have one value for each field of `by`");
    TRY(table_key_spell(mem, key, &spelt, err));
    const indexed_row *found = dict_get(&index->rows, spelt);
    if (found && !found->has_rival) {
        *out = found->row;
        return STATUS_OK;
    }
    *out = VALUE_NIL;
    if (!found && !value_is_true(map_get(inputs, "required")))
        return STATUS_OK;
    return error_set(err, found ? STATUS_INVALID : STATUS_NOT_FOUND, "%s has %s with the key %s%s",
                     json_excerpt(mem, map_get(t->inputs, "file"), 200),
                     found ? "differing rows" : "no row", json_excerpt(mem, key, 200),
                     found ? "; remove all but one, or add a field to `by`" : "");
}

static const field_spec INPUTS[] = {
    {.name = "file",
     .required = true,
     .batch_wide = true,
     .help = "A path, or the inputs of a file.read."},
    {.name = "by",
     .type = FIELD_NAMES,
     .required = true,
     .batch_wide = true,
     .help = "The column or columns to match."},
    {.name = "key", .help = "The value to find, or a list with one for each column."},
    {.name = "required",
     .type = FIELD_BOOL,
     .help = "Finding no row fails the record, instead of giving null."},
    {0},
};

const action_spec TABLE_LOOKUP = {
    .name = "lookup",
    .summary = "Gives the row of a file that has a key, or null.",
    .batching = "The file is read and indexed once for all the records.",
    .example = "- id: country\n"
               "  table.lookup: { file: countries.csv, by: code, key: DE }\n",
    .inputs = INPUTS,
    .open = open_index,
    .compute = look_up,
    .reads_files = true,
};
