/* bulk_query.c: runs a query as a Bulk API 2.0 job. Its CSV has no types, so `describe` supplies
 * them. */
#include "connector/salesforce/bulk_query.h"

#include "base/encoding.h"
#include "connector/salesforce/soql.h"
#include "connector/salesforce/table.h"
#include "value/map.h"

enum {
    PAGE_RECORDS_MAX = 50000,
    PAGE_CELLS_MAX = 1000000, /* A page is held whole, so wider rows come fewer at a time. */
};

typedef struct column {
    text path;
    sf_type type;
} column;

typedef struct layout {
    column *columns;
    size_t count;
    bool is_nested;
    shape flat; /* The paths, which are the keys unless it is nested. */
} layout;

static status plan_columns(context *ctx, text soql, layout *out, error *err)
{
    soql_parts parts;
    TRY(soql_split(ctx->mem, soql, &parts, err));
    if (parts.has_subquery || parts.has_function)
        return error_set(err, STATUS_INVALID,
                         "Bulk API 2.0 takes no functions or child queries; set `api: rest`");
    const sf_object *object = NULL;
    TRY(sf_describe(ctx, parts.object, &object, err));
    text *paths = arena_array(ctx->mem, text, parts.field_count);
    *out = (layout){.columns = arena_array(ctx->mem, column, parts.field_count),
                    .count = parts.field_count,
                    .flat = {.keys = paths, .count = (uint32_t)parts.field_count}};
    for (size_t i = 0; i < parts.field_count; i++) {
        const sf_field *field = NULL;
        TRY(sf_path_resolve(ctx, object, value_as_text(parts.fields[i]), &field, &paths[i], err));
        if (field->type == SF_COMPOUND || field->type == SF_FILE)
            return error_set(err, STATUS_INVALID,
                             "Bulk API 2.0 cannot read %s; leave it out, or set `api: rest`",
                             field->name);
        out->columns[i] = (column){paths[i], field->type};
        out->is_nested |= text_find(paths[i], TEXT(".")) != TEXT_ABSENT;
    }
    return STATUS_OK;
}

status sf_bulk_query_start(context *ctx, text soql, bool with_deleted, value *job_id, error *err)
{
    layout columns;
    TRY(plan_columns(ctx, soql, &columns, err));
    value body = MAP_OF(ctx->mem, {"operation", value_string(with_deleted ? "queryAll" : "query")},
                        {"query", value_text(soql)});
    value job = VALUE_NIL;
    TRY(sf_send(ctx, "POST", "/jobs/query", SAFETY_READ, body, &job, err));
    *job_id = map_get(job, "id");
    return STATUS_OK;
}

static value typed(arena *mem, sf_type type, text cell)
{
    if (cell.len == 0)
        return VALUE_NIL;
    if (type == SF_BOOL)
        return value_bool(text_is(cell, "true"));
    if (type == SF_NUMBER && number_is_valid(cell))
        return value_number(cell);
    if (type == SF_DATETIME && text_ends_with(cell, TEXT("Z")))
        return value_string(string_format(mem, "%.*s+0000", (int)cell.len - 1, cell.ptr));
    return value_text(cell);
}

/* The fields whose paths start with `prefix`, as a map with a map for each parent. CSV cannot tell
 * a parent whose fields are all blank from none, so both give null. */
static value nest(arena *mem, value flat, text prefix)
{
    map_builder row = {.mem = mem};
    bool is_blank = prefix.len > 0;
    for (size_t i = 0; i < map_count(flat); i++) {
        text path = map_key(flat, i);
        if (!text_starts_with(path, prefix))
            continue;
        text rest = text_slice(path, prefix.len, path.len);
        text name = text_cut(&rest, '.');
        is_blank &= map_item(flat, i).kind == VALUE_NULL;
        map_put(&row, name,
                rest.len ? nest(mem, flat, text_slice(path, 0, path.len - rest.len))
                         : map_item(flat, i));
    }
    return is_blank ? VALUE_NIL : map_finish(&row);
}

static status read_rows(arena *mem, const layout *columns, text csv, value *out, error *err)
{
    sf_cells header = {0};
    if (csv.len)
        TRY(sf_table_read_row(mem, &csv, &header, err));
    size_t *places = arena_array(mem, size_t, columns->count);
    for (size_t c = 0; c < columns->count; c++)
        places[c] = sf_table_column(header, columns->columns[c].path);
    value *rows = NULL;
    size_t count = 0;
    while (csv.len) {
        sf_cells cells = {0};
        TRY(sf_table_read_row(mem, &csv, &cells, err));
        value *items = NULL;
        value row = map_make(mem, &columns->flat, &items);
        for (size_t c = 0; c < columns->count; c++) {
            if (places[c] >= cells.count)
                return error_set(err, STATUS_CONNECTION, "a row of the Bulk result lacks %.*s",
                                 TEXT_ARGS(columns->columns[c].path));
            items[c] = typed(mem, columns->columns[c].type, cells.items[places[c]]);
        }
        arena_push(mem, rows, count, columns->is_nested ? nest(mem, row, TEXT("")) : row);
    }
    *out = value_list(rows, count);
    return STATUS_OK;
}

static status await_job(context *ctx, const char *path, error *err)
{
    static const char *const BUSY[] = {"UploadComplete", "InProgress", NULL};
    value info = VALUE_NIL;
    TRY(sf_await(ctx, path, "state", BUSY, &info, err));
    if (text_is(map_text(info, "state"), "JobComplete"))
        return STATUS_OK;
    return error_set(err, STATUS_INVALID, "the Bulk query ended as %.*s: %.*s",
                     TEXT_ARGS(map_text(info, "state")), TEXT_ARGS(map_text(info, "errorMessage")));
}

status sf_bulk_query_page(context *ctx, text soql, text job_id, text locator, value *rows,
                          text *next, error *err)
{
    arena *mem = ctx->mem;
    layout *columns = arena_new(mem, layout);
    TRY(plan_columns(ctx, soql, columns, err));
    const char *path = string_format(mem, "/jobs/query/%.*s", TEXT_ARGS(job_id));
    if (locator.len == 0)
        TRY(await_job(ctx, path, err));
    size_t size = PAGE_CELLS_MAX / columns->count;
    path = string_format(mem, "%s/results?maxRecords=%zu%s%s", path,
                         size < PAGE_RECORDS_MAX ? size : PAGE_RECORDS_MAX,
                         locator.len ? "&locator=" : "", percent_encode(mem, locator).ptr);
    sf_reply reply = {0};
    TRY(sf_call(ctx, &(sf_request){.path = path, .accept = "text/csv"}, &reply, err));
    TRY(read_rows(mem, columns, reply.body, rows, err));

    int64_t count = (int64_t)list_count(*rows);
    text following = map_text(reply.headers, "sforce-locator");
    if (following.len == 0 || map_int(reply.headers, "sforce-numberofrecords", count) != count)
        return error_set(err, STATUS_CONNECTION,
                         "a page of the Bulk result came incomplete, with %lld rows; retry the job",
                         (long long)count);
    *next = text_is(following, "null") ? TEXT("") : following;
    return STATUS_OK;
}
