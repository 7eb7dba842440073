/* footprint.c: what a record touches in a database, as far as the schema tells. */
#include <inttypes.h>

#include "connector/db/work.h"
#include "value/codec.h"

static void reach(db_target *to, arena *mem, text parent)
{
    const db_table *table = &to->opened.table;
    for (size_t i = 0; i < table->reference_count; i++) {
        const db_reference *reference = &table->references[i];
        if (!text_equal(reference->parent, parent))
            continue;
        size_t at = 0;
        while (at < to->dependent_count &&
               !text_equal(to->dependents[at].resource, reference->child))
            at++;
        if (at == to->dependent_count)
            arena_push(mem, to->dependents, to->dependent_count,
                       (db_dependent){.resource = reference->child});
        if (reference->cascades && !to->dependents[at].changes) {
            to->dependents[at].changes = true;
            reach(to, mem, reference->child);
        }
    }
}

void db_find_dependents(db_target *to, arena *mem)
{
    text resource = to->opened.table.resource;
    reach(to, mem, resource);
    to->uniques_resource =
        text_of(string_format(mem, "%.*s (unique columns)", TEXT_ARGS(resource)));
}

typedef enum presence {
    KEY_GIVEN,
    KEY_ABSENT, /* The record has none of its columns. */
    KEY_NULL,
    KEY_VAGUE, /* It is partly given, or may equal a key that is spelled differently. */
} presence;

static bool is_vague(const db_target *to, value cell)
{
    text spelling = value_as_text(cell);
    for (size_t i = 0; to->dialect->ignores_accents && i < spelling.len; i++)
        if (spelling.ptr[i] & 0x80)
            return true;
    return false;
}

/* The cell as the database will compare it. */
static value key_cell(const db_target *to, arena *mem, text name, value cell)
{
    const db_table *table = &to->opened.table;
    const db_column *column = cell.kind == VALUE_UNKNOWN ? NULL : table_column(table, name);
    error ignored;
    if (column && !value_has_unknown(cell))
        column_fit(column, mem, cell, &cell, &ignored);
    return cell.kind == VALUE_BOOL ? value_number(cell.truth ? TEXT("1") : TEXT("0")) : cell;
}

static presence read_key(const db_target *to, arena *mem, value record, value names, value *out)
{
    if (record.kind == VALUE_UNKNOWN && names.len) {
        *out = value_unknown(record.origin);
        return KEY_GIVEN;
    }
    value *cells = names.len == 1 ? out : arena_array(mem, value, names.len);
    size_t given = 0;
    bool vague = false;
    for (size_t i = 0; i < names.len; i++) {
        text name = value_as_text(names.items[i]);
        const value *field = record_field(record, &to->opened.table, name);
        if (!field)
            continue;
        cells[given] = key_cell(to, mem, name, *field);
        if (cells[given].kind == VALUE_NULL)
            return KEY_NULL;
        vague |= is_vague(to, cells[given++]);
    }
    if (names.len != 1)
        *out = value_list(cells, given);
    if (given == 0)
        return KEY_ABSENT;
    return vague || given < names.len ? KEY_VAGUE : KEY_GIVEN;
}

/* A row whose key the database will choose goes by its contents until then. */
static value stand_in_key(arena *mem, value record)
{
    if (value_has_unknown(record))
        return value_unknown(0);
    uint64_t hash = text_hash(value_encode(mem, record), 0);
    return value_string(string_format(mem, "new row %" PRIx64, hash));
}

static void touch_own_key(const db_target *to, value record, footprint *touches)
{
    const db_view *view = &to->opened;
    touch own = {.resource = view->table.resource, .writes = to->verb != DB_LOOKUP};
    presence found = read_key(to, touches->mem, record, view->key.names, &own.key);
    if (found == KEY_GIVEN) {
        own.field = view->key.field;
    } else if (to->verb == DB_INSERT && found != KEY_VAGUE) {
        own.field = view->key.field.len ? view->key.field : TEXT("(no key)");
        own.key = stand_in_key(touches->mem, record);
        own.identity.kind = VALUE_OMIT;
    } else {
        own.key = VALUE_NIL;
    }
    touches->add(touches, own);
}

static bool any_default(const db_table *table, value names)
{
    for (size_t i = 0; i < names.len; i++) {
        const db_column *column = table_column(table, value_as_text(names.items[i]));
        if (column && column->has_default)
            return true;
    }
    return false;
}

static void touch_parent(const db_target *to, value record, const db_reference *reference,
                         footprint *touches)
{
    touch parent = {.resource = reference->parent, .field = reference->parent_key.field};
    presence found = read_key(to, touches->mem, record, reference->child_names, &parent.key);
    if (found == KEY_NULL ||
        (found == KEY_ABSENT && !any_default(&to->opened.table, reference->child_names)))
        return;
    touches->add(touches, found == KEY_GIVEN ? parent : (touch){.resource = reference->parent});
}

static bool sets_any(const db_target *to, value record, db_key columns, footprint *touches)
{
    value ignored;
    return read_key(to, touches->mem, record, columns.names, &ignored) != KEY_ABSENT;
}

/* Two records with different keys can still want the same value of another unique column. A
 * primary key that the record leaves to the database is no such column. */
static bool contends_for_unique(const db_target *to, value record, footprint *touches)
{
    const db_table *table = &to->opened.table;
    for (size_t i = 0; i < table->unique_count; i++) {
        const db_unique *unique = &table->uniques[i];
        if (unique->is_plain && text_equal(unique->key.field, to->opened.key.field))
            continue;
        if (!unique->is_primary || to->verb == DB_DELETE ||
            sets_any(to, record, unique->key, touches))
            return true;
    }
    return false;
}

void db_table_footprint(const target *t, value inputs, footprint *touches)
{
    const db_target *to = t->state;
    const db_table *table = &to->opened.table;
    value record = inputs.kind == VALUE_UNKNOWN ? inputs : map_get(inputs, "record");
    bool writes = to->verb != DB_LOOKUP;
    touch_own_key(to, record, touches);
    /* Nothing is known of what lies behind a view, or of a table that SQL is yet to make. */
    if (table->is_view || (writes && !table->exists && !to->create))
        touches->add(touches, (touch){.writes = writes});
    if (!writes)
        return;

    bool reaches_dependents = to->verb == DB_DELETE;
    for (size_t i = 0; i < table->reference_count; i++) {
        const db_reference *reference = &table->references[i];
        if (to->verb != DB_DELETE && text_equal(reference->child, table->resource))
            touch_parent(to, record, reference, touches);
        if (to->verb != DB_INSERT && text_equal(reference->parent, table->resource) &&
            !text_equal(reference->parent_key.field, to->opened.key.field))
            reaches_dependents |= sets_any(to, record, reference->parent_key, touches);
    }
    for (size_t i = 0; reaches_dependents && i < to->dependent_count; i++)
        touches->add(touches, (touch){.resource = to->dependents[i].resource,
                                      .writes = to->dependents[i].changes});
    if (contends_for_unique(to, record, touches))
        touches->add(touches, (touch){.resource = to->uniques_resource,
                                      .field = TEXT("any"),
                                      .key = value_string("any"),
                                      .writes = true});
}

void db_table_preview(value batch_wide, value inputs, action_preview *out)
{
    out->can_undo = true;
    preview_key(out, map_get(batch_wide, "table"), map_get(batch_wide, "key"),
                map_get(inputs, "record"));
}
