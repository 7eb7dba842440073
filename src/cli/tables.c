/* tables.c: galley table list, show and import. */
#include "store/tables.h"

#include "base/limits.h"
#include "cli/command.h"
#include "cli/table.h"
#include "connector/file/file.h"
#include "connector/table/table.h"
#include "engine/claim.h"
#include "format/json.h"
#include "os/file.h"
#include "store/cache.h"
#include "value/map.h"

enum {
    SHOWN_BY_DEFAULT = 50,
    SHOWN_BYTES_MAX = 100,
};

#define HELD_BYTES_MAX (1024 * MIB)

typedef struct gathering {
    arena *mem;
    value *entries;
    size_t count;
} gathering;

typedef struct importing {
    arena *mem;
    value fields;
    table_change *changes;
    size_t count;
    dict seen; /* The entry of each key. */
} importing;

static status name_table(invocation *call, table_ref *out, error *err)
{
    workspace *space = NULL;
    TRY(table_name_check(text_of(call->arguments[0]), err));
    TRY(cli_workspace(call, &space, err));
    *out = (table_ref){space->environment, text_lower(call->mem, text_of(call->arguments[0])).ptr};
    return STATUS_OK;
}

static status check_held(const arena *mem, error *err)
{
    if (mem->held_bytes <= HELD_BYTES_MAX)
        return STATUS_OK;
    return error_set(err, STATUS_TOO_LARGE, "this command holds at most 1 GiB; use a recipe");
}

static status list_tables(invocation *call, error *err)
{
    workspace *space = NULL;
    store *db = NULL;
    value all = VALUE_NIL;
    TRY(cli_workspace(call, &space, err));
    TRY(cli_store_to_read(call, &db, err));
    TRY(store_tables_list(db, call->mem, space->environment, &all, err));
    table rows = TABLE(call->mem, "Table", ">Entries");
    for (size_t i = 0; i < all.len; i++)
        TABLE_ROW(&rows, map_text(all.items[i], "name").ptr,
                  show_count(call->mem, map_int(all.items[i], "entries", 0)));
    if (call->json)
        print_json(MAP_OF(call->mem, {"tables", all}));
    else if (all.len)
        table_print(&rows, stdout);
    else
        print(stderr, "No tables yet. Make one with `galley table import` or table.put.\n");
    return STATUS_OK;
}

static status gather(void *self, value entry, error *err)
{
    gathering *g = self;
    arena_push(g->mem, g->entries, g->count, value_copy(g->mem, entry));
    return check_held(g->mem, err);
}

static status show_table(invocation *call, error *err)
{
    arena *mem = call->mem;
    table_ref which;
    store *db = NULL;
    gathering all = {.mem = mem};
    int64_t limit = call->json ? INT64_MAX : SHOWN_BY_DEFAULT;
    TRY(cli_option_int(call, "limit", 1, INT64_MAX, &limit, err));
    TRY(name_table(call, &which, err));
    TRY(cli_store_to_read(call, &db, err));
    TRY(store_table_each(db, which, gather, &all, err));
    if (all.count == 0)
        return error_set(err, STATUS_NOT_FOUND, "there is no table %s; see `galley table list`",
                         which.name);
    table_entries_sort(mem, all.entries, all.count);
    size_t shown = all.count < (size_t)limit ? all.count : (size_t)limit;
    if (call->json) {
        print_json(MAP_OF(mem, {"table", value_string(which.name)},
                          {"total", value_int(mem, (int64_t)all.count)},
                          {"entries", value_list(all.entries, shown)}));
        return STATUS_OK;
    }
    table rows = TABLE(mem, "Key", "Value");
    for (size_t i = 0; i < shown; i++)
        TABLE_ROW(&rows, json_excerpt(mem, map_get(all.entries[i], "key"), SHOWN_BYTES_MAX),
                  json_excerpt(mem, map_get(all.entries[i], "value"), SHOWN_BYTES_MAX));
    table_print(&rows, stdout);
    if (shown < all.count)
        print(stderr, "And %s more; use --limit.\n", show_count(mem, (int64_t)(all.count - shown)));
    return STATUS_OK;
}

static status take_record(void *self, value record, error *err)
{
    importing *in = self;
    value key = VALUE_NIL;
    table_change change;
    record = value_copy(in->mem, record);
    TRY(table_key_of(in->mem, record, in->fields, &key, err));
    if (table_change_make(in->mem, key, record, &change, err) != STATUS_OK)
        return error_prefix(err, "the record %s: ", json_excerpt(in->mem, record, SHOWN_BYTES_MAX));
    value **earlier = (value **)dict_slot(&in->seen, in->mem, change.key);
    if (*earlier && value_identical(**earlier, record))
        return STATUS_OK;
    if (*earlier)
        return error_set(err, STATUS_INVALID,
                         "differing records have the key %s; remove all but one, or add a --key",
                         json_excerpt(in->mem, key, SHOWN_BYTES_MAX));
    *earlier = arena_copy(in->mem, &record, sizeof record);
    arena_push(in->mem, in->changes, in->count, change);
    return check_held(in->mem, err);
}

static status import_table(invocation *call, error *err)
{
    arena *mem = call->mem;
    table_ref which;
    workspace_services *offered = NULL;
    TRY(name_table(call, &which, err));
    TRY(cli_services(call, &offered, err));
    value *fields = NULL;
    size_t field_count = 0;
    for (const char **field = cli_option_values(call, "key"); *field; field++)
        arena_push(mem, fields, field_count, value_string(*field));

    context ctx = {.mem = mem, .services = &offered->base};
    importing in = {.mem = mem, .fields = value_list(fields, field_count)};
    value records = VALUE_NIL;
    TRY(file_read_records(&ctx, value_string(path_resolve(mem, call->arguments[1])), &records,
                          err));
    if (records_each(&ctx, records, take_record, &in, err) != STATUS_OK)
        return error_prefix(err, "nothing was imported from %s: ", call->arguments[1]);
    store *db = NULL;
    TRY(cli_store(call, &db, err));
    TRY(store_table_change(db, which, in.changes, in.count, cli_flag(call, "replace"), err));
    TRY(store_cache_forget(db, name_hash(TEXT(TABLES_ADDRESS), 0), err));
    if (call->json)
        print_json(MAP_OF(mem, {"table", value_string(which.name)},
                          {"imported", value_int(mem, (int64_t)in.count)}));
    else
        print(stdout, "Put %s in %s.\n", show_counted(mem, (int64_t)in.count, "record"),
              which.name);
    return STATUS_OK;
}

const command COMMAND_TABLE_LIST = {
    .name = "table list",
    .summary = "List the tables that recipes keep",
    .run = list_tables,
};

const command COMMAND_TABLE_SHOW = {
    .name = "table show",
    .arguments = "NAME",
    .summary = "Show a table's entries",
    .options = (const command_option[]){{.name = "limit",
                                         .placeholder = "N",
                                         .help = "Show at most N; by default 50, or all as JSON"},
                                        {0}},
    .run = show_table,
};

static const command_option IMPORT_OPTIONS[] = {
    {.name = "key",
     .placeholder = "COLUMN",
     .help = "The column that holds the key; repeat it for a key of several",
     .required = true,
     .repeats = true},
    {.name = "replace", .help = "Remove the entries that the file does not have"},
    {0},
};

const command COMMAND_TABLE_IMPORT = {
    .name = "table import",
    .arguments = "NAME FILE",
    .summary = "Put each record of a file in a table, all or none",
    .options = IMPORT_OPTIONS,
    .run = import_table,
};
