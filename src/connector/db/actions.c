/* actions.c: declares the db.* actions, which are the same for every database. */
#include "connector/db/query.h"
#include "connector/db/work.h"

enum {
    BATCH_ROWS_MAX = 10000
};

/* clang-format off */
#define TABLE_INPUT                                                                                \
    {.name = "table", .type = FIELD_TEXT, .required = true, .batch_wide = true,                    \
     .help = "The table's name. On a server it may start with a schema and a dot."}
#define KEY_INPUT                                                                                  \
    {.name = "key", .type = FIELD_NAMES, .batch_wide = true,                                       \
     .help = "The column or columns that identify a row; the primary key unless set."}
/* clang-format on */

static const field_spec WRITE_INPUTS[] = {
    TABLE_INPUT,
    KEY_INPUT,
    {.name = "record",
     .type = FIELD_MAP,
     .required = true,
     .help = "The row, by column, with its key. Null clears a column; omit() leaves it alone."},
    {.name = "create",
     .type = FIELD_BOOL,
     .batch_wide = true,
     .default_json = "false",
     .help = "Make the table if it is missing, and add any columns that it lacks."},
    {0},
};

static const field_spec FIND_INPUTS[] = {
    TABLE_INPUT,
    KEY_INPUT,
    {.name = "record",
     .type = FIELD_MAP,
     .required = true,
     .help = "The key's values, by column; for an update, also the columns to change."},
    {.name = "create",
     .type = FIELD_BOOL,
     .batch_wide = true,
     .default_json = "false",
     .help = "Take a table that another step has yet to make as an empty one."},
    {0},
};

#define ON_A_TABLE(verb)                                                                           \
    .detail = &(const db_verb){verb}, .records_max = BATCH_ROWS_MAX, .open = db_table_open,        \
    .close = db_table_close, .footprint = db_table_footprint, .prepare = db_table_prepare,         \
    .run = db_table_run, .preview = db_table_preview

static const char ONE_TRANSACTION[] = "Up to 10,000 rows in one transaction, in input order.";

static const action_spec UPSERT = {
    .name = "upsert",
    .summary = "Updates the row with the record's key, or adds one. Gives the stored row.",
    .batching = ONE_TRANSACTION,
    .example = "- db.upsert:\n"
               "    table: contacts\n"
               "    key: id\n"
               "    create: true\n"
               "    record: { id: 7, name: Ada }\n",
    .inputs = WRITE_INPUTS,
    .safety = SAFETY_IDEMPOTENT,
    ON_A_TABLE(DB_UPSERT),
};

static const action_spec INSERT = {
    .name = "insert",
    .summary = "Adds a row. Gives the stored row, with any id that the database chose.",
    .batching = ONE_TRANSACTION,
    .example = "- db.insert:\n"
               "    table: visits\n"
               "    create: true\n"
               "    record: { contact: 7, page: /pricing }\n",
    .inputs = WRITE_INPUTS,
    .safety = SAFETY_UNSAFE,
    .confirm = db_insert_confirm,
    ON_A_TABLE(DB_INSERT),
};

static const action_spec UPDATE = {
    .name = "update",
    .summary = "Changes the row with the record's key, and fails if there is none. Gives the row.",
    .batching = ONE_TRANSACTION,
    .example = "- db.update:\n"
               "    table: contacts\n"
               "    key: id\n"
               "    record: { id: 7, name: Ada Lovelace }\n",
    .inputs = FIND_INPUTS,
    .safety = SAFETY_IDEMPOTENT,
    ON_A_TABLE(DB_UPDATE),
};

static const action_spec LOOKUP = {
    .name = "lookup",
    .summary = "Gives the row with the record's key, or null.",
    .batching = "Up to 10,000 keys in one transaction.",
    .example = "- id: contact\n"
               "  db.lookup:\n"
               "    table: contacts\n"
               "    key: id\n"
               "    record: { id: 7 }\n",
    .inputs = FIND_INPUTS,
    .safety = SAFETY_READ,
    ON_A_TABLE(DB_LOOKUP),
};

static const action_spec DELETE = {
    .name = "delete",
    .summary = "Removes the rows with the record's key. Gives one of them, or null.",
    .batching = ONE_TRANSACTION,
    .example = "- db.delete:\n"
               "    table: contacts\n"
               "    key: id\n"
               "    record: { id: 7 }\n",
    .inputs = FIND_INPUTS,
    .safety = SAFETY_IDEMPOTENT,
    ON_A_TABLE(DB_DELETE),
};

static const field_spec QUERY_INPUTS[] = {
    {.name = "sql",
     .type = FIELD_TEXT,
     .required = true,
     .batch_wide = true,
     .is_code = true,
     .help = "One statement, with ? or :name where a value goes."},
    {.name = "params", .help = "The values: a list for ?, or a map for :name."},
    {.name = "writes",
     .type = FIELD_BOOL,
     .batch_wide = true,
     .help = "Say so if a SELECT writes, by calling a function for instance."},
    {.name = "idempotent",
     .type = FIELD_BOOL,
     .batch_wide = true,
     .help = "Running it twice does no harm, so it may be sent again after a crash."},
    {0},
};

static const action_spec QUERY = {
    .name = "query",
    .summary = "Runs one SQL statement. Gives its rows: a list, or a stream if they are many.",
    .batching = "None: each record is one call.",
    .example = "- id: found\n"
               "  db.query:\n"
               "    sql: SELECT id, name FROM contacts WHERE name LIKE ?\n"
               "    params: [A%]\n",
    .inputs = QUERY_INPUTS,
    .safety = SAFETY_UNSAFE,
    .open = db_query_open,
    .footprint = db_query_footprint,
    .run = db_query_run,
    .preview = db_query_preview,
    .open_stream = result_open_stream,
};

static const field_spec ROWS_INPUTS[] = {
    TABLE_INPUT,
    KEY_INPUT,
    {.name = "by",
     .type = FIELD_TEXT,
     .help = "A column that rises when a row is added or changed; the key unless set."},
    {.name = "since", .help = "The lowest value of `by` to start from; all rows unless set."},
    {.name = "delay",
     .type = FIELD_DURATION,
     .help = "Leave rows this recent for later, so that slow transactions are not overtaken."},
    {0},
};

static const action_spec ROWS = {
    .name = "rows",
    .summary = "Streams a table's rows in order. As a trigger, gives those added or changed since.",
    .batching = "One call for each 2,000 rows.",
    .example = "- id: changed\n"
               "  db.rows: { table: contacts, by: updated_at }\n",
    .inputs = ROWS_INPUTS,
    .safety = SAFETY_READ,
    .open = db_rows_open,
    .footprint = db_rows_footprint,
    .run = db_rows_run,
    .open_stream = db_rows_open_stream,
    .polls = true,
};

const action_spec *const DB_ACTIONS[] = {
    &UPSERT, &INSERT, &UPDATE, &LOOKUP, &DELETE, &QUERY, &ROWS, NULL,
};
