/* table.c: the CSV that Salesforce's bulk interfaces speak. */
#include "connector/salesforce/table.h"

static text undouble_quotes(arena *mem, text cell)
{
    char *plain = arena_alloc(mem, cell.len);
    size_t len = 0;
    for (size_t i = 0; i < cell.len; i += cell.ptr[i] == '"' ? 2 : 1)
        plain[len++] = cell.ptr[i];
    return (text){plain, len};
}

/* False if the closing quote is missing. */
static bool take_quoted(arena *mem, text *rest, text *out)
{
    bool has_quotes = false;
    for (size_t at = 1; at < rest->len; at++) {
        if (rest->ptr[at] != '"')
            continue;
        if (at + 1 < rest->len && rest->ptr[at + 1] == '"') {
            has_quotes = true;
            at++;
            continue;
        }
        text cell = text_slice(*rest, 1, at);
        *out = has_quotes ? undouble_quotes(mem, cell) : cell;
        *rest = text_slice(*rest, at + 1, rest->len);
        return true;
    }
    return false;
}

static text take_plain(text *rest)
{
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != ',' && rest->ptr[len] != '\n')
        len++;
    text cell = text_slice(*rest, 0, len);
    *rest = text_slice(*rest, len, rest->len);
    return cell;
}

status sf_table_read_row(arena *mem, text *rest, sf_cells *out, error *err)
{
    *out = (sf_cells){0};
    for (char after = ','; after == ',';) {
        text cell = {0};
        if (!text_starts_with(*rest, TEXT("\"")))
            cell = take_plain(rest);
        else if (!take_quoted(mem, rest, &cell) || take_plain(rest).len > 0)
            return error_set(err, STATUS_CONNECTION, "Salesforce sent CSV with broken quoting");
        arena_push(mem, out->items, out->count, cell);
        if (rest->len == 0)
            break;
        after = rest->ptr[0];
        *rest = text_slice(*rest, 1, rest->len);
    }
    return STATUS_OK;
}

size_t sf_table_column(sf_cells header, text name)
{
    for (size_t i = 0; i < header.count; i++)
        if (text_equal_nocase(header.items[i], name))
            return i;
    return TEXT_ABSENT;
}

void sf_table_add_cell(buf *out, size_t column, text cell)
{
    if (column > 0)
        buf_add_byte(out, ',');
    bool is_plain = true;
    for (size_t i = 0; i < cell.len; i++)
        is_plain &=
            cell.ptr[i] != ',' && cell.ptr[i] != '"' && cell.ptr[i] != '\n' && cell.ptr[i] != '\r';
    if (is_plain) {
        buf_add(out, cell);
        return;
    }
    buf_add_byte(out, '"');
    for (size_t i = 0; i < cell.len; i++)
        buf_add(out, cell.ptr[i] == '"' ? TEXT("\"\"") : text_slice(cell, i, i + 1));
    buf_add_byte(out, '"');
}
