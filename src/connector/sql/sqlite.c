/* sqlite.c: loads a query's inputs into a nameless database, which SQLite moves to the disk as it
 * grows, and then lets the statement do nothing but read them. */
#include <float.h>
#include <stdlib.h>

#include "connector/sql/sqlite_functions.h"
#include "connector/sql/work.h"
#include "format/json.h"
#include "value/map.h"

enum {
    STEPS_BETWEEN_CHECKS = 20000,
    INT64_DIGITS = 18,
};

/* A result's column that is an input's keeps its declared type, which says how to read it back. */
#define TYPE_BOOLEAN "BOOLEAN"
#define TYPE_JSON "JSON TEXT"
#define TYPE_LONG_NUMBER "NUMBER TEXT"

typedef struct embedded {
    sql_work *work;
    sqlite3 *db;
    sqlite3_stmt *statement; /* The one in use. */
    const relation *loading;
    arena scratch, function_scratch;
    int64_t started_us;
} embedded;

static status blame(const embedded *e, error *err)
{
    int code = sqlite3_errcode(e->db);
    const char *message = sqlite3_errmsg(e->db);
    if (code == SQLITE_INTERRUPT && cancel_requested(e->work->ctx->stop))
        return error_set(err, STATUS_CANCELLED, "interrupted");
    if (code == SQLITE_INTERRUPT)
        return error_set(err, STATUS_TOO_LARGE, WORK_TIMEOUT_MESSAGE);
    if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
        return error_set(err, STATUS_IO, "SQLite: %s; set TMPDIR to a folder with room", message);
    if (code == SQLITE_AUTH)
        return error_set(err, STATUS_INVALID, "`sql` must be one SELECT over the step's inputs");
    error_format(err, STATUS_INVALID, "SQLite: %s", message);
    if (text_starts_with(text_of(message), TEXT("no such table")))
        error_append(err, "; name it in `inputs` or `files`");
    return STATUS_INVALID;
}

static status prepare(embedded *e, text sql, const char **rest, error *err)
{
    sqlite3_finalize(e->statement);
    if (sqlite3_prepare_v2(e->db, sql.ptr, (int)sql.len, &e->statement, rest) != SQLITE_OK)
        return blame(e, err);
    return STATUS_OK;
}

static bool has_long_numbers(const relation_column *column)
{
    return column->kind == CELL_NUMBER && column->exceeds_double &&
           (column->places > 0 || column->whole_digits > INT64_DIGITS);
}

static const char *type_of(const relation_column *column)
{
    static const char *const TYPES[] = {
        [CELL_NULL] = "",      [CELL_TEXT] = "TEXT",    [CELL_NUMBER] = "NUMERIC",
        [CELL_BYTES] = "BLOB", [CELL_JSON] = TYPE_JSON, [CELL_BOOLEAN] = TYPE_BOOLEAN};
    return has_long_numbers(column) ? TYPE_LONG_NUMBER " COLLATE number" : TYPES[column->kind];
}

/* A number that would lose digits stays text. */
static int bind(embedded *e, int index, value cell, bool as_text)
{
    text bytes = value_as_text(cell);
    int64_t whole = 0;
    if (cell.kind == VALUE_NULL)
        return sqlite3_bind_null(e->statement, index);
    if (cell.kind == VALUE_BOOL)
        return sqlite3_bind_int(e->statement, index, cell.truth);
    if (cell.kind == VALUE_BYTES)
        return sqlite3_bind_blob(e->statement, index, bytes.ptr, (int)bytes.len, SQLITE_STATIC);
    if (cell.kind == VALUE_NUMBER && !as_text && text_to_int(bytes, &whole))
        return sqlite3_bind_int64(e->statement, index, whole);
    if (cell.kind == VALUE_NUMBER && !as_text)
        return sqlite3_bind_double(e->statement, index,
                                   strtod(text_string(&e->scratch, bytes), NULL));
    return sqlite3_bind_text(e->statement, index, bytes.ptr, (int)bytes.len, SQLITE_STATIC);
}

static status insert_row(void *self, const value *cells, error *err)
{
    embedded *e = self;
    arena_reset(&e->scratch);
    for (size_t i = 0; i < e->loading->column_count; i++)
        if (bind(e, (int)i + 1, cells[i], has_long_numbers(e->loading->columns[i])) != SQLITE_OK)
            return blame(e, err);
    sqlite3_step(e->statement);
    return sqlite3_reset(e->statement) == SQLITE_OK ? STATUS_OK : blame(e, err);
}

static status load(embedded *e, relation *r, error *err)
{
    context *ctx = e->work->ctx;
    TRY(relation_survey(ctx, r, err));
    buf create = buf_make(LIMIT_DOCUMENT_BYTES);
    buf insert = buf_make(LIMIT_DOCUMENT_BYTES);
    buf_add_string(&create, "CREATE TABLE ");
    statement_add_name(&create, r->name);
    buf_add_string(&insert, "INSERT INTO ");
    statement_add_name(&insert, r->name);
    for (size_t i = 0; i < r->column_count; i++) {
        buf_add_string(&create, i ? ", " : " (");
        statement_add_name(&create, r->columns[i]->name);
        buf_format(&create, " %s", type_of(r->columns[i]));
        buf_add_string(&insert, i ? ", ?" : " VALUES (?");
    }
    buf_add_byte(&create, ')');
    buf_add_byte(&insert, ')');
    text insertion = buf_take(&insert, ctx->mem);
    if (sqlite3_exec(e->db, buf_take(&create, ctx->mem).ptr, NULL, NULL, NULL) != SQLITE_OK)
        return blame(e, err);
    TRY(prepare(e, insertion, NULL, err));
    e->loading = r;
    return relation_each(ctx, r, insert_row, e, err);
}

static int authorize(void *unused, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    if (action == SQLITE_FUNCTION)
        return text_is(text_of(second), "load_extension") ||
                       text_is(text_of(second), "fts3_tokenizer")
                   ? SQLITE_DENY
                   : SQLITE_OK;
    /* SQLite asks this of itself when json_each is first used. */
    bool declares_table = action == SQLITE_UPDATE && text_is(text_of(first), "sqlite_master");
    bool reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
    return reads || declares_table ? SQLITE_OK : SQLITE_DENY;
}

static int should_stop(void *self)
{
    const embedded *e = self;
    return cancel_requested(e->work->ctx->stop) ||
           clock_steady_us() - e->started_us > e->work->timeout_us;
}

static status prepare_query(embedded *e, error *err)
{
    text sql = {0};
    const char *rest = NULL;
    TRY(statement_for_sqlite(e->work, &sql, err));
    sqlite3_set_authorizer(e->db, authorize, NULL);
    TRY(prepare(e, sql, &rest, err));
    sqlite3_stmt *second = NULL;
    bool has_more = sqlite3_prepare_v2(e->db, rest, (int)(sql.ptr + sql.len - rest), &second,
                                       NULL) != SQLITE_OK ||
                    second;
    sqlite3_finalize(second);
    if (has_more || !e->statement || !sqlite3_stmt_readonly(e->statement) ||
        sqlite3_column_count(e->statement) == 0)
        return error_set(err, STATUS_INVALID, "`sql` must be one SELECT over the step's inputs");
    return STATUS_OK;
}

static status bind_params(embedded *e, error *err)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(e->statement); i++) {
        const char *name = sqlite3_bind_parameter_name(e->statement, i);
        if (!name || name[0] != ':')
            return error_set(err, STATUS_INVALID, "write a parameter as :name");
        const value *given = map_find(e->work->params, text_of(name + 1));
        if (!given)
            return error_set(err, STATUS_INVALID, "`params` has no value for %s", name);
        text fraction = value_as_text(*given);
        text whole = text_cut(&fraction, '.');
        bool is_long = fraction.len ? whole.len + fraction.len > DBL_DIG : whole.len > INT64_DIGITS;
        if (bind(e, i, *given, is_long) != SQLITE_OK)
            return blame(e, err);
    }
    return STATUS_OK;
}

static value read_text(embedded *e, int column, text declared)
{
    const char *bytes = sqlite3_column_blob(e->statement, column);
    text cell = {bytes ? bytes : "", (size_t)sqlite3_column_bytes(e->statement, column)};
    value parsed = VALUE_NIL;
    error not_json;
    if (sqlite3_column_type(e->statement, column) == SQLITE_BLOB ||
        text_utf8_prefix(cell) < cell.len)
        return value_bytes(cell);
    if (text_is(declared, TYPE_LONG_NUMBER) && number_is_valid(cell))
        return value_number(cell);
    if (text_is(declared, TYPE_JSON) && !json_parse(&e->scratch, cell, &parsed, &not_json))
        return parsed;
    return value_text(cell);
}

static value read_cell(embedded *e, int column)
{
    text declared = text_of(sqlite3_column_decltype(e->statement, column));
    int type = sqlite3_column_type(e->statement, column);
    if (type == SQLITE_NULL)
        return VALUE_NIL;
    if (type == SQLITE_FLOAT)
        return work_rounded_real(&e->scratch, sqlite3_column_double(e->statement, column));
    if (type != SQLITE_INTEGER)
        return read_text(e, column, declared);
    int64_t whole = sqlite3_column_int64(e->statement, column);
    if (text_is(declared, TYPE_BOOLEAN) && (whole == 0 || whole == 1))
        return value_bool(whole);
    return value_int(&e->scratch, whole);
}

static status read_result(embedded *e, rows_writer *result, error *err)
{
    arena *mem = e->work->ctx->mem;
    int width = sqlite3_column_count(e->statement);
    value *cells = arena_array(mem, value, width);
    dict taken = {0};
    for (int i = 0; i < width; i++)
        cells[i] = value_text(
            name_make_unique(mem, &taken, text_of(sqlite3_column_name(e->statement, i))));
    TRY(rows_name_columns(result, value_list(cells, width), err));

    e->started_us = clock_steady_us();
    sqlite3_progress_handler(e->db, STEPS_BETWEEN_CHECKS, should_stop, e);
    int code = 0;
    while ((code = sqlite3_step(e->statement)) == SQLITE_ROW) {
        arena_reset(&e->scratch);
        for (int i = 0; i < width; i++)
            cells[i] = read_cell(e, i);
        TRY(rows_add(result, cells, err));
    }
    return code == SQLITE_DONE ? STATUS_OK : blame(e, err);
}

static status run(embedded *e, rows_writer *result, error *err)
{
    static const char SETTINGS[] = "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE;"
                                   "PRAGMA cache_size = -16384; PRAGMA secure_delete = OFF;"
                                   "PRAGMA case_sensitive_like = ON; BEGIN";
    if (sqlite3_open_v2("", &e->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_exec(e->db, SETTINGS, NULL, NULL, NULL) ||
        sqlite_functions_add(e->db, &e->function_scratch))
        return blame(e, err);
    /* Or a misspelt "column" would be taken for a text. */
    sqlite3_db_config(e->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(e->db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_limit(e->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(e->db, SQLITE_LIMIT_LENGTH, (int)LIMIT_DOCUMENT_BYTES);
    for (size_t i = 0; i < e->work->relation_count; i++)
        TRY(load(e, &e->work->relations[i], err));
    TRY(prepare_query(e, err));
    TRY(bind_params(e, err));
    return read_result(e, result, err);
}

status work_run_on_sqlite(sql_work *work, rows_writer *result, error *err)
{
    embedded e = {.work = work};
    status outcome = run(&e, result, err);
    sqlite3_finalize(e.statement);
    sqlite3_close(e.db);
    arena_free(&e.scratch);
    arena_free(&e.function_scratch);
    return outcome;
}
