/* query.c: the action query, a stream over REST pages or a Bulk job.
 *
 * Salesforce's cursor can die between two pages, so ours also says how to go on without it. A
 * query with no order of its own is read in order of Id, and starts again after the last one.
 * Any other is run again and its first rows are skipped, provided that they end as they did.
 */
#include "base/limits.h"
#include "connector/salesforce/actions.h"
#include "connector/salesforce/bulk_query.h"
#include "connector/salesforce/pager.h"
#include "connector/salesforce/rows.h"
#include "connector/salesforce/soql.h"
#include "format/json.h"
#include "value/map.h"

typedef struct query {
    context *ctx;
    text soql, api;
    soql_parts parts;
    bool with_deleted;
    bool by_id;   /* We chose the order. */
    bool is_wide; /* Only ids are queried, and the fields are retrieved. */
} query;

static value fields_of(const query *q)
{
    return value_list(q->parts.fields, q->parts.field_count);
}

static const char *path_of(const query *q, text after_id)
{
    arena *mem = q->ctx->mem;
    value fields = q->is_wide ? VALUE_NIL : fields_of(q);
    if (q->by_id || q->is_wide)
        fields = sf_names_with(mem, fields, TEXT("Id"));
    text after =
        text_of(after_id.len ? string_format(mem, "Id > '%.*s'", TEXT_ARGS(after_id)) : "");
    const char *soql =
        string_format(mem, "SELECT %s FROM %.*s%s %.*s", soql_field_list(mem, fields),
                      TEXT_ARGS(q->parts.from), soql_where(mem, q->parts.where, after),
                      TEXT_ARGS(q->by_id ? TEXT("ORDER BY Id") : q->parts.tail));
    return sf_query_path(mem, soql, q->with_deleted);
}

static bool is_too_long(const query *q)
{
    return strlen(path_of(q, TEXT(""))) > SF_PATH_BYTES_MAX;
}

static status plan_query(context *ctx, value state, query *q, error *err)
{
    *q = (query){.ctx = ctx,
                 .soql = map_text(state, "soql"),
                 .api = map_text(state, "api"),
                 .with_deleted = value_is_true(map_get(state, "include_deleted"))};
    TRY(soql_split(ctx->mem, q->soql, &q->parts, err));
    bool has_alias = !text_equal(q->parts.from, q->parts.object);
    q->by_id = q->parts.tail.len == 0 && !q->parts.has_function && !has_alias;
    q->is_wide =
        is_too_long(q) && !q->parts.has_function && !q->parts.has_subquery && !q->with_deleted;
    return STATUS_OK;
}

static value fingerprint(const query *q, value row)
{
    value id = map_get(row, "Id");
    if (id.kind != VALUE_NULL)
        return id;
    uint64_t hash = text_hash(text_of(json_excerpt(q->ctx->mem, row, LIMIT_RECORD_BYTES)), 0);
    return value_string(string_format(q->ctx->mem, "%016llx", (unsigned long long)hash));
}

/* Runs the query again and drops the rows that were already given. */
static status skip_given(const query *q, value cursor, sf_page *page, error *err)
{
    size_t left = (size_t)map_int(cursor, "given", 0);
    const char *path = path_of(q, TEXT(""));
    arena scratch = {0};
    for (arena_mark start = arena_here(q->ctx->mem);; arena_rewind(q->ctx->mem, start)) {
        status outcome = sf_page_read(q->ctx, path, page, err);
        if (outcome != STATUS_OK || list_count(page->rows) >= left || page->next.len == 0) {
            arena_free(&scratch);
            TRY(outcome);
            break;
        }
        left -= list_count(page->rows);
        path = text_string(&scratch, page->next);
    }
    size_t count = list_count(page->rows);
    if (count < left || (left && !value_identical(fingerprint(q, page->rows.items[left - 1]),
                                                  map_get(cursor, "last"))))
        return error_set(
            err, STATUS_INVALID,
            "Salesforce lost its place in the query, and the rows have changed since. Run "
            "the recipe anew; without ORDER BY and LIMIT, a query can always go on");
    page->rows = value_list(page->rows.items + left, count - left);
    return STATUS_OK;
}

static bool has_lost_cursor(status outcome, const error *err)
{
    static const char *const CODES[] = {"INVALID_QUERY_LOCATOR", "QUERY_TIMEOUT",
                                        "OPERATION_TOO_LARGE"};
    for (size_t i = 0; outcome != STATUS_OK && i < COUNT_OF(CODES); i++)
        if (strcmp(err->code, CODES[i]) == 0)
            return true;
    /* A cursor can die with the session that opened it. */
    return outcome == STATUS_CONNECTION && strstr(err->message, "INVALID_SESSION_ID");
}

static status read_page(const query *q, value cursor, sf_page *page, error *err)
{
    text next = map_text(cursor, "next");
    if (next.len == 0)
        return sf_page_read(q->ctx, path_of(q, TEXT("")), page, err);
    status outcome = sf_page_read(q->ctx, text_string(q->ctx->mem, next), page, err);
    if (!has_lost_cursor(outcome, err))
        return outcome;
    if (q->by_id)
        return sf_page_read(q->ctx, path_of(q, map_text(cursor, "last")), page, err);
    return skip_given(q, cursor, page, err);
}

static status give_page(const query *q, const sf_page *page, sf_step *step, error *err)
{
    arena *mem = q->ctx->mem;
    size_t count = list_count(page->rows);
    int64_t given = map_int(step->cursor, "given", 0) + (int64_t)count;
    int64_t total = map_int(step->cursor, "total", page->total);
    value last =
        count ? fingerprint(q, page->rows.items[count - 1]) : map_get(step->cursor, "last");
    *step = (sf_step){.rows = page->rows,
                      .last = page->next.len == 0,
                      .progress = (uint64_t)given,
                      .progress_total = (uint64_t)total};
    step->cursor = MAP_OF(mem, {"next", value_text(page->next)}, {"last", last},
                          {"given", value_int(mem, given)}, {"total", value_int(mem, total)},
                          {"done", value_bool(step->last)});
    if (text_equal_nocase(q->parts.select, TEXT("COUNT()"))) {
        value row = MAP_OF(mem, {"count", value_int(mem, total)});
        step->rows = value_list(arena_copy(mem, &row, sizeof row), 1);
    }
    if (q->is_wide)
        return sf_rows_complete(q->ctx, q->parts.object, fields_of(q), &step->rows, err);
    if (q->by_id && !sf_names_have(fields_of(q), TEXT("Id"))) {
        value added = sf_names_with(mem, VALUE_NIL, TEXT("Id"));
        value *rows = arena_array(mem, value, count);
        for (size_t i = 0; i < count; i++)
            rows[i] = sf_row_without(mem, page->rows.items[i], added);
        step->rows = value_list(rows, count);
    }
    return STATUS_OK;
}

/* Gives an empty page, so that the job's id is stored before the wait for it begins. */
static status start_bulk(const query *q, sf_step *step, error *err)
{
    value job = VALUE_NIL;
    TRY(sf_bulk_query_start(q->ctx, q->soql, q->with_deleted, &job, err));
    step->cursor = MAP_OF(q->ctx->mem, {"job", job});
    return STATUS_OK;
}

static status continue_bulk(const query *q, sf_step *step, error *err)
{
    value job = map_get(step->cursor, "job");
    text next = {0};
    TRY(sf_bulk_query_page(q->ctx, q->soql, value_as_text(job), map_text(step->cursor, "locator"),
                           &step->rows, &next, err));
    step->last = next.len == 0;
    step->cursor = MAP_OF(q->ctx->mem, {"job", job}, {"locator", value_text(next)},
                          {"done", value_bool(step->last)});
    return STATUS_OK;
}

static status advance(context *ctx, value state, sf_step *step, error *err)
{
    step->last = value_is_true(map_get(step->cursor, "done"));
    if (step->last)
        return STATUS_OK;
    query q;
    TRY(plan_query(ctx, state, &q, err));
    if (map_find(step->cursor, TEXT("job")))
        return continue_bulk(&q, step, err);
    bool may_choose = step->cursor.kind == VALUE_NULL && text_is(q.api, "auto");
    if (text_is(q.api, "bulk") || (may_choose && is_too_long(&q)))
        return start_bulk(&q, step, err);
    if (is_too_long(&q))
        return error_set(err, STATUS_TOO_LARGE,
                         "the query is too long for a URI; shorten it, or leave `api` at auto");

    sf_page page = {0};
    status outcome = read_page(&q, step->cursor, &page, err);
    /* The first page tells the size. If Bulk will not take the query, REST goes on with it. */
    bool is_large =
        outcome == STATUS_OK ? page.total > SF_BULK_ABOVE : has_lost_cursor(outcome, err);
    error declined;
    if (may_choose && q.by_id && is_large && start_bulk(&q, step, &declined) == STATUS_OK)
        return STATUS_OK;
    return outcome == STATUS_OK ? give_page(&q, &page, step, err) : outcome;
}

static status open_stream(context *ctx, value state, value cursor, source **out, error *err)
{
    *out = sf_pager_make(advance, state, cursor);
    return STATUS_OK;
}

static status prepare_query(const target *t, arena *mem, batch_item *item, error *err)
{
    TRY(soql_bind(mem, map_text(item->inputs, "soql"), map_get(item->inputs, "params"),
                  &item->payload, err));
    return soql_split(mem, item->payload, &(soql_parts){0}, err);
}

static status run_query(context *ctx, batch *work, error *err)
{
    for (batch_item *item = work->items; item < work->items + work->count; item++) {
        value state =
            map_with(ctx->mem, work->target->inputs, TEXT("soql"), value_text(item->payload));
        item_done(item, context_stream(ctx, state));
    }
    return STATUS_OK;
}

const action_spec SF_QUERY = {
    .name = "query",
    .summary = "Runs SOQL and gives its rows as a stream, of any size.",
    .batching = "2,000 rows a call, or a Bulk API 2.0 job above 10,000.",
    .example = "- id: accounts\n"
               "  salesforce.query:\n"
               "    soql: SELECT Id, Name, Owner.Email FROM Account WHERE Industry IN :industries\n"
               "    params: { industries: [Energy, Retail] }\n",
    .inputs =
        (const field_spec[]){
            {.name = "soql",
             .is_code = true,
             .type = FIELD_TEXT,
             .required = true,
             .help = "The query, with `:name` wherever a value goes."},
            {.name = "params",
             .type = FIELD_MAP,
             .help =
                 "The values for those names: text, numbers, booleans, times, or lists for IN."},
            {.name = "include_deleted",
             .type = FIELD_BOOL,
             .batch_wide = true,
             .default_json = "false",
             .help = "Also read the recycle bin and archived records."},
            SF_API_INPUT,
            {0},
        },
    .safety = SAFETY_READ,
    .open = web_open,
    .prepare = prepare_query,
    .run = run_query,
    .open_stream = open_stream,
};
