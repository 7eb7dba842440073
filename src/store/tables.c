/* tables.c: an entry is found by a keyed hash of its key, which gives the key away to nobody. */
#include "store/tables.h"

#include "store/schema.h"
#include "store/txn.h"
#include "value/map.h"

const char *const TABLES_SCHEMA[] = {
    "CREATE TABLE table_entries (environment TEXT NOT NULL, name TEXT NOT NULL,"
    " digest TEXT NOT NULL, sealed BLOB NOT NULL, PRIMARY KEY (environment, name, digest))",
    NULL,
};

#define WHICH(which) txn_string((which).environment), txn_string((which).name)

static value digest_of(txn *t, text key)
{
    /* Without the key, every entry would seem to be absent. */
    if (t->db->key.missing.status != STATUS_OK)
        txn_fail(t, STATUS_IO, "%s", t->db->key.missing.message);
    return value_text(key_digest(&t->db->key, &t->scratch, key));
}

status store_table_get(store *db, arena *mem, table_ref which, const text *keys, size_t count,
                       value *entries, error *err)
{
    txn t = txn_read(db, err);
    for (size_t i = 0; i < count; i++) {
        arena_mark start = arena_here(&t.scratch);
        value row = txn_row(&t, &t.scratch,
                            SQL("SELECT sealed FROM table_entries"
                                " WHERE environment = $1 AND name = $2 AND digest = $3",
                                WHICH(which), digest_of(&t, keys[i])));
        entries[i] =
            row.kind == VALUE_NULL ? row : txn_unseal_value(&t, mem, map_get(row, "sealed"));
        arena_rewind(&t.scratch, start);
    }
    return txn_end(&t);
}

static void apply(txn *t, table_ref which, const table_change *change)
{
    arena_mark start = arena_here(&t->scratch);
    value digest = digest_of(t, change->key);
    if (change->entry.kind == VALUE_NULL)
        txn_run(t, SQL("DELETE FROM table_entries"
                       " WHERE environment = $1 AND name = $2 AND digest = $3",
                       WHICH(which), digest));
    else
        txn_run(t, SQL("INSERT INTO table_entries VALUES ($1, $2, $3, $4)"
                       " ON CONFLICT (environment, name, digest) DO UPDATE SET sealed = $4",
                       WHICH(which), digest, txn_seal_value(t, change->entry)));
    arena_rewind(&t->scratch, start);
}

status store_table_change(store *db, table_ref which, const table_change *changes, size_t count,
                          bool replaces, error *err)
{
    txn t = txn_write(db, err);
    t.durable = true;
    if (replaces)
        txn_run(&t, SQL("DELETE FROM table_entries WHERE environment = $1 AND name = $2",
                        WHICH(which)));
    for (size_t i = 0; i < count; i++)
        apply(&t, which, &changes[i]);
    return txn_end(&t);
}

status store_table_each(store *db, table_ref which, table_visitor visit, void *self, error *err)
{
    txn t = txn_read(db, err);
    arena page_mem = {0};
    for (value after = txn_string(""); txn_ok(&t); arena_reset(&page_mem)) {
        value rows = txn_page(&t, &page_mem,
                              SQL("SELECT digest, sealed FROM table_entries WHERE environment = $1"
                                  " AND name = $2 AND digest > $3 ORDER BY digest",
                                  WHICH(which), after));
        if (list_count(rows) == 0)
            break;
        for (size_t i = 0; i < rows.len && txn_ok(&t); i++) {
            value entry = txn_unseal_value(&t, &page_mem, map_get(rows.items[i], "sealed"));
            if (txn_ok(&t))
                t.status = visit(self, entry, err);
        }
        after = value_copy(&t.scratch, map_get(rows.items[rows.len - 1], "digest"));
    }
    arena_free(&page_mem);
    return txn_end(&t);
}

status store_tables_list(store *db, arena *mem, const char *environment, value *out, error *err)
{
    txn t = txn_read(db, err);
    *out = txn_rows(&t, mem,
                    SQL("SELECT name, count(*) AS entries FROM table_entries"
                        " WHERE environment = $1 GROUP BY name ORDER BY name",
                        txn_string(environment)));
    return txn_end(&t);
}
