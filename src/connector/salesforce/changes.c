/* changes.c: the polling sources changes and deletions.
 *
 * Rows are read in order of (stamp, Id), each page by a query of its own that starts after the
 * last row, so neither a tie nor a dead server cursor can lose one. A row may commit after others
 * that have later stamps, so each poll starts an overlap before the highest stamp seen, and the
 * cursor remembers what it has given within that overlap. All times come from Salesforce's data.
 */
#include "connector/salesforce/changes.h"

#include "base/encoding.h"
#include "connector/salesforce/actions.h"
#include "connector/salesforce/pager.h"
#include "connector/salesforce/rows.h"
#include "connector/salesforce/scalar.h"
#include "connector/salesforce/soql.h"
#include "value/codec.h"
#include "value/map.h"

/* The cursor is stored with every page, and this keeps it near a megabyte. */
#define MARKS_MAX 50000
#define RECYCLE_BIN_US (SECOND_US * 15 * 24 * 3600)

/* One version of one row. */
typedef struct mark {
    int64_t stamp_us;
    uint64_t hash;
} mark;

typedef struct poll {
    context *ctx;
    const sf_object *object;
    const char *stamp;
    value fields;
    text where;
    bool of_deleted;
    int64_t overlap_us;

    /* The cursor. A place is a row's {stamp, id}. */
    int64_t high_us;        /* The highest stamp seen. */
    value after;            /* The place reached in this poll; null between polls. */
    value floor;            /* No poll reads at or before this place. */
    int64_t quiet_until_us; /* In the first poll from `now`: rows up to here are only marked. */
    mark *marks;
    size_t mark_count;
} poll;

static status choose_fields(poll *p, value given, error *err)
{
    static const char *const STAMPS[] = {"SystemModstamp", "LastModifiedDate", "CreatedDate"};
    for (size_t i = 0; !p->stamp && i < COUNT_OF(STAMPS); i++)
        if (sf_field_find(p->object, text_of(STAMPS[i])))
            p->stamp = STAMPS[i];
    if (!p->stamp)
        return error_set(err, STATUS_INVALID,
                         "%s has no timestamp to poll by; read it with salesforce.query",
                         p->object->name);
    if (p->of_deleted && given.kind == VALUE_NULL) {
        given = sf_names_with(p->ctx->mem, given, TEXT("Id"));
        for (const sf_field *f = p->object->fields; f < p->object->fields + p->object->field_count;
             f++)
            if (f->is_external_id || strcmp(f->name, "MasterRecordId") == 0)
                given = sf_names_with(p->ctx->mem, given, text_of(f->name));
    }
    TRY(sf_fields_resolve(p->ctx, p->object, given, &p->fields, err));
    p->fields = sf_names_with(p->ctx->mem, p->fields, text_of(p->stamp));
    return STATUS_OK;
}

static status plan_poll(context *ctx, value state, poll *p, error *err)
{
    *p = (poll){.ctx = ctx, .of_deleted = value_is_true(map_get(state, "of_deleted"))};
    duration_parse(map_get(state, "overlap"), &p->overlap_us);
    TRY(sf_describe(ctx, map_text(state, "object"), &p->object, err));
    TRY(choose_fields(p, map_get(state, "fields"), err));
    TRY(soql_bind(ctx->mem, map_text(state, "where"), map_get(state, "params"), &p->where, err));
    if (p->of_deleted)
        p->where = text_of(p->where.len
                               ? string_format(ctx->mem, "IsDeleted = true AND (%s)", p->where.ptr)
                               : "IsDeleted = true");
    return STATUS_OK;
}

static void read_cursor(poll *p, value cursor)
{
    p->high_us = map_int(cursor, "high", 0);
    p->quiet_until_us = map_int(cursor, "quiet_until", 0);
    p->after = map_get(cursor, "after");
    p->floor = map_get(cursor, "floor");
    codec_reader in = {.mem = p->ctx->mem};
    base64_decode(p->ctx->mem, map_text(cursor, "marks"), &in.rest);
    while (in.rest.len && !in.failed) {
        mark read = {.stamp_us = (int64_t)codec_get_uint(&in)};
        read.hash = codec_get_uint(&in);
        arena_push(p->ctx->mem, p->marks, p->mark_count, read);
    }
}

static value write_cursor(const poll *p)
{
    arena *mem = p->ctx->mem;
    buf marks = buf_make(2 * sizeof(mark) * (p->mark_count + 1));
    for (size_t i = 0; i < p->mark_count; i++) {
        if (p->marks[i].stamp_us < p->high_us - p->overlap_us - SECOND_US)
            continue;
        codec_put_uint(&marks, (uint64_t)p->marks[i].stamp_us);
        codec_put_uint(&marks, p->marks[i].hash);
    }
    text encoded = base64_encode(mem, buf_text(&marks));
    buf_free(&marks);
    return MAP_OF(mem, {"high", value_int(mem, p->high_us)},
                  {"quiet_until", value_int(mem, p->quiet_until_us)}, {"after", p->after},
                  {"floor", p->floor}, {"marks", value_text(encoded)},
                  {"polled_at", value_int(mem, clock_now_us())});
}

static int64_t stamp_of(const poll *p, value row)
{
    value time = VALUE_NIL;
    return sf_time_read(map_get(row, p->stamp), &time) ? time.time_us : 0;
}

static value place_of(const poll *p, int64_t stamp_us, value id)
{
    return MAP_OF(p->ctx->mem, {"stamp", value_int(p->ctx->mem, stamp_us)}, {"id", id});
}

/* The condition for rows after a place; without an id, for all from its stamp on. */
static text after_place(const poll *p, value place)
{
    arena *mem = p->ctx->mem;
    const char *stamp = sf_datetime_text(mem, value_time(map_int(place, "stamp", 0), 0)).ptr;
    text id = map_text(place, "id");
    if (id.len == 0)
        return text_of(string_format(mem, "%s >= %s", p->stamp, stamp));
    return text_of(string_format(mem, "%s > %s OR (%s = %s AND Id > '%.*s')", p->stamp, stamp,
                                 p->stamp, stamp, TEXT_ARGS(id)));
}

static value start_place(const poll *p)
{
    if (p->after.kind != VALUE_NULL)
        return p->after;
    int64_t start_us = p->high_us > p->overlap_us ? p->high_us - p->overlap_us : 0;
    return map_int(p->floor, "stamp", -1) >= start_us ? p->floor : place_of(p, start_us, VALUE_NIL);
}

static status begin(poll *p, value since, error *err)
{
    value time = VALUE_NIL;
    if (text_is(value_as_text(since), "beginning"))
        return STATUS_OK;
    if (sf_time_read(since, &time)) {
        p->floor = place_of(p, time.time_us, VALUE_NIL);
        return STATUS_OK;
    }
    if (!text_is(value_as_text(since), "now"))
        return error_set(err, STATUS_INVALID,
                         "`since` must be now, beginning or a time such as 2026-03-01T09:30:00Z");
    const char *soql = string_format(p->ctx->mem, "SELECT %s FROM %s ORDER BY %s DESC LIMIT 1",
                                     p->stamp, p->object->name, p->stamp);
    sf_page newest = {0};
    TRY(sf_page_read(p->ctx, sf_query_path(p->ctx->mem, soql, p->of_deleted), &newest, err));
    if (list_count(newest.rows))
        p->quiet_until_us = p->high_us = stamp_of(p, newest.rows.items[0]);
    return STATUS_OK;
}

/* Two edits can share a second, so the values count too: those that change only with the stamp. */
static uint64_t hash_row(const poll *p, value row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < map_count(row); i++) {
        text name = map_key(row, i);
        const sf_field *field = sf_field_find(p->object, name);
        if (field && !field->is_calculated && !text_is(name, "LastViewedDate") &&
            !text_is(name, "LastReferencedDate"))
            hash = text_hash(value_encode(p->ctx->mem, map_item(row, i)), hash);
    }
    return hash;
}

/* The rows not given before; the others become null. */
static value keep_new(poll *p, value rows)
{
    arena *mem = p->ctx->mem;
    dict seen = {0};
    for (size_t i = 0; i < p->mark_count; i++)
        *dict_slot(&seen, mem, (text){(const char *)&p->marks[i], sizeof(mark)}) = p;
    value *kept = arena_array(mem, value, list_count(rows));
    for (size_t i = 0; i < list_count(rows); i++) {
        mark version = {stamp_of(p, rows.items[i]), hash_row(p, rows.items[i])};
        if (rows.items[i].kind == VALUE_NULL ||
            dict_get(&seen, (text){(const char *)&version, sizeof version}))
            continue;
        arena_push(mem, p->marks, p->mark_count, version);
        if (version.stamp_us > p->quiet_until_us)
            kept[i] = rows.items[i];
    }
    return value_list(kept, list_count(rows));
}

/* Past the limit the overlap gives way: all up to the place reached is closed, and forgotten. */
static void bound_marks(poll *p)
{
    int64_t reached_us = map_int(p->after, "stamp", 0);
    size_t live = 0;
    for (size_t i = 0; i < p->mark_count; i++)
        live += p->marks[i].stamp_us >= p->high_us - p->overlap_us;
    if (live <= MARKS_MAX)
        return;
    context_warn(p->ctx,
                 "over %d %s records changed within `overlap`; one that commits late among them "
                 "can be missed",
                 MARKS_MAX, p->object->name);
    p->floor = p->after;
    size_t kept = 0;
    for (size_t i = 0; i < p->mark_count; i++)
        if (p->marks[i].stamp_us > reached_us)
            p->marks[kept++] = p->marks[i];
    p->mark_count = kept;
}

static status read_page(poll *p, sf_step *step, error *err)
{
    arena *mem = p->ctx->mem;
    bool is_wide = !p->of_deleted && sf_fields_are_wide(mem, p->fields);
    const char *select =
        is_wide ? string_format(mem, "Id,%s", p->stamp) : soql_field_list(mem, p->fields);
    const char *soql = string_format(
        mem, "SELECT %s FROM %s%s ORDER BY %s,Id LIMIT %d", select, p->object->name,
        soql_where(mem, p->where, after_place(p, start_place(p))), p->stamp, SF_PAGE_RECORDS_MAX);
    sf_page page = {0};
    TRY(sf_page_read(p->ctx, sf_query_path(mem, soql, p->of_deleted), &page, err));
    size_t count = list_count(page.rows);
    step->last = page.next.len == 0 && count < SF_PAGE_RECORDS_MAX;
    if (count > 0) {
        int64_t stamp_us = stamp_of(p, page.rows.items[count - 1]);
        p->after = place_of(p, stamp_us, map_get(page.rows.items[count - 1], "Id"));
        p->high_us = stamp_us > p->high_us ? stamp_us : p->high_us;
    }
    if (is_wide)
        TRY(sf_rows_complete(p->ctx, text_of(p->object->name), p->fields, &page.rows, err));
    step->rows = keep_new(p, page.rows);
    if (count > 0)
        bound_marks(p);
    return STATUS_OK;
}

static status advance(context *ctx, value state, sf_step *step, error *err)
{
    poll p;
    TRY(plan_poll(ctx, state, &p, err));
    read_cursor(&p, step->cursor);
    if (step->cursor.kind == VALUE_NULL)
        TRY(begin(&p, map_get(state, "since"), err));
    else if (p.of_deleted &&
             clock_now_us() - map_int(step->cursor, "polled_at", 0) > RECYCLE_BIN_US)
        context_warn(ctx,
                     "the last poll was over 15 days ago, and Salesforce has forgotten the older "
                     "deletions of %s",
                     p.object->name);
    TRY(read_page(&p, step, err));
    if (step->last) {
        p.after = VALUE_NIL;
        p.quiet_until_us = 0;
    }
    step->cursor = write_cursor(&p);
    return STATUS_OK;
}

static status open_stream(context *ctx, value state, value cursor, source **out, error *err)
{
    *out = sf_pager_make(advance, state, cursor);
    return STATUS_OK;
}

status sf_changes_run(context *ctx, batch *work, error *err)
{
    value of_deleted = value_bool(work->target->action == &SF_DELETIONS);
    value state = map_with(ctx->mem, work->target->inputs, TEXT("of_deleted"), of_deleted);
    for (size_t i = 0; i < work->count; i++)
        item_done(&work->items[i], context_stream(ctx, state));
    return STATUS_OK;
}

status sf_changes_read(context *ctx, value inputs, value ids, value *out, error *err)
{
    poll p;
    TRY(plan_poll(ctx, inputs, &p, err));
    return sf_retrieve(ctx, text_of(p.object->name), ids, p.fields, out, err);
}

const action_spec SF_CHANGES = {
    .name = "changes",
    .summary = "Gives each record that is created or changed, as it then is.",
    .batching = "One call a poll, and one more for each 2,000 records.",
    .example =
        "- id: changed\n"
        "  salesforce.changes: { object: Account, fields: [Name, Phone], since: 2026-03-01 }\n",
    .inputs = (const field_spec[]){SF_OBJECT_INPUT, SF_FIELDS_INPUT, SF_POLL_INPUTS, {0}},
    .safety = SAFETY_READ,
    .open = web_open,
    .run = sf_changes_run,
    .open_stream = open_stream,
    .polls = true,
};

const action_spec SF_DELETIONS = {
    .name = "deletions",
    .summary = "Gives each record that is deleted or merged away, from the recycle bin.",
    .batching = "One call a poll, and one more for each 2,000 records.",
    .example = "- id: deleted\n"
               "  salesforce.deletions: { object: Account, since: beginning }\n",
    .inputs =
        (const field_spec[]){
            SF_OBJECT_INPUT,
            {.name = "fields",
             .type = FIELD_NAMES,
             .batch_wide = true,
             .help = "The fields to read. If left out: Id, the external ids, and MasterRecordId, "
                     "which names the survivor of a merge."},
            SF_POLL_INPUTS,
            {0},
        },
    .safety = SAFETY_READ,
    .open = web_open,
    .run = sf_changes_run,
    .open_stream = open_stream,
    .polls = true,
};
