/* read_csv.c: a CSV file as records: works out its separator and header, then reads its rows. */
#include <inttypes.h>

#include "connector/file/decoder.h"
#include "connector/file/formats.h"
#include "format/csv.h"
#include "value/map.h"

typedef struct dialect {
    char separator;
    bool trims;
    size_t cells_max;
} dialect;

/* The first rows, as one separator splits them. */
typedef struct sample {
    char separator;
    table_row *rows;
    csv_row *raw_rows;
    size_t count;
    size_t header;
    double fit; /* The share of the rows under the header that are as wide as it. */
} sample;

static sample take_sample(const decoder *self, arena *mem, text start, bool is_whole,
                          char separator)
{
    uint64_t lines = 0;
    if (!is_whole)
        start.len = csv_whole_rows(start, separator, &lines);
    sample taken = {.separator = separator};
    csv_reader in = csv_reader_make(mem, start, separator, self->position);
    uint64_t header_line = (uint64_t)map_int(self->options, "header_line", 0);
    value *cells = arena_alloc(mem, TABLE_COLUMNS_MAX * sizeof(value));
    bool after_gap = false;
    csv_row row;
    for (; taken.count < TABLE_SAMPLE_ROWS && csv_read_row(&in, cells, TABLE_COLUMNS_MAX, &row);
         after_gap = row.blank) {
        if (row.blank || row.line < header_line)
            continue;
        size_t count = row.count < TABLE_COLUMNS_MAX ? row.count : TABLE_COLUMNS_MAX;
        taken.raw_rows = arena_grow(mem, taken.raw_rows, taken.count, sizeof row);
        taken.raw_rows[taken.count] = row;
        arena_push(mem, taken.rows, taken.count,
                   (table_row){.line = row.line,
                               .cells = arena_copy(mem, cells, count * sizeof(value)),
                               .count = count,
                               .after_gap = after_gap});
    }
    if (taken.count == 0)
        return taken;
    taken.header = header_line ? 0 : table_find_header(taken.rows, taken.count);
    size_t rows = taken.count - taken.header;
    if (taken.rows[taken.header].count > 1)
        taken.fit =
            (double)(table_fitting_rows(taken.rows + taken.header, rows) + 1) / (double)rows;
    return taken;
}

/* Above 0 if `a` reads the file better than `b`, and 0 if nothing tells them apart. */
static int compare_samples(const sample *a, const sample *b)
{
    if (a->fit == 0 || b->fit == 0)
        return a->fit > 0 ? 1 : -1;
    const table_row *header_a = &a->rows[a->header];
    const table_row *header_b = &b->rows[b->header];
    /* The first row that splits in most of a table is the header, whatever bad rows follow. */
    bool both_fit = a->fit >= 0.5 && b->fit >= 0.5;
    if (both_fit && header_a->line < header_b->line && header_a->count >= header_b->count)
        return 1;
    if (both_fit && header_b->line < header_a->line && header_b->count >= header_a->count)
        return -1;
    if (both_fit && header_a->count != header_b->count)
        return header_a->count > header_b->count ? 1 : -1;
    return (a->fit > b->fit) - (a->fit < b->fit);
}

static status choose_sample(decoder *self, arena *mem, text start, bool is_whole, sample *best,
                            error *err)
{
    const dialect *usual = self->state;
    *best = take_sample(self, mem, start, is_whole, usual->separator);
    if (usual->separator == '\t' && best->fit > 0)
        return STATUS_OK;
    char rival = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        if (*separator == usual->separator || !memchr(start.ptr, *separator, start.len))
            continue;
        sample other = take_sample(self, mem, start, is_whole, *separator);
        /* A single column often holds lists, which must not pass for a table under a title. */
        if (other.header > 0 && other.fit > 0 && *separator == '|' &&
            !other.rows[other.header].after_gap)
            continue;
        int order = compare_samples(&other, best);
        if (order >= 0)
            rival = (char)(order == 0 ? *separator : 0);
        if (order > 0)
            *best = other;
    }
    if (!rival)
        return STATUS_OK;
    return error_set(err, STATUS_INVALID,
                     "its cells could be separated by \"%s\" or by \"%s\"; set `separator`",
                     separator_name(mem, best->separator), separator_name(mem, rival));
}

/* Excel's "sep=;" line. */
static status read_separator_line(decoder *self, char *separator, error *err)
{
    text start;
    TRY(decoder_peek(self, sizeof "sep=;\r\n" - 1, &start, err));
    size_t at = strlen("sep=");
    if (start.len < at + 2 || !text_equal_nocase(text_slice(start, 0, at), TEXT("sep=")) ||
        !separator_is_valid(start.ptr[at]) ||
        (start.ptr[at + 1] != '\n' && start.ptr[at + 1] != '\r'))
        return STATUS_OK;
    if (!*separator)
        *separator = start.ptr[at];
    decoder_skip(self, at + 2 + text_ends_with(start, TEXT("\r\n")));
    self->position++;
    return STATUS_OK;
}

/* "id, name, city": the spaces belong to the separators, in the rows as well. */
static bool is_spaced(const table_row *header, text raw, char separator)
{
    size_t spaced = 0;
    for (size_t i = 0; i + 1 < raw.len; i++)
        spaced += raw.ptr[i] == separator && raw.ptr[i + 1] == ' ';
    return spaced > 0 && spaced + 1 >= table_used_width(header);
}

static status check_sample(const sample *first, error *err)
{
    for (size_t i = 0; i < first->count; i++) {
        const csv_row *row = &first->raw_rows[i];
        if (text_utf8_prefix(row->raw) < row->raw.len)
            return error_set(err, STATUS_INVALID,
                             "line %" PRIu64 " is not UTF-8 text; " ENCODING_ADVICE, row->line);
        if (i == first->header && row->problem)
            return error_set(err, STATUS_INVALID, "line %" PRIu64 ": %s", row->line, row->problem);
        if (i == first->header && row->count > TABLE_COLUMNS_MAX)
            return error_set(err, STATUS_TOO_LARGE, "it has %zu columns, and the limit is %d",
                             row->count, TABLE_COLUMNS_MAX);
    }
    return STATUS_OK;
}

/* Moves past the header's row. */
static void skip_through(decoder *self, text start, const csv_row *header)
{
    size_t end = (size_t)(header->raw.ptr + header->raw.len - start.ptr);
    text rest = text_slice(start, end, start.len);
    end += text_starts_with(rest, TEXT("\r\n")) ? 2 : rest.len > 0;
    for (size_t i = 0; i < end; i++)
        self->position +=
            start.ptr[i] == '\r' || (start.ptr[i] == '\n' && (i == 0 || start.ptr[i - 1] != '\r'));
    decoder_skip(self, end);
}

static status read_header(decoder *self, arena *scratch, char stated, error *err)
{
    text start;
    sample first;
    bool is_whole = false;
    for (size_t size_bytes = PAGE_BYTES;; size_bytes *= 4) {
        TRY(decoder_peek(self, size_bytes, &start, err));
        is_whole = start.len < size_bytes;
        if (stated)
            first = take_sample(self, scratch, start, is_whole, stated);
        else
            TRY(choose_sample(self, scratch, start, is_whole, &first, err));
        if (first.count > 0 || is_whole)
            break;
        if (size_bytes == LIMIT_RECORD_BYTES)
            return error_set(err, STATUS_TOO_LARGE,
                             "its first row is longer than the limit of %zu MiB; look there for a "
                             "quote that is never closed",
                             LIMIT_RECORD_BYTES / MIB);
    }
    TRY(check_sample(&first, err));
    table_plan plan;
    TRY(decoder_plan_table(self, first.rows, first.count, &plan, err));
    dialect *found = self->state;
    *found = (dialect){.separator = first.separator, .cells_max = plan.cells_max};
    if (plan.header_rows > 0) {
        size_t at = plan.header_rows - 1;
        found->trims = is_spaced(&first.rows[at], first.raw_rows[at].raw, first.separator);
        skip_through(self, start, &first.raw_rows[at]);
    }
    value trim = map_get(self->options, "trim");
    if (trim.kind == VALUE_BOOL)
        found->trims = trim.truth;
    self->separator = (char)(found->trims ? 0 : found->separator);
    return STATUS_OK;
}

static size_t cut_rows(const decoder *self, text window, uint64_t *lines)
{
    return csv_whole_rows(window, ((const dialect *)self->state)->separator, lines);
}

static void look_for_total(decoder *self, arena *mem, const source_page *page)
{
    csv_reader in = csv_reader_make(mem, page->raw, ((const dialect *)self->state)->separator,
                                    page->first_position);
    value cells[4];
    value kept[COUNT_OF(cells)];
    table_row last = {.cells = kept};
    for (csv_row row; csv_read_row(&in, cells, COUNT_OF(cells), &row);) {
        if (row.blank)
            continue;
        last.line = row.line;
        last.count = row.count < COUNT_OF(cells) ? row.count : COUNT_OF(cells);
        memcpy(kept, cells, last.count * sizeof(value));
    }
    if (table_is_total(&last))
        decoder_note_total(self, last.line);
}

static status next_rows(decoder *self, arena *mem, source_page *page, error *err)
{
    TRY(decoder_cut(self, mem, cut_rows, page, err));
    if (page->last)
        look_for_total(self, mem, page);
    return STATUS_OK;
}

static const char *find_problem(const decoder *self, arena *mem, const csv_row *row,
                                const value *cells, bool may_be_misencoded)
{
    const dialect *file = self->state;
    size_t width = self->columns->count;
    if (may_be_misencoded && text_utf8_prefix(row->raw) < row->raw.len)
        return "it is not UTF-8 text; " ENCODING_ADVICE;
    if (row->problem || row->count == width)
        return row->problem;
    if (row->count > width && row->count <= file->cells_max &&
        table_used_width(&(table_row){.cells = cells, .count = row->count}) <= width)
        return NULL;
    if (text_starts_with(row->raw, TEXT("```")))
        return "this is a Markdown code fence, not a row; remove it";
    return string_format(mem, "it has %zu cell%s but the table has %zu column%s; %s", row->count,
                         row->count == 1 ? "" : "s", width, width == 1 ? "" : "s",
                         row->count < width ? "add the missing ones, which may be empty"
                                            : "put quotes around a cell that holds the separator");
}

/* Runs for every row, so the length and first byte of one cell rule out nearly all of them. */
static bool is_header_again(const table_row *header, text last_name, const value *cells,
                            size_t count)
{
    if (last_name.len == 0 || count < header->count)
        return false;
    value cell = cells[header->count - 1];
    if (header->count > 1 &&
        (cell.len != last_name.len || (*cell.ptr | ' ') != (*last_name.ptr | ' ')))
        return false;
    return cell.len >= last_name.len &&
           table_repeats_header(&(table_row){.cells = cells, .count = count}, header);
}

static void parse_rows(const decoder *self, arena *mem, source_page *page)
{
    const dialect *file = self->state;
    size_t room = file->cells_max;
    bool may_be_misencoded = text_utf8_prefix(page->raw) < page->raw.len;
    csv_reader in = csv_reader_make(mem, page->raw, file->separator, page->first_position);
    in.trims = file->trims;
    const table_row header = self->header;
    text last_name = header.count ? value_as_text(header.cells[header.count - 1]) : TEXT("");
    if (file->trims)
        last_name = text_trim(last_name);
    map_body *body = NULL;
    for (csv_row row;;) {
        if (!body)
            body = arena_alloc(mem, sizeof *body + room * sizeof(value));
        if (!csv_read_row(&in, body->items, room, &row))
            return;
        if (row.blank)
            continue;
        const char *problem = find_problem(self, mem, &row, body->items, may_be_misencoded);
        if (!problem && is_header_again(&header, last_name, body->items, row.count)) {
            if (header.count > 1)
                continue;
            problem = LONE_HEADER_ADVICE;
        }
        if (problem) {
            page_add_problem(
                page, mem, row.line, row.raw,
                string_format(mem, "%s, line %" PRIu64 ": %s", self->name, row.line, problem));
            continue;
        }
        body->shape = self->columns;
        value record = {.kind = VALUE_MAP, .len = self->columns->count, .map = body};
        arena_push(mem, page->items, page->count,
                   (source_item){.position = row.line, .value = record});
        body = NULL;
    }
}

/* A download that failed or wanted a sign-in leaves a page under the file's name. */
static status refuse_markup(decoder *self, error *err)
{
    static const char *const OPENINGS[] = {"<!doctype", "<html",  "<head",   "<body", "<meta",
                                           "<table",    "<style", "<script", "<!--",  "<?xml"};
    text start;
    TRY(decoder_peek(self, KIB, &start, err));
    start = text_trim(start);
    for (size_t i = 0; i < COUNT_OF(OPENINGS); i++) {
        text tag = text_of(OPENINGS[i]);
        if (start.len > tag.len && text_equal_nocase(text_slice(start, 0, tag.len), tag) &&
            strchr("> \t\r\n", start.ptr[tag.len]))
            return error_set(err, STATUS_INVALID,
                             "it is an HTML page or XML, not CSV, as when a download gives a "
                             "sign-in or error page; export it again as CSV, or set `format: text` "
                             "or `format: xml` to read it as it is");
    }
    return STATUS_OK;
}

static status open_table(decoder *self, char usual_separator, error *err)
{
    char stated = 0;
    TRY(separator_of(self->options, &stated, err));
    TRY(decoder_start_text(self, err));
    TRY(refuse_markup(self, err));
    TRY(read_separator_line(self, &stated, err));
    self->state = arena_copy(self->mem, &(dialect){.separator = usual_separator}, sizeof(dialect));
    self->next = next_rows;
    self->parse = parse_rows;
    arena scratch = {0};
    status outcome = read_header(self, &scratch, stated, err);
    arena_free(&scratch);
    return outcome;
}

status decoder_open_csv(decoder *self, error *err)
{
    return open_table(self, ',', err);
}

status decoder_open_tsv(decoder *self, error *err)
{
    return open_table(self, '\t', err);
}
