/* work.h: one batch of a db action on a table, on its way to the database. */
#pragma once

#include "connector/db/table.h"

/* An action's `detail`. */
typedef enum db_verb {
    DB_LOOKUP,
    DB_INSERT,
    DB_UPSERT,
    DB_UPDATE,
    DB_DELETE,
} db_verb;

/* A table as it was last read, with the step's key in its spelling. */
typedef struct db_view {
    db_table table;
    db_key key;
} db_view;

/* A table that a change to the target's reaches by way of references. */
typedef struct db_dependent {
    text resource;
    bool changes;
} db_dependent;

typedef struct db_target {
    const db_dialect *dialect;
    db_verb verb;
    bool create;

    /* As the target opened. Footprints read these from any thread, so they never change. */
    db_view opened;
    db_dependent *dependents;
    size_t dependent_count;
    text uniques_resource;

    pthread_mutex_t lock; /* Held for a batch. */
    db_view current;
    uint64_t current_epoch;
    arena current_mem;
} db_target;

/* How records with the same fields are written: worked out once, not for each row. */
struct db_layout {
    const db_column **columns; /* Those of the key come last. */
    size_t *fields;            /* For each column, its place in the record. */
    size_t count, key_count;
    bool upserts_at_once; /* One statement can insert or update. */
    text sql;             /* The verb's statement; for an upsert in two, its UPDATE. */
    text insert_sql;      /* For an upsert in two. */
    text select_sql;      /* Reads the row by its key. */
    const error *problem; /* Fails every record of this layout. */
};

struct db_row {
    batch_item *item;
    const db_layout *layout;
    value *cells; /* In the layout's order. */
    value output;
    size_t matches;
};

struct db_work {
    context *ctx;
    db_target *target;
    const db_table *table;
    db_key key;
    sql_session *session;
    bool wants_output;
};

status db_table_open(context *ctx, target *t, error *err);
void db_table_close(target *t);
status db_table_prepare(const target *t, arena *mem, batch_item *item, error *err);
status db_table_run(context *ctx, batch *given, error *err);
status db_insert_confirm(context *ctx, batch *given, error *err);
void db_table_footprint(const target *t, value inputs, footprint *touches);
void db_table_preview(value batch_wide, value inputs, action_preview *out);
void db_find_dependents(db_target *to, arena *mem);

/* Brings `work->table` up to date, making it or adding columns if the step says `create`. */
status work_find_table(db_work *work, const batch *given, error *err);

/* Gives the items that fit the table as rows, and fails the others. */
db_row *work_lay_out(db_work *work, const batch *given, size_t *count);

/* Runs the verb for one row, or for several of one layout in one statement. */
status work_apply(db_work *work, db_row *rows, size_t count, error *err);

/* Applies the rows in order, and settles those that it commits or finds at fault. */
status work_transact(db_work *work, db_row *rows, size_t count, bool all_or_none, error *err);

/* The key's cells as one text, to find repeats by. */
text row_key_text(const db_row *row, arena *mem);

/* For dialects' bulk statements. */
void layout_add_names(sql_text *sql, const db_layout *layout, size_t from, size_t to);
void layout_add_key_test(sql_text *sql, const db_layout *layout);
void layout_add_upsert_clause(sql_text *sql, const db_layout *layout);

/* Runs a statement whose rows start with the index of the db_row that they answer. */
status work_run_indexed(db_work *work, sql_statement statement, db_row *rows, size_t count,
                        error *err);
