/* relation.c: finds the columns of any records, and turns each record into cells. */
#include "connector/sql/relation.h"

#include <float.h>
#include <inttypes.h>

#include "connector/source.h"
#include "format/json.h"
#include "value/decimal.h"
#include "value/map.h"

/* One reading of a relation's records. Without `visit`, it is the survey. */
typedef struct pass {
    relation *relation;
    arena scratch;
    uint64_t count;
    cells_visitor visit;
    void *self;
} pass;

text name_make_unique(arena *mem, dict *taken, text name)
{
    text unique = text_copy(mem, name.len ? name : TEXT("column"));
    for (size_t i = 1; dict_get(taken, text_lower(mem, unique)); i++)
        unique = text_of(string_format(mem, "%.*s_%zu", TEXT_ARGS(name), i));
    *dict_slot(taken, mem, text_lower(mem, unique)) = taken;
    return unique;
}

bool number_plain(arena *mem, text number, text *out)
{
    bool has_exponent = memchr(number.ptr, 'e', number.len) || memchr(number.ptr, 'E', number.len);
    if (has_exponent && !decimal_add(mem, number, TEXT("0"), &number))
        return false;
    if (number.len > 1 && memchr(number.ptr, '.', number.len)) {
        while (number.len > 1 && number.ptr[number.len - 1] == '0')
            number.len--;
        number.len -= number.ptr[number.len - 1] == '.';
    }
    *out = text_is(number, "-0") ? TEXT("0") : number;
    return true;
}

value relation_files(const relation *r)
{
    bool is_file =
        r->records.kind == VALUE_STREAM && text_is(map_text(r->records, "connector"), "file");
    return is_file ? map_get(r->records, "state") : VALUE_NIL;
}

static cell_kind declared_kind(const relation *r, text key)
{
    for (size_t i = 0; i < map_count(r->types); i++) {
        if (!text_equal(key_loosen(r->mem, map_key(r->types, i)), key_loosen(r->mem, key)))
            continue;
        text type = value_as_text(map_item(r->types, i));
        if (text_is(type, "text"))
            return CELL_TEXT;
        return text_is(type, "number") ? CELL_NUMBER : CELL_BOOLEAN;
    }
    return CELL_NULL;
}

static status find_column(relation *r, text key, size_t likely, relation_column **out, error *err)
{
    bool is_there = likely < r->column_count && text_equal(r->columns[likely]->key, key);
    *out = is_there ? r->columns[likely] : dict_get(&r->by_key, key);
    if (*out)
        return STATUS_OK;
    if (r->is_surveyed)
        return error_set(err, STATUS_CONFLICT, "it changed while it was read; run the job again");
    if (r->column_count == RELATION_COLUMNS_MAX)
        return error_set(err, STATUS_TOO_LARGE, "it has more than the limit of %d columns",
                         RELATION_COLUMNS_MAX);
    relation_column *added = arena_new(r->mem, relation_column);
    added->key = text_copy(r->mem, key);
    added->name = name_make_unique(r->mem, &r->names, key);
    added->index = r->column_count;
    added->kind = declared_kind(r, key);
    added->is_declared = added->kind != CELL_NULL;
    *dict_slot(&r->by_key, r->mem, key) = added;
    arena_push(r->mem, r->columns, r->column_count, added);
    *out = added;
    return STATUS_OK;
}

static value header_of(const relation *r)
{
    bool has_header =
        relation_files(r).kind != VALUE_NULL ||
        (r->records.kind == VALUE_STREAM && text_is(map_text(r->records, "connector"), "sql"));
    return has_header ? map_get(map_get(r->records, "state"), "columns") : VALUE_NIL;
}

status relation_add_header(relation *r, error *err)
{
    value header = header_of(r);
    relation_column *added = NULL;
    for (size_t i = 0; i < list_count(header); i++)
        TRY(find_column(r, value_as_text(header.items[i]), i, &added, err));
    return STATUS_OK;
}

static bool read_boolean(text written, value *out)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (text_equal_nocase(written, text_of(WORDS[i]))) {
            *out = value_bool(i % 2);
            return true;
        }
    }
    return false;
}

/* Makes a cell what its column is declared to be, or says why it is not. */
static status read_declared(arena *mem, const relation_column *column, value *cell, error *err)
{
    bool wants_number = column->kind == CELL_NUMBER;
    if (cell->kind == (wants_number ? VALUE_NUMBER : VALUE_BOOL))
        return STATUS_OK;
    text written = text_trim(value_as_text(*cell));
    text digits = {0};
    if (cell->kind == VALUE_TEXT && written.len == 0)
        *cell = VALUE_NIL;
    else if (wants_number && decimal_parse(mem, written, &digits))
        *cell = value_number(digits);
    else if (wants_number || !read_boolean(written, cell))
        return error_set(err, STATUS_INVALID,
                         "%.*s is %s, which is not %s; correct it, or leave the column as text",
                         TEXT_ARGS(column->key), json_excerpt(mem, *cell, 60),
                         wants_number ? "a number such as 1234.5" : "true or false");
    return STATUS_OK;
}

static status tidy_cell(arena *mem, const relation_column *column, value *cell, error *err)
{
    if (column->is_declared && column->kind != CELL_TEXT)
        TRY(read_declared(mem, column, cell, err));
    if (cell->kind == VALUE_STREAM)
        return error_set(err, STATUS_INVALID, "%.*s is a stream; make it an input of its own",
                         TEXT_ARGS(column->key));
    if (cell->kind != VALUE_NUMBER || column->kind == CELL_TEXT)
        return STATUS_OK;
    text plain = {0};
    if (!number_plain(mem, value_as_text(*cell), &plain))
        return error_set(err, STATUS_TOO_LARGE, "%.*s has more than %d digits; declare it as text",
                         TEXT_ARGS(column->key), DECIMAL_DIGITS_MAX);
    *cell = value_number(plain);
    return STATUS_OK;
}

static void measure_number(relation_column *column, text number)
{
    if (number.ptr[0] == '-')
        number = text_slice(number, 1, number.len);
    text fraction = number;
    text whole = text_cut(&fraction, '.');
    if (whole.len > column->whole_digits)
        column->whole_digits = whole.len;
    if (fraction.len > column->places)
        column->places = fraction.len;
    column->exceeds_double |= whole.len + fraction.len - text_is(whole, "0") > DBL_DIG;
}

static void note_cell(relation_column *column, value cell)
{
    static const cell_kind KINDS[VALUE_UNKNOWN + 1] = {
        [VALUE_BOOL] = CELL_BOOLEAN, [VALUE_NUMBER] = CELL_NUMBER, [VALUE_TEXT] = CELL_TEXT,
        [VALUE_BYTES] = CELL_BYTES,  [VALUE_TIME] = CELL_TEXT,     [VALUE_LIST] = CELL_JSON,
        [VALUE_MAP] = CELL_JSON};
    cell_kind kind = KINDS[cell.kind];
    if (kind == CELL_NUMBER)
        measure_number(column, value_as_text(cell));
    if (kind == CELL_NULL || kind == column->kind || column->is_declared)
        return;
    column->is_mixed = column->kind != CELL_NULL;
    column->kind = column->is_mixed ? CELL_TEXT : kind;
}

static status fit_cell(arena *mem, const relation_column *column, value cell, value *out,
                       error *err)
{
    *out = cell;
    if (cell.kind == VALUE_NULL || (column->kind != CELL_TEXT && column->kind != CELL_JSON))
        return STATUS_OK;
    text written = {0};
    if (!value_scalar_text(mem, cell, &written))
        TRY(json_encode(mem, cell, &written, err));
    *out = value_text(written);
    return STATUS_OK;
}

static status take_fields(pass *p, value record, value *cells, error *err)
{
    if (record.kind != VALUE_MAP) {
        p->relation->has_scalars = true;
        record = MAP_OF(&p->scratch, {"value", record});
    }
    for (size_t i = 0; i < map_count(record); i++) {
        relation_column *column = NULL;
        value cell = map_item(record, i);
        TRY(find_column(p->relation, map_key(record, i), i, &column, err));
        if (cell.kind == VALUE_NULL)
            continue;
        TRY(tidy_cell(&p->scratch, column, &cell, err));
        if (cells)
            TRY(fit_cell(&p->scratch, column, cell, &cells[column->index], err));
        else
            note_cell(column, cell);
    }
    return STATUS_OK;
}

static status take_record(void *self, value record, error *err)
{
    pass *p = self;
    arena_reset(&p->scratch);
    p->count++;
    value *cells = p->visit ? arena_array(&p->scratch, value, p->relation->column_count) : NULL;
    if (take_fields(p, record, cells, err) != STATUS_OK)
        return error_prefix(err, "record %" PRIu64 ": ", p->count);
    return p->visit ? p->visit(p->self, cells, err) : STATUS_OK;
}

status relation_each(context *ctx, relation *r, cells_visitor visit, void *self, error *err)
{
    pass p = {.relation = r, .visit = visit, .self = self};
    status outcome = records_each(ctx, r->records, take_record, &p, err);
    arena_free(&p.scratch);
    if (outcome != STATUS_OK)
        return error_prefix(err, "input %.*s: ", TEXT_ARGS(r->name));
    return STATUS_OK;
}

/* Records may all lack a field, but a header that lacks a declared column shows a mistake. */
static status add_declared(relation *r, text key, error *err)
{
    suggestion closest = {.typed = key};
    text loose = key_loosen(r->mem, key);
    for (size_t i = 0; i < r->column_count; i++) {
        if (text_equal(key_loosen(r->mem, r->columns[i]->key), loose))
            return STATUS_OK;
        suggestion_offer(&closest, r->columns[i]->key);
    }
    relation_column *added = NULL;
    if (list_count(header_of(r)) == 0)
        return find_column(r, key, 0, &added, err);
    error_format(err, STATUS_INVALID, "`types` names %.*s, but %.*s has no such column",
                 TEXT_ARGS(key), TEXT_ARGS(r->name));
    if (closest.best.len)
        error_append(err, "; did you mean %.*s?", TEXT_ARGS(closest.best));
    return STATUS_INVALID;
}

status relation_survey(context *ctx, relation *r, error *err)
{
    if (r->is_surveyed)
        return STATUS_OK;
    TRY(relation_each(ctx, r, NULL, NULL, err));
    for (size_t i = 0; i < map_count(r->types); i++)
        TRY(add_declared(r, map_key(r->types, i), err));
    relation_column *added = NULL;
    if (r->column_count == 0) /* A table must have one. */
        TRY(find_column(r, TEXT("value"), 0, &added, err));
    r->is_surveyed = true;
    return STATUS_OK;
}
