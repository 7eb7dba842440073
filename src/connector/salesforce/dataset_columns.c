/* dataset_columns.c: the columns of a CRM Analytics upload.
 *
 * A column's type is that of its values, and text if they differ. Text is never guessed to be a
 * number or a date, since 007 would lose its zeros; the user declares those.
 */
#include "connector/salesforce/dataset_columns.h"

#include <ctype.h>

#include "connector/salesforce/scalar.h"
#include "connector/salesforce/table.h"
#include "format/json.h"
#include "value/map.h"

enum {
    COLUMNS_MAX = 5000,
    CELL_CHARACTERS_MAX = 32000,
    PRECISION = 18,
    /* Whole amounts in one upload must not make a column that has no room for cents in the next. */
    SCALE_MIN = 2,
};

static const char *const TYPE_NAMES[] = {
    [SF_COLUMN_TEXT] = "text",
    [SF_COLUMN_NUMBER] = "number",
    [SF_COLUMN_DATE] = "date",
    [SF_COLUMN_DATETIME] = "datetime",
};

static size_t find_column(const sf_columns *columns, text label)
{
    const size_t *index = dict_get(&columns->by_label, label);
    return index ? *index : TEXT_ABSENT;
}

static sf_column *add_column(sf_columns *columns, text label)
{
    size_t index = find_column(columns, label);
    if (index != TEXT_ABSENT)
        return &columns->items[index];
    void *stored = arena_copy(columns->mem, &columns->count, sizeof columns->count);
    *dict_slot(&columns->by_label, columns->mem, label) = stored;
    arena_push(columns->mem, columns->items, columns->count,
               (sf_column){.label = text_copy(columns->mem, label)});
    return &columns->items[columns->count - 1];
}

/* The record's own spelling of a name, which in a file's row may differ in case and spacing. */
static text spelled_in(value record, text name)
{
    size_t index = map_count(record) ? shape_find(record.map->shape, name) : TEXT_ABSENT;
    return index == TEXT_ABSENT ? name : map_key(record, index);
}

static status declare(sf_column *column, text type, error *err)
{
    column->is_declared = true;
    for (column->type = SF_COLUMN_TEXT; column->type <= SF_COLUMN_DATETIME; column->type++)
        if (text_is(type, TYPE_NAMES[column->type]))
            return STATUS_OK;
    return error_set(err, STATUS_INVALID,
                     "column %s cannot be \"%.*s\"; use text, number, date or datetime",
                     column->label.ptr, TEXT_ARGS(type));
}

status sf_columns_make(arena *mem, value first, value declared, text key, sf_columns *out,
                       error *err)
{
    *out = (sf_columns){.mem = mem, .key = TEXT_ABSENT};
    for (size_t i = 0; i < map_count(first); i++)
        add_column(out, map_key(first, i));
    for (size_t i = 0; i < map_count(declared); i++)
        TRY(declare(add_column(out, spelled_in(first, map_key(declared, i))),
                    value_as_text(map_item(declared, i)), err));
    if (out->count == 0 || out->count > COLUMNS_MAX)
        return error_set(err, STATUS_INVALID,
                         "a dataset's records are maps of 1 to %d fields, and the first has %zu",
                         COLUMNS_MAX, out->count);
    if (key.len == 0)
        return STATUS_OK;
    out->key = find_column(out, spelled_in(first, key));
    if (out->key == TEXT_ABSENT)
        return error_set(err, STATUS_INVALID, "`key` is %.*s, but the records have no such field",
                         TEXT_ARGS(key));
    return declare(&out->items[out->key], TEXT("text"), err); /* Salesforce takes no other. */
}

/* Letters, digits and single underscores, starting with a letter, and unlike any in `taken`. */
static text field_name(arena *mem, text label, dict *taken)
{
    char *name = arena_zeroed(mem, label.len + 2);
    size_t len = 0;
    for (size_t i = 0; i < label.len; i++) {
        unsigned char byte = (unsigned char)label.ptr[i];
        if (len == 0 && isdigit(byte))
            name[len++] = 'X';
        if (isalnum(byte))
            name[len++] = label.ptr[i];
        else if (len > 0 && name[len - 1] != '_')
            name[len++] = '_';
    }
    len -= len > 0 && name[len - 1] == '_';
    text stem = len ? (text){name, len} : TEXT("Column");
    text unique = stem;
    for (int n = 2; dict_get(taken, text_lower(mem, unique)); n++)
        unique = text_of(string_format(mem, "%.*s_%d", TEXT_ARGS(stem), n));
    *dict_slot(taken, mem, text_lower(mem, unique)) = name;
    return unique;
}

void sf_columns_write_header(const sf_columns *columns, buf *out)
{
    dict taken = {0};
    for (size_t i = 0; i < columns->count; i++)
        sf_table_add_cell(out, i, field_name(columns->mem, columns->items[i].label, &taken));
    buf_add_byte(out, '\n');
}

/* False if the column can no longer hold all of its numbers exactly. */
static bool widen_for(sf_column *column, text number)
{
    if (memchr(number.ptr, 'e', number.len) || memchr(number.ptr, 'E', number.len))
        return false;
    size_t digits = text_cut(&number, '.').len;
    column->digits = digits > column->digits ? digits : column->digits;
    column->scale = number.len > column->scale ? number.len : column->scale;
    return column->digits + column->scale <= PRECISION;
}

static text time_cell(arena *scratch, sf_column_type type, value time)
{
    return type == SF_COLUMN_DATE ? sf_date_text(scratch, time) : sf_datetime_text(scratch, time);
}

static void infer_cell(sf_column *column, arena *scratch, value item, text *cell)
{
    sf_column_type type = SF_COLUMN_TEXT;
    if (item.kind == VALUE_NUMBER && widen_for(column, *cell))
        type = SF_COLUMN_NUMBER;
    if (item.kind == VALUE_TIME) {
        type = item.flags & VALUE_DATE_ONLY ? SF_COLUMN_DATE : SF_COLUMN_DATETIME;
        *cell = time_cell(scratch, type, item);
    }
    column->type = column->type == SF_COLUMN_BLANK || column->type == type ? type : SF_COLUMN_TEXT;
}

static bool convert_cell(sf_column *column, arena *scratch, value item, text *cell)
{
    if (column->type == SF_COLUMN_TEXT)
        return true;
    *cell = text_trim(*cell);
    if (cell->len == 0)
        return true;
    if (column->type == SF_COLUMN_NUMBER)
        return number_is_valid(*cell) && widen_for(column, *cell);
    if (!sf_time_read(item, &item))
        return false;
    *cell = time_cell(scratch, column->type, item);
    return true;
}

static bool is_too_long(text cell)
{
    size_t characters = 0;
    for (size_t i = 0; cell.len > CELL_CHARACTERS_MAX && i < cell.len; i++)
        characters += ((unsigned char)cell.ptr[i] & 0xC0) != 0x80;
    return characters > CELL_CHARACTERS_MAX;
}

static status make_cell(sf_column *column, arena *scratch, value item, text *cell, error *err)
{
    if (!value_scalar_text(scratch, item, cell))
        TRY(json_encode(scratch, item, cell, err));
    if (is_too_long(*cell))
        return error_set(err, STATUS_TOO_LARGE,
                         "%s is over the %d characters that a dataset's field holds; shorten it",
                         column->label.ptr, CELL_CHARACTERS_MAX);
    if (cell->len && !column->is_declared)
        infer_cell(column, scratch, item, cell);
    else if (cell->len && !convert_cell(column, scratch, item, cell))
        return error_set(err, STATUS_INVALID, "%s is %s, but its column takes %s",
                         column->label.ptr, json_excerpt(scratch, item, 80),
                         column->type == SF_COLUMN_NUMBER
                             ? "a plain number of up to 18 digits"
                             : "a time, or text such as 2026-03-01 or 2026-03-01T09:30:00Z");
    return STATUS_OK;
}

/* The record's values in the order of the columns, which is nearly always their own. */
static status arrange(const sf_columns *columns, arena *scratch, value record, value **out,
                      error *err)
{
    if (record.kind != VALUE_MAP)
        return error_set(err, STATUS_INVALID, "it is %s, but a row must be a map",
                         value_kind_name(record));
    *out = arena_array(scratch, value, columns->count);
    for (size_t i = 0; i < map_count(record); i++) {
        text label = map_key(record, i);
        size_t index = i < columns->count && text_equal(label, columns->items[i].label)
                           ? i
                           : find_column(columns, label);
        if (index == TEXT_ABSENT)
            return error_set(
                err, STATUS_INVALID,
                "it has a field %.*s that the first record lacks; name it in `columns`",
                TEXT_ARGS(label));
        (*out)[index] = map_item(record, i);
    }
    return STATUS_OK;
}

status sf_columns_write_row(sf_columns *columns, arena *scratch, value record, buf *out, text *key,
                            error *err)
{
    value *items = NULL;
    TRY(arrange(columns, scratch, record, &items, err));
    size_t start = out->len;
    for (size_t i = 0; i < columns->count; i++) {
        text cell = {0};
        TRY(make_cell(&columns->items[i], scratch, items[i], &cell, err));
        sf_table_add_cell(out, i, cell);
        if (i == columns->key)
            *key = cell;
    }
    buf_add(out, out->len == start ? TEXT("\"\"\n") : TEXT("\n")); /* An empty line is no row. */
    return STATUS_OK;
}

static void put_type(map_builder *field, const sf_column *column)
{
    arena *mem = field->mem;
    if (column->type == SF_COLUMN_NUMBER) {
        size_t scale = column->scale < SCALE_MIN && column->digits + SCALE_MIN <= PRECISION
                           ? SCALE_MIN
                           : column->scale;
        map_put_all(field, MAP_OF(mem, {"type", value_string("Numeric")},
                                  {"precision", value_int(mem, PRECISION)},
                                  {"scale", value_int(mem, (int64_t)scale)},
                                  {"defaultValue", value_string("0")}));
    } else if (column->type == SF_COLUMN_DATE || column->type == SF_COLUMN_DATETIME) {
        const char *format =
            column->type == SF_COLUMN_DATE ? "yyyy-MM-dd" : "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'";
        map_put_all(field,
                    MAP_OF(mem, {"type", value_string("Date")}, {"format", value_string(format)}));
    } else {
        /* Without a precision, text is cut at 255 characters. */
        map_put_all(field, MAP_OF(mem, {"type", value_string("Text")},
                                  {"precision", value_int(mem, CELL_CHARACTERS_MAX)}));
    }
}

value sf_columns_metadata(const sf_columns *columns, text dataset)
{
    arena *mem = columns->mem;
    value *fields = arena_array(mem, value, columns->count);
    dict taken = {0};
    for (size_t i = 0; i < columns->count; i++) {
        text name = field_name(mem, columns->items[i].label, &taken);
        map_builder field = {.mem = mem};
        map_put(&field, TEXT("name"), value_text(name));
        map_put(&field, TEXT("fullyQualifiedName"),
                value_string(string_format(mem, "%.*s.%.*s", TEXT_ARGS(dataset), TEXT_ARGS(name))));
        map_put(&field, TEXT("label"), value_text(columns->items[i].label));
        put_type(&field, &columns->items[i]);
        if (i == columns->key)
            map_put(&field, TEXT("isUniqueId"), value_bool(true));
        fields[i] = map_finish(&field);
    }
    value name = value_text(dataset);
    value object = MAP_OF(mem, {"connector", value_string("Galley")}, {"name", name},
                          {"fullyQualifiedName", name}, {"label", name},
                          {"fields", value_list(fields, columns->count)});
    value format = MAP_OF(
        mem, {"charsetName", value_string("UTF-8")}, {"fieldsDelimitedBy", value_string(",")},
        {"fieldsEnclosedBy", value_string("\"")}, {"numberOfLinesToIgnore", value_int(mem, 1)});
    return MAP_OF(mem, {"fileFormat", format},
                  {"objects", value_list(arena_copy(mem, &object, sizeof object), 1)});
}
