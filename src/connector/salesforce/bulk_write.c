/* bulk_write.c: writes a batch as one Bulk API 2.0 job, and accounts for every row of it.
 *
 * Results come back shuffled, and with numbers and times respelled. So each row gets a signature
 * from the cells that survive: its key, or for a create all of its text. A row that cannot be
 * told from an earlier one, or that CSV cannot carry, is left for a later batch.
 *
 * The job's id is in the batch's note before any data goes up. Nothing runs until the job is
 * closed, so after a crash an open job is dropped and a closed one is waited for.
 */
#include "base/limits.h"
#include "connector/salesforce/locks.h"
#include "connector/salesforce/record.h"
#include "connector/salesforce/table.h"
#include "connector/salesforce/write.h"
#include "value/map.h"

#define UPLOAD_BYTES_MAX ((size_t)100 * 1000 * 1000)
#define CLEARS_FIELD "#N/A"

enum {
    CELL_BYTES_MAX = 32000,
    ROW_BYTES_MAX = 400000,
    SUBMIT_ATTEMPTS = 3,
};

typedef enum verdict {
    ROW_LEFT_OUT,
    ROW_UNACCOUNTED,
    ROW_WRITTEN,
    ROW_FAILED,
} verdict;

typedef struct entry {
    sf_row row;
    value cells; /* Column names to text. */
    verdict verdict;
    text id, code, message;
    bool created;
} entry;

typedef struct job {
    context *ctx;
    batch *work;
    const sf_writer *writer;
    entry *entries;
    size_t count, included;
    map_builder columns;
    dict by_signature;
    const char *id;
} job;

/* Gives false if CSV cannot say what the record does. */
static bool flatten(arena *mem, value record, value *out)
{
    map_builder cells = {.mem = mem};
    size_t bytes = 0;
    bool fits = map_count(record) > 0;
    for (size_t i = 0; i < map_count(record); i++) {
        text name = map_key(record, i);
        value item = map_item(record, i);
        if (item.kind == VALUE_MAP) {
            fits &= map_count(item) == 1;
            name = text_of(
                string_format(mem, "%.*s.%.*s", TEXT_ARGS(name), TEXT_ARGS(map_key(item, 0))));
            item = map_item(item, 0);
        }
        text cell = TEXT("");
        value_scalar_text(mem, item, &cell);
        fits &= cell.len <= CELL_BYTES_MAX && !text_is(cell, CLEARS_FIELD);
        bytes += cell.len;
        map_put(&cells, name, value_text(item.kind == VALUE_NULL ? TEXT(CLEARS_FIELD) : cell));
    }
    *out = map_finish(&cells);
    return fits && bytes <= ROW_BYTES_MAX;
}

/* A sum, so that the order of the columns does not matter. Two rows whose sums collide are merely
 * taken for the same, which sends the second later. */
static text signature_of(const job *j, const text *names, const text *cells, size_t count)
{
    arena *mem = j->ctx->mem;
    const sf_field *key = sf_write_key(j->writer);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const sf_field *field = sf_field_find(j->writer->object, names[i]);
        bool is_text = field && (field->type == SF_TEXT || field->type == SF_ID);
        if (!field || !(key ? field == key : is_text) || !cells[i].len ||
            text_is(cells[i], CLEARS_FIELD))
            continue;
        value cell =
            field->type == SF_NUMBER ? value_number(cells[i]) : value_text(text_trim(cells[i]));
        sum += text_hash(sf_match_key(mem, field, cell), text_hash(text_of(field->name), 0));
    }
    return (text){arena_copy(mem, &sum, sizeof sum), sizeof sum};
}

static void plan_entry(job *j, entry *e)
{
    arena *mem = j->ctx->mem;
    bool fits = flatten(mem, e->row.record, &e->cells);
    size_t count = map_count(e->cells);
    text *cells = arena_array(mem, text, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = value_as_text(map_item(e->cells, i));
    void **slot =
        dict_slot(&j->by_signature, mem, signature_of(j, e->cells.map->shape->keys, cells, count));
    if (*slot)
        return;
    *slot = e;
    if (!fits)
        return;
    e->verdict = ROW_UNACCOUNTED;
    j->included++;
    map_put_all(&j->columns, e->cells);
}

/* An empty cell leaves its field alone. */
static void write_csv(const job *j, buf *csv)
{
    for (size_t c = 0; c < j->columns.count; c++)
        sf_table_add_cell(csv, c, j->columns.keys[c]);
    buf_add_byte(csv, '\n');
    for (const entry *e = j->entries; e < j->entries + j->count; e++) {
        if (e->verdict == ROW_LEFT_OUT)
            continue;
        for (size_t c = 0; c < j->columns.count; c++) {
            const value *cell = map_find(e->cells, j->columns.keys[c]);
            sf_table_add_cell(csv, c, cell ? value_as_text(*cell) : TEXT(""));
        }
        buf_add_byte(csv, '\n');
    }
}

static const char *path_of(const job *j, const char *part)
{
    return string_format(j->ctx->mem, "/jobs/ingest/%s%s", j->id, part);
}

static status set_state(const job *j, const char *state, error *err)
{
    value reply = VALUE_NIL;
    value body = MAP_OF(j->ctx->mem, {"state", value_string(state)});
    return sf_send(j->ctx, "PATCH", path_of(j, ""), SAFETY_UNSAFE, body, &reply, err);
}

static status save_note(const job *j, bool resending, error *err)
{
    value note =
        MAP_OF(j->ctx->mem, {"job", value_string(j->id)}, {"resending", value_bool(resending)});
    return context_save_note(j->ctx, note, err);
}

/* A job that is created twice does no harm: the first stays empty. */
static status create_job(job *j, error *err)
{
    static const char *const OPERATIONS[] = {[SF_INSERTS] = "insert",
                                             [SF_UPDATES] = "update",
                                             [SF_UPSERTS] = "upsert",
                                             [SF_DELETES] = "delete"};
    const sf_writer *w = j->writer;
    arena *mem = j->ctx->mem;
    value body = MAP_OF(mem, {"object", value_string(w->object->name)},
                        {"operation", value_string(OPERATIONS[w->operation])},
                        {"contentType", value_string("CSV")}, {"lineEnding", value_string("LF")});
    if (w->operation == SF_UPSERTS)
        body = map_with(mem, body, TEXT("externalIdFieldName"), value_string(w->key->name));
    value created = VALUE_NIL;
    TRY(sf_send(j->ctx, "POST", "/jobs/ingest", SAFETY_IDEMPOTENT, body, &created, err));
    j->id = text_string(mem, map_text(created, "id"));
    return save_note(j, false, err);
}

static status submit(job *j, error *err)
{
    buf csv = buf_make(UPLOAD_BYTES_MAX);
    write_csv(j, &csv);
    status outcome = buf_failed(&csv)
                         ? error_set(err, STATUS_TOO_LARGE,
                                     "these records make over 100 MB of CSV; set `api: rest`")
                         : create_job(j, err);
    if (outcome == STATUS_OK) {
        sf_request upload = {.method = "PUT",
                             .path = path_of(j, "/batches"),
                             .safety = SAFETY_UNSAFE,
                             .body = buf_text(&csv),
                             .content_type = "text/csv"};
        outcome = sf_call(j->ctx, &upload, &(sf_reply){0}, err);
    }
    buf_free(&csv);
    return outcome == STATUS_OK ? set_state(j, "UploadComplete", err) : outcome;
}

/* Once a job may have run, no error may pass for "these records failed". */
static status in_doubt(const job *j, status outcome, error *err)
{
    if (outcome != STATUS_INVALID && outcome != STATUS_NOT_FOUND && outcome != STATUS_TOO_LARGE)
        return outcome;
    error_prefix(err, "cannot learn how Bulk job %s went: ", j->id);
    return err->status = STATUS_IN_DOUBT;
}

/* Forgets the job if it was never closed. The abort stops a close that is still on its way. */
static status drop_if_open(job *j, error *err)
{
    value info = VALUE_NIL;
    TRY(in_doubt(j, sf_get(j->ctx, path_of(j, ""), &info, err), err));
    if (!text_is(map_text(info, "state"), "Open"))
        return STATUS_OK;
    TRY(in_doubt(j, set_state(j, "Aborted", err), err));
    j->id = NULL;
    return save_note(j, false, err);
}

static status start(job *j, error *err)
{
    for (int attempt = 0; attempt < SUBMIT_ATTEMPTS; attempt++) {
        if (j->id)
            TRY(drop_if_open(j, err));
        status outcome = j->id ? STATUS_OK : submit(j, err);
        if (outcome != STATUS_IN_DOUBT)
            return outcome;
    }
    return err->status = STATUS_CONNECTION; /* The note lets a later attempt find out. */
}

static text cell_named(sf_cells header, sf_cells row, const char *name)
{
    size_t column = sf_table_column(header, text_of(name));
    return column < row.count ? row.items[column] : TEXT("");
}

/* The cell reads CODE:message:fields -- */
static void read_error(entry *e, text cell)
{
    e->code = text_cut(&cell, ':');
    if (text_ends_with(cell, TEXT("--")))
        cell = text_trim(text_slice(cell, 0, cell.len - 2));
    e->message = text_ends_with(cell, TEXT(":")) ? text_slice(cell, 0, cell.len - 1) : cell;
}

/* Rows of a set that gives no error of its own get `problem`, if they failed. */
static status read_results(job *j, const char *set, verdict meaning, text problem, error *err)
{
    sf_reply reply = {0};
    TRY(sf_call(j->ctx, &(sf_request){.path = path_of(j, set), .accept = "text/csv"}, &reply, err));
    text rest = reply.body;
    sf_cells header = {0};
    if (rest.len)
        TRY(sf_table_read_row(j->ctx->mem, &rest, &header, err));
    while (rest.len) {
        sf_cells row = {0};
        TRY(sf_table_read_row(j->ctx->mem, &rest, &row, err));
        size_t count = row.count < header.count ? row.count : header.count;
        entry *e = dict_get(&j->by_signature, signature_of(j, header.items, row.items, count));
        if (!e || e->verdict != ROW_UNACCOUNTED)
            continue;
        e->verdict = meaning;
        e->id = cell_named(header, row, "sf__Id");
        e->created = text_is(cell_named(header, row, "sf__Created"), "true");
        text own_error = cell_named(header, row, "sf__Error");
        read_error(e, own_error.len ? own_error : problem);
    }
    return STATUS_OK;
}

static size_t count_verdicts(const job *j, verdict wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < j->count; i++)
        count += j->entries[i].verdict == wanted;
    return count;
}

/* Reads the three result sets, though none once every row is accounted for. */
static status collect(job *j, error *err)
{
    static const char *const BUSY[] = {"UploadComplete", "InProgress", NULL};
    static const struct {
        const char *path;
        verdict meaning;
    } SETS[] = {{"/successfulResults", ROW_WRITTEN},
                {"/failedResults", ROW_FAILED},
                {"/unprocessedrecords", ROW_FAILED}};
    value info = VALUE_NIL;
    TRY(sf_await(j->ctx, path_of(j, ""), "state", BUSY, &info, err));
    const char *problem = string_format(
        j->ctx->mem, "BULK_JOB_FAILED:Bulk job %s ended as %.*s before this record. %.*s", j->id,
        TEXT_ARGS(map_text(info, "state")), TEXT_ARGS(map_text(info, "errorMessage")));
    for (size_t i = 0; i < COUNT_OF(SETS) && count_verdicts(j, ROW_UNACCOUNTED) > 0; i++)
        TRY(read_results(j, SETS[i].path, SETS[i].meaning, text_of(problem), err));
    return STATUS_OK;
}

/* Rows that met a lock go again through Collections, where they do not run side by side. */
static status resend(job *j, sf_row *locked, size_t count, error *err)
{
    /* After a crash in here, the job's results no longer tell whether these were written. */
    if (value_is_true(map_get(j->work->note, "resending")) &&
        j->work->target->safety == SAFETY_UNSAFE)
        return STATUS_OK;
    TRY(save_note(j, true, err));
    status outcome = sf_collections_write(j->ctx, j->work, locked, count, err);
    if (outcome == STATUS_CONNECTION || outcome == STATUS_CANCELLED)
        TRY(save_note(j, false, err)); /* Those still unsettled were not written. */
    return outcome;
}

/* A row that no result names stays unknown. */
static status settle(job *j, error *err)
{
    sf_row *locked = NULL;
    size_t locked_count = 0;
    for (const entry *e = j->entries; e < j->entries + j->count; e++) {
        if (e->verdict == ROW_LEFT_OUT)
            e->row.item->state = ITEM_NOT_SENT;
        else if (e->verdict == ROW_WRITTEN)
            sf_write_done(j->ctx, j->work, e->row.item, value_text(e->id), e->created);
        else if (e->verdict == ROW_FAILED && sf_is_row_lock(e->code, e->message))
            arena_push(j->ctx->mem, locked, locked_count, e->row);
        else if (e->verdict == ROW_FAILED)
            sf_write_fail(j->ctx, j->work, e->row.item, e->code, e->message);
    }
    return locked_count ? resend(j, locked, locked_count, err) : STATUS_OK;
}

status sf_bulk_write(context *ctx, batch *work, sf_row *rows, size_t count, error *err)
{
    text earlier_job = map_text(work->note, "job");
    job j = {.ctx = ctx,
             .work = work,
             .writer = work->target->state,
             .entries = arena_array(ctx->mem, entry, count),
             .count = count,
             .columns = {.mem = ctx->mem},
             .id = earlier_job.len ? text_string(ctx->mem, earlier_job) : NULL};
    for (size_t i = 0; i < count; i++) {
        j.entries[i].row = rows[i];
        plan_entry(&j, &j.entries[i]);
    }
    if (!j.id && j.included * 2 < count) { /* Job after job would take a few rows each. */
        TRY(context_save_note(ctx, VALUE_NIL, err));
        return sf_collections_write(ctx, work, rows, count, err);
    }
    if (!j.id)
        TRY(save_note(&j, false, err)); /* After a crash, it shows that nothing had gone up. */
    TRY(start(&j, err));
    TRY(in_doubt(&j, collect(&j, err), err));
    return settle(&j, err);
}
