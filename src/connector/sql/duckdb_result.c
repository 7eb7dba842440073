/* duckdb_result.c: DuckDB writes each cell as text, so that no digit is lost on the way, and each
 * column's type beside them. This makes values of the two. */
#include <stdlib.h>

#include "base/encoding.h"
#include "connector/file/decoder.h"
#include "connector/sql/duckdb.h"
#include "format/json.h"
#include "os/file.h"
#include "value/decimal.h"
#include "value/map.h"

const char DUCKDB_WRITE_RESULT[] =
    "COPY (SELECT column_name AS name, column_type AS type FROM (DESCRIBE galley_result))"
    " TO 'columns' (FORMAT json, ARRAY true, USE_TMP_FILE false);\n"
    "COPY (SELECT CASE WHEN regexp_matches(typeof(COLUMNS(*)), '^(STRUCT|MAP|UNION)|\\]$')"
    " THEN to_json(COLUMNS(*))::VARCHAR ELSE COLUMNS(*)::VARCHAR END FROM galley_result)"
    " TO 'rows' (FORMAT json, USE_TMP_FILE false);\n";

typedef value (*cell_reader)(arena *mem, text cell);

static value read_text(arena *mem, text cell)
{
    return value_text(cell);
}

static value read_boolean(arena *mem, text cell)
{
    return value_bool(text_is(cell, "true"));
}

static value read_exact(arena *mem, text cell)
{
    /* A DECIMAL with no room for whole digits is written as ".5". */
    text digits = {0};
    bool is_number = decimal_parse(mem, cell, &digits) && number_plain(mem, digits, &digits);
    return is_number ? value_number(digits) : value_text(cell);
}

static value read_real(arena *mem, text cell)
{
    return work_rounded_real(mem, strtod(text_string(mem, cell), NULL));
}

static value read_json(arena *mem, text cell)
{
    value parsed = VALUE_NIL;
    error not_json;
    return json_parse(mem, cell, &parsed, &not_json) == STATUS_OK ? parsed : value_text(cell);
}

/* "2024-03-12 01:07:17+00" as ISO 8601. */
static value read_timestamp(arena *mem, text cell)
{
    text time = cell;
    text date = text_cut(&time, ' ');
    if (time.len == 0)
        return value_text(cell);
    bool is_utc = text_ends_with(time, TEXT("+00"));
    time.len -= is_utc ? strlen("+00") : 0;
    return value_string(
        string_format(mem, "%.*sT%.*s%s", TEXT_ARGS(date), TEXT_ARGS(time), is_utc ? "Z" : ""));
}

/* All but plain characters come as \xFF. */
static value read_bytes(arena *mem, text cell)
{
    char *bytes = arena_alloc(mem, cell.len);
    size_t count = 0;
    for (size_t i = 0; i < cell.len; i++) {
        text byte = text_slice(cell, i, i + 1);
        if (cell.ptr[i] == '\\' && i + 4 <= cell.len &&
            hex_decode(mem, text_slice(cell, i + 2, i + 4), &byte))
            i += 3;
        bytes[count++] = byte.ptr[0];
    }
    return value_bytes((text){bytes, count});
}

static cell_reader reader_for(text type)
{
    static const struct {
        const char *start;
        cell_reader read;
    } READERS[] = {
        {"BOOLEAN", read_boolean}, {"DECIMAL", read_exact}, {"INTEGER", read_exact},
        {"UINTEGER", read_exact},  {"BIGNUM", read_exact},  {"DOUBLE", read_real},
        {"FLOAT", read_real},      {"JSON", read_json},     {"STRUCT", read_json},
        {"MAP", read_json},        {"UNION", read_json},    {"TIMESTAMP", read_timestamp},
        {"BLOB", read_bytes},
    };
    if (text_ends_with(type, TEXT("]")))
        return read_json;
    for (size_t i = 0; i < COUNT_OF(READERS); i++)
        if (text_starts_with(type, text_of(READERS[i].start)))
            return READERS[i].read;
    return text_ends_with(type, TEXT("INT")) ? read_exact : read_text;
}

static status read_page(decoder *file, arena *mem, const cell_reader *readers, rows_writer *result,
                        bool *is_last, error *err)
{
    source_page page = {0};
    TRY(file->next(file, mem, &page, err));
    file->parse(file, mem, &page);
    value *cells = arena_array(mem, value, result->width);
    for (size_t i = 0; i < page.count; i++) {
        value row = page.items[i].value;
        if (page.items[i].problem || map_count(row) != result->width)
            return error_set(err, STATUS_INVALID, "DuckDB gave a row that Galley cannot read");
        for (size_t k = 0; k < result->width; k++) {
            value cell = map_item(row, k);
            cells[k] = cell.kind == VALUE_NULL ? cell : readers[k](mem, value_as_text(cell));
        }
        TRY(rows_add(result, cells, err));
    }
    *is_last = page.last;
    return STATUS_OK;
}

static status read_rows(sql_work *work, const cell_reader *readers, rows_writer *result, error *err)
{
    decoder file = {.mem = work->ctx->mem, .name = "DuckDB's result"};
    TRY(bytes_from_file(path_join(file.mem, work->folder, "rows"), &file.bytes, err));
    arena page_mem = {0};
    status outcome = decoder_open_jsonl(&file, err);
    for (bool is_last = false; outcome == STATUS_OK && !is_last; arena_reset(&page_mem))
        outcome = cancel_requested(work->ctx->stop)
                      ? error_set(err, STATUS_CANCELLED, "interrupted")
                      : read_page(&file, &page_mem, readers, result, &is_last, err);
    arena_free(&page_mem);
    decoder_close(&file);
    return outcome;
}

status duckdb_read_result(sql_work *work, rows_writer *result, error *err)
{
    arena *mem = work->ctx->mem;
    text written = {0};
    value columns = VALUE_NIL;
    TRY(file_read(mem, path_join(mem, work->folder, "columns"), LIMIT_RECORD_BYTES, &written, err));
    TRY(json_parse(mem, written, &columns, err));
    size_t width = list_count(columns);
    value *names = arena_array(mem, value, width);
    cell_reader *readers = arena_array(mem, cell_reader, width);
    for (size_t i = 0; i < width; i++) {
        names[i] = map_get(columns.items[i], "name");
        readers[i] = reader_for(map_text(columns.items[i], "type"));
    }
    TRY(rows_name_columns(result, value_list(names, width), err));
    return read_rows(work, readers, result, err);
}
