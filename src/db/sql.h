/* sql.h: one session with a SQL database, whichever kind it is.
 *
 * Parameters and rows are values. A session belongs to one thread at a time.
 * A failure's status says whose fault it is: STATUS_INVALID for the
 * statement or its data, STATUS_CONFLICT if trying again may help (a lock, a deadlock),
 * STATUS_IO for a file or a disk, STATUS_CONNECTION for a server.
 */
#pragma once

#include "os/clock.h"
#include "value/map.h"

/* Where a query's rows go, as maps that share one shape. Embed it first in a larger structure. */
typedef struct sql_rows {
    arena *mem; /* Rows are made here. `add` may point it elsewhere once the first has come. */
    status (*add)(struct sql_rows *self, value row, error *err);
    bool enough; /* `add` may set it to be given no more. */
} sql_rows;

typedef struct sql_statement {
    text sql;
    value params; /* A list, or null. */
} sql_statement;

typedef struct sql_session sql_session;

typedef struct sql_driver {
    /* `rows` may be NULL. */
    status (*run)(sql_session *self, sql_statement statement, sql_rows *rows, error *err);
    bool (*in_transaction)(sql_session *self);
    void (*close)(sql_session *self);
} sql_driver;

/* A driver embeds it first in its own structure. */
struct sql_session {
    const sql_driver *driver;
    int64_t changed;    /* How many rows the last statement wrote, if it was a write. */
    int64_t last_id;    /* The id that it chose for a new row, where it cannot return the row. */
    const cancel *stop; /* Cuts short a wait or a long statement. May be NULL. */
    bool broken;        /* The server is gone: close the session. */
};

static inline status sql_run(sql_session *session, sql_statement statement, sql_rows *rows,
                             error *err)
{
    return session->driver->run(session, statement, rows, err);
}

/* A statement with no parameters, whose rows do not matter. */
status sql_do(sql_session *session, const char *sql, error *err);

/* All the rows as a list. Only for results that are known to be small. */
status sql_list(sql_session *session, arena *mem, sql_statement statement, value *out, error *err);

/* Ends the transaction, if there is still one, without keeping its changes. */
void sql_abandon(sql_session *session);

void sql_close(sql_session *session); /* Takes NULL. */

/* SQL("SELECT a FROM t WHERE b = $1", value_string(b)) */
#define SQL(statement, ...)                                                                        \
    ((sql_statement){text_of(statement),                                                           \
                     value_list((const value[]){__VA_ARGS__},                                      \
                                sizeof((const value[]){__VA_ARGS__}) / sizeof(value))})

#define SQL_PLAIN(statement) ((sql_statement){.sql = text_of(statement)})

/* For drivers: the shape of a result. A name that repeats gets a suffix, as in "id_2". */
const shape *sql_shape(arena *mem, const text *names, size_t count);

/* For drivers: a copy of `bytes`, as text if it is valid UTF-8. */
value sql_text_value(arena *mem, text bytes);

/* For drivers: a copy of `written` as a number, a time or (for VALUE_MAP) JSON, or else as text. */
value sql_typed_value(arena *mem, value_kind kind, text written);

/* Appends a value as a server reads it from text: bytes as \x and hex, a list or a map as JSON. */
void sql_put_text_form(buf *out, value given);

/* A list as PostgreSQL writes an array. */
text sql_array_literal(arena *mem, value list);
