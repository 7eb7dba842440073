/* mariadb.c: MariaDB Connector/C behind the driver interface. Rows are fetched one at a time. */
#include "db/mariadb.h"

#include <curl/curl.h>
#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    DEFAULT_PORT = 3306,
    CONNECT_TIMEOUT_S = 15,
    CELL_BYTES = 512, /* A longer cell is fetched by itself. */
    BINARY_CHARSET = 63,
    DECIMAL_DIGITS_MAX = 65,
    MYSQL_CHECK_FAILED = 3819, /* MySQL's, which MariaDB's headers lack. */
};

typedef struct mariadb_session {
    sql_session base;
    MYSQL *handle;
    arena scratch;
} mariadb_session;

/* Any other error of the server's is the fault of the statement or its data. */
static const struct {
    unsigned number;
    status kind;
    const char *code;
} ERRORS[] = {
    {ER_DUP_ENTRY, STATUS_INVALID, "duplicate"},
    {ER_NO_REFERENCED_ROW_2, STATUS_INVALID, "foreign_key"},
    {ER_ROW_IS_REFERENCED_2, STATUS_INVALID, "foreign_key"},
    {ER_BAD_NULL_ERROR, STATUS_INVALID, "not_null"},
    {ER_NO_DEFAULT_FOR_FIELD, STATUS_INVALID, "not_null"},
    {ER_CONSTRAINT_FAILED, STATUS_INVALID, "constraint"},
    {MYSQL_CHECK_FAILED, STATUS_INVALID, "constraint"},
    {ER_SIGNAL_EXCEPTION, STATUS_INVALID, "constraint"},
    {ER_DATA_TOO_LONG, STATUS_INVALID, "does_not_fit"},
    {ER_WARN_DATA_OUT_OF_RANGE, STATUS_INVALID, "does_not_fit"},
    {ER_LOCK_DEADLOCK, STATUS_CONFLICT, "conflict"},
    {ER_LOCK_WAIT_TIMEOUT, STATUS_CONFLICT, "conflict"},
    {ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION, STATUS_CONNECTION, "read_only"},
    {ER_OPTION_PREVENTS_STATEMENT, STATUS_CONNECTION, "connection"},
    {ER_DBACCESS_DENIED_ERROR, STATUS_CONNECTION, "connection"},
    {ER_TABLEACCESS_DENIED_ERROR, STATUS_CONNECTION, "connection"},
    {ER_COLUMNACCESS_DENIED_ERROR, STATUS_CONNECTION, "connection"},
    {ER_DISK_FULL, STATUS_CONNECTION, "connection"},
    {ER_RECORD_FILE_FULL, STATUS_CONNECTION, "connection"},
    {ER_GET_ERRNO, STATUS_CONNECTION, "connection"},
    {ER_ERROR_DURING_COMMIT, STATUS_CONNECTION, "connection"},
    {ER_OUT_OF_RESOURCES, STATUS_CONNECTION, "connection"},
    {ER_USER_LIMIT_REACHED, STATUS_CONNECTION, "connection"},
    {ER_QUERY_INTERRUPTED, STATUS_CONNECTION, "connection"},
};

static status failure(mariadb_session *db, MYSQL_STMT *statement, error *err)
{
    unsigned number = statement ? mysql_stmt_errno(statement) : mysql_errno(db->handle);
    const char *message = statement ? mysql_stmt_error(statement) : mysql_error(db->handle);
    const char *state = statement ? mysql_stmt_sqlstate(statement) : mysql_sqlstate(db->handle);
    if ((number >= CR_MIN_ERROR && number <= CR_MAX_ERROR) || number == ER_CONNECTION_KILLED ||
        text_starts_with(text_of(state), TEXT("08"))) {
        db->base.broken = true;
        return error_set(err, STATUS_CONNECTION, "%s", message);
    }
    for (size_t i = 0; i < COUNT_OF(ERRORS); i++) {
        if (ERRORS[i].number == number) {
            error_format(err, ERRORS[i].kind, "%s", message);
            return error_code(err, ERRORS[i].code);
        }
    }
    return error_set(err, STATUS_INVALID, "%s", message);
}

/* The server takes neither the T nor a zone. */
static text time_text(arena *mem, value time)
{
    char *room = arena_alloc(mem, TIME_TEXT_BYTES);
    time.offset_s = 0;
    text written = time_format(time, room);
    char *separator = strchr(room, 'T');
    if (separator) {
        *separator = ' ';
        written.len--;
    }
    return written;
}

static MYSQL_BIND bind_param(arena *mem, value given)
{
    int64_t whole = given.kind == VALUE_BOOL && given.truth;
    text bytes = value_as_text(given);
    enum enum_field_types type = MYSQL_TYPE_STRING;
    if (given.kind == VALUE_NULL)
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
    if (given.kind == VALUE_BOOL || (given.kind == VALUE_NUMBER && text_to_int(bytes, &whole)))
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG,
                            .buffer = arena_copy(mem, &whole, sizeof whole)};
    if (given.kind == VALUE_NUMBER) {
        bool is_plain = !memchr(bytes.ptr, 'e', bytes.len) && !memchr(bytes.ptr, 'E', bytes.len);
        type = is_plain && bytes.len <= DECIMAL_DIGITS_MAX ? MYSQL_TYPE_NEWDECIMAL : type;
    } else if (given.kind == VALUE_BYTES) {
        type = MYSQL_TYPE_LONG_BLOB;
    } else if (given.kind == VALUE_TIME) {
        bytes = time_text(mem, given);
    } else if (given.kind != VALUE_TEXT) {
        buf written = buf_make(SIZE_MAX / 2);
        sql_put_text_form(&written, given);
        bytes = buf_take(&written, mem);
    }
    return (MYSQL_BIND){
        .buffer_type = type, .buffer = (void *)bytes.ptr, .buffer_length = bytes.len};
}

static value_kind kind_of(const MYSQL_FIELD *field)
{
    MARIADB_CONST_STRING format = {0};
    mariadb_field_attr(&format, field, MARIADB_FIELD_ATTR_FORMAT_NAME);
    if (field->type == MYSQL_TYPE_JSON || text_is((text){format.str, format.length}, "json"))
        return VALUE_MAP;
    if (field->type == MYSQL_TYPE_TINY && field->length == 1) /* What BOOLEAN stands for. */
        return VALUE_BOOL;
    if (field->type == MYSQL_TYPE_TIMESTAMP || field->type == MYSQL_TYPE_DATETIME ||
        field->type == MYSQL_TYPE_DATE)
        return VALUE_TIME;
    if (IS_NUM(field->type))
        return VALUE_NUMBER;
    return field->charsetnr == BINARY_CHARSET && field->type != MYSQL_TYPE_TIME ? VALUE_BYTES
                                                                                : VALUE_TEXT;
}

static value read_cell(arena *mem, MYSQL_STMT *statement, MYSQL_BIND *cell, unsigned at,
                       value_kind kind)
{
    if (*cell->is_null)
        return VALUE_NIL;
    text written = {cell->buffer, *cell->length};
    if (written.len >= CELL_BYTES) {
        MYSQL_BIND whole = {.buffer_type = MYSQL_TYPE_STRING,
                            .buffer = arena_alloc(mem, written.len + 1),
                            .buffer_length = written.len + 1};
        mysql_stmt_fetch_column(statement, &whole, at, 0);
        written.ptr = whole.buffer;
    }
    if (kind == VALUE_BOOL && (text_is(written, "0") || text_is(written, "1")))
        return value_bool(written.ptr[0] == '1');
    if (kind == VALUE_BYTES)
        return value_bytes(text_copy(mem, written));
    return sql_typed_value(mem, kind == VALUE_BOOL ? VALUE_NUMBER : kind, written);
}

static status fetch_rows(mariadb_session *db, MYSQL_STMT *statement, sql_rows *rows, error *err)
{
    arena *mem = &db->scratch;
    unsigned count = mysql_stmt_field_count(statement);
    const MYSQL_FIELD *fields = mariadb_stmt_fetch_fields(statement);
    MYSQL_BIND *cells = arena_array(mem, MYSQL_BIND, count);
    text *names = arena_array(mem, text, count);
    value_kind *kinds = arena_array(mem, value_kind, count);
    for (unsigned i = 0; i < count; i++) {
        names[i] = text_of(fields[i].name);
        kinds[i] = kind_of(&fields[i]);
        cells[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_STRING,
                                .buffer = arena_alloc(mem, CELL_BYTES),
                                .buffer_length = CELL_BYTES,
                                .length = arena_new(mem, unsigned long),
                                .is_null = arena_new(mem, my_bool)};
    }
    if (mysql_stmt_bind_result(statement, cells))
        return failure(db, statement, err);
    const shape *columns = sql_shape(rows->mem, names, count);
    while (!rows->enough) {
        int fetched = mysql_stmt_fetch(statement);
        if (fetched == MYSQL_NO_DATA)
            break;
        if (fetched != 0 && fetched != MYSQL_DATA_TRUNCATED)
            return failure(db, statement, err);
        value *items = NULL;
        value row = map_make(rows->mem, columns, &items);
        for (unsigned i = 0; i < count; i++)
            items[i] = read_cell(rows->mem, statement, &cells[i], i, kinds[i]);
        TRY(rows->add(rows, row, err));
    }
    return STATUS_OK;
}

static status execute(mariadb_session *db, MYSQL_STMT *statement, sql_statement given,
                      sql_rows *rows, error *err)
{
    if (mysql_stmt_prepare(statement, given.sql.ptr, given.sql.len))
        return failure(db, statement, err);
    size_t count = list_count(given.params);
    if (mysql_stmt_param_count(statement) != count)
        return error_set(err, STATUS_INVALID, "the SQL has %lu parameters, but %zu were given",
                         mysql_stmt_param_count(statement), count);
    MYSQL_BIND *params = arena_array(&db->scratch, MYSQL_BIND, count);
    for (size_t i = 0; i < count; i++)
        params[i] = bind_param(&db->scratch, given.params.items[i]);
    if (mysql_stmt_bind_param(statement, params) || mysql_stmt_execute(statement))
        return failure(db, statement, err);
    db->base.changed = (int64_t)mysql_stmt_affected_rows(statement);
    db->base.last_id = (int64_t)mysql_stmt_insert_id(statement);
    return rows && mysql_stmt_field_count(statement) ? fetch_rows(db, statement, rows, err)
                                                     : STATUS_OK;
}

static status run(sql_session *session, sql_statement given, sql_rows *rows, error *err)
{
    mariadb_session *db = (mariadb_session *)session;
    arena_reset(&db->scratch);
    /* MySQL cannot prepare the statements that steer a transaction. */
    if (!rows && given.params.kind == VALUE_NULL) {
        if (mysql_real_query(db->handle, given.sql.ptr, given.sql.len))
            return failure(db, NULL, err);
        mysql_free_result(mysql_store_result(db->handle));
        return STATUS_OK;
    }
    MYSQL_STMT *statement = mysql_stmt_init(db->handle);
    if (!statement)
        return failure(db, NULL, err);
    status outcome = execute(db, statement, given, rows, err);
    mysql_stmt_close(statement);
    return outcome;
}

static bool in_transaction(sql_session *session)
{
    unsigned flags = 0;
    mariadb_get_infov(((mariadb_session *)session)->handle, MARIADB_CONNECTION_SERVER_STATUS,
                      &flags);
    return flags & SERVER_STATUS_IN_TRANS;
}

static void close_session(sql_session *session)
{
    mariadb_session *db = (mariadb_session *)session;
    mysql_close(db->handle);
    arena_free(&db->scratch);
    free(db);
}

static const char *url_part(arena *mem, CURLU *url, CURLUPart which)
{
    char *part = NULL;
    if (curl_url_get(url, which, &part, CURLU_URLDECODE) != CURLUE_OK)
        return NULL;
    const char *copy = text_string(mem, text_of(part));
    curl_free(part);
    return copy;
}

status mariadb_parse_url(arena *mem, const char *url, mariadb_options *out, error *err)
{
    CURLU *parsed = curl_url();
    bool valid = curl_url_set(parsed, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
                 !url_part(mem, parsed, CURLUPART_QUERY);
    const char *path = url_part(mem, parsed, CURLUPART_PATH);
    out->host = url_part(mem, parsed, CURLUPART_HOST);
    out->user = url_part(mem, parsed, CURLUPART_USER);
    out->password = url_part(mem, parsed, CURLUPART_PASSWORD);
    out->port =
        (unsigned)value_as_int(value_string(url_part(mem, parsed, CURLUPART_PORT)), DEFAULT_PORT);
    curl_url_cleanup(parsed);
    if (!valid || !out->host || !path || !path[0] || !path[1])
        return error_set(err, STATUS_CONNECTION,
                         "`url` is not of the form mysql://user@host:3306/database; give a "
                         "password with special characters as `password`");
    out->database = path + 1;
    if (out->host[0] == '[') /* An IPv6 address. */
        out->host = text_string(mem, text_slice(text_of(out->host), 1, strlen(out->host) - 1));
    return STATUS_OK;
}

static void start_library(void)
{
    mysql_library_init(0, NULL, NULL);
}

static status start_session(mariadb_session *db, const mariadb_options *options, error *err)
{
    unsigned timeout_s = (unsigned)((options->timeout_us + SECOND_US - 1) / SECOND_US);
    mysql_optionsv(db->handle, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_TIMEOUT_S});
    mysql_optionsv(db->handle, MYSQL_OPT_READ_TIMEOUT, &timeout_s);
    mysql_optionsv(db->handle, MYSQL_OPT_WRITE_TIMEOUT, &timeout_s);
    mysql_optionsv(db->handle, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    mysql_optionsv(db->handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0}); /* Our files are ours. */
    mysql_optionsv(db->handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(db->handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){(my_bool)options->tls});
    mysql_optionsv(db->handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){(my_bool)options->tls});
    if (options->tls && options->ca_file)
        mysql_optionsv(db->handle, MYSQL_OPT_SSL_CA, options->ca_file);
    if (!mysql_real_connect(db->handle, options->host, options->user, options->password,
                            options->database, options->port, NULL, CLIENT_FOUND_ROWS))
        return error_set(err, STATUS_CONNECTION, "%s", mysql_error(db->handle));
    return sql_do(&db->base,
                  "SET time_zone = '+00:00', autocommit = 1,"
                  " sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES')",
                  err);
}

status mariadb_open(const mariadb_options *options, sql_session **out, error *err)
{
    static const sql_driver DRIVER = {
        .run = run, .in_transaction = in_transaction, .close = close_session};
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_library);
    mariadb_session *db = heap_zeroed(sizeof *db);
    db->base.driver = &DRIVER;
    db->handle = mysql_init(NULL);
    status outcome = start_session(db, options, err);
    if (outcome == STATUS_OK)
        *out = &db->base;
    else
        close_session(&db->base);
    return outcome;
}
