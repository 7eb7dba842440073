/* decoder.c: what decoders share: cutting text into pages, resuming, and a table's header. */
#include "connector/file/decoder.h"

#include <inttypes.h>

#include "connector/field.h"
#include "value/map.h"

status decoder_peek(decoder *self, size_t size_bytes, text *out, error *err)
{
    buf *ahead = &self->ahead;
    ahead->limit_bytes = LIMIT_RECORD_BYTES;
    if (ahead->len < size_bytes) {
        size_t count = 0;
        size_t wanted = size_bytes - ahead->len;
        TRY(bytes_read(self->bytes, buf_reserve(ahead, wanted), wanted, &count, err));
        ahead->len += count;
    }
    *out = (text){buf_text(ahead).ptr, ahead->len < size_bytes ? ahead->len : size_bytes};
    return STATUS_OK;
}

void decoder_skip(decoder *self, size_t peeked_bytes)
{
    buf *ahead = &self->ahead;
    self->offset += peeked_bytes;
    ahead->len -= peeked_bytes;
    if (peeked_bytes > 0)
        memmove(ahead->bytes, ahead->bytes + peeked_bytes, ahead->len);
}

status decoder_start_text(decoder *self, error *err)
{
    static const char *const NOT_TEXT[][2] = {
        {"\x1F\x8B", "it is compressed; end its name in .gz or set `compression: gzip`"},
        {"PK\x03\x04",
         "it is a workbook or a zip archive; set `format: xlsx` or `compression: zip`"},
        {"\xD0\xCF\x11\xE0", OLD_WORKBOOK_ADVICE},
        {"\xFF\xFE", "it is not UTF-8 text; set `encoding: utf-16`"},
        {"\xFE\xFF", "it is not UTF-8 text; set `encoding: utf-16`"},
    };
    text start;
    TRY(decoder_peek(self, 4, &start, err));
    for (size_t i = 0; i < COUNT_OF(NOT_TEXT); i++)
        if (text_starts_with(start, text_of(NOT_TEXT[i][0])))
            return error_set(err, STATUS_INVALID, "%s", NOT_TEXT[i][1]);
    if (memchr(start.ptr, '\0', start.len))
        return error_set(err, STATUS_INVALID, "it is not UTF-8 text; " ENCODING_ADVICE);
    if (text_starts_with(start, TEXT("\xEF\xBB\xBF")))
        decoder_skip(self, 3);
    self->position = 1;
    return STATUS_OK;
}

/* Reads straight into the page, so that the bytes of an ordinary one are not copied again. */
static status read_window(decoder *self, arena *mem, text *out, error *err)
{
    char *window = arena_alloc(mem, PAGE_BYTES);
    size_t held = self->ahead.len < PAGE_BYTES ? self->ahead.len : PAGE_BYTES;
    memcpy(window, buf_text(&self->ahead).ptr, held);
    size_t count = 0;
    TRY(bytes_read(self->bytes, window + held, PAGE_BYTES - held, &count, err));
    *out = (text){window, held + count};
    return STATUS_OK;
}

/* Leaves in `ahead` what follows the first `used_bytes` of a window from read_window. */
static void keep_rest(decoder *self, text window, size_t used_bytes)
{
    if (self->ahead.len >= window.len) {
        decoder_skip(self, used_bytes);
        return;
    }
    self->offset += used_bytes;
    buf_truncate(&self->ahead, 0);
    buf_add(&self->ahead, text_slice(window, used_bytes, window.len));
}

status decoder_cut(decoder *self, arena *mem, record_cutter cut, source_page *page, error *err)
{
    text window;
    TRY(read_window(self, mem, &window, err));
    uint64_t positions = 0;
    size_t size_bytes = PAGE_BYTES;
    size_t used = cut(self, window, &positions);
    keep_rest(self, window, window.len < size_bytes ? window.len : used);
    while (used == 0 && window.len == size_bytes) {
        if (size_bytes == LIMIT_RECORD_BYTES)
            return error_set(err, STATUS_TOO_LARGE,
                             "the record at position %" PRIu64 " is longer than the limit of %zu "
                             "MiB; look there for a quote or a bracket that is never closed",
                             self->position, LIMIT_RECORD_BYTES / MIB);
        size_bytes *= 2;
        TRY(decoder_peek(self, size_bytes, &window, err));
        used = cut(self, window, &positions);
        size_t taken = window.len < size_bytes ? window.len : used;
        window.ptr = arena_copy(mem, window.ptr, taken);
        decoder_skip(self, taken);
    }
    page->last = window.len < size_bytes;
    page->raw = (text){window.ptr, page->last ? window.len : used};
    page->first_position = self->position;
    self->position += positions + (page->raw.len > used);
    return STATUS_OK;
}

status decoder_resume(decoder *self, uint64_t offset, uint64_t position, error *err)
{
    if (self->parse && offset <= self->offset + self->ahead.len) {
        decoder_skip(self, offset - self->offset);
    } else if (self->parse) {
        buf_truncate(&self->ahead, 0);
        self->offset = offset;
        TRY(bytes_seek(self->bytes, offset, err));
    } else {
        /* A format with nesting has state that no offset holds, so its pages are read again. */
        arena passed = {0};
        status outcome = STATUS_OK;
        for (source_page page = {0};
             outcome == STATUS_OK && self->position < position && !page.last;
             arena_reset(&passed)) {
            page = (source_page){0};
            outcome = self->next(self, &passed, &page, err);
        }
        arena_free(&passed);
        return outcome;
    }
    self->position = position;
    return STATUS_OK;
}

void decoder_close(decoder *self)
{
    if (self->release)
        self->release(self);
    self->release = NULL;
    bytes_close(self->bytes);
    self->bytes = NULL;
    buf_free(&self->ahead);
}

void page_add_problem(source_page *page, arena *mem, uint64_t position, text raw,
                      const char *problem)
{
    value kept = text_utf8_prefix(raw) == raw.len ? value_text(raw) : value_bytes(raw);
    arena_push(mem, page->items, page->count,
               (source_item){.position = position, .value = kept, .problem = problem});
}

static status choose_header(decoder *self, const table_row *rows, size_t count, size_t *out,
                            error *err)
{
    int64_t line = map_int(self->options, "header_line", 0);
    if (line != 0) {
        for (*out = 0; *out < count; ++*out)
            if (rows[*out].line == (uint64_t)line)
                return STATUS_OK;
        return error_set(err, STATUS_INVALID,
                         "`header_line` is %" PRId64 ", but no row with names starts there", line);
    }
    *out = table_find_header(rows, count);
    self->title_end = *out > 0 ? rows[*out].line : 0;
    if (*out > 0)
        decoder_note(self,
                     "%s: took line %" PRIu64 " as the header and what is above it as a title; "
                     "set `header_line` to say otherwise",
                     self->name, rows[*out].line);
    return STATUS_OK;
}

/* `rows` start at the header. Gives NULL if nothing speaks against it, or the user chose it. */
static const char *doubt_header(const decoder *self, const table_row *rows, size_t count)
{
    if (map_get(self->options, "header").kind == VALUE_BOOL ||
        map_int(self->options, "header_line", 0) != 0)
        return NULL;
    if (table_may_have_title(rows, count))
        return string_format(self->mem,
                             "line %" PRIu64 " is taken as the header, but line %" PRIu64
                             " looks like one too; set `header_line: %" PRIu64 "` if a title "
                             "stands above it, or `header: true` if not",
                             rows[0].line, rows[1].line, rows[1].line);
    if (table_lacks_header(rows, count))
        return string_format(self->mem,
                             "line %" PRIu64 " is taken as the header, but looks like data; set "
                             "`columns` or `header: false` if it is, or `header: true` if not",
                             rows[0].line);
    return NULL;
}

static void keep_header(decoder *self, const table_row *rows, size_t count)
{
    self->doubt = doubt_header(self, rows, count);
    if (self->doubt)
        decoder_note(self, "%s: %s", self->name, self->doubt);
    size_t width = table_used_width(rows);
    if (table_lacks_header(rows, count) ||
        (width == 1 && map_get(self->options, "header").kind == VALUE_BOOL))
        return;
    self->header.cells = value_copy(self->mem, value_list(rows->cells, width)).items;
    self->header.count = width;
}

/* Unnamed columns at the end count only if they hold something. */
static size_t plan_width(const table_row *header, const table_row *data, size_t count,
                         table_plan *plan)
{
    size_t width = table_used_width(header);
    bool all_end_in_separator = count > 0;
    for (size_t i = 0; i < count; i++) {
        size_t used = table_used_width(&data[i]);
        if (used > width && used <= header->count)
            width = used;
        all_end_in_separator &= data[i].count > header->count && used < data[i].count;
    }
    plan->cells_max = header->count + all_end_in_separator;
    return width;
}

status decoder_plan_table(decoder *self, const table_row *rows, size_t count, table_plan *out,
                          error *err)
{
    value given = map_get(self->options, "columns");
    value names = field_names(&given);
    value header = map_get(self->options, "header");
    bool has_header = header.kind == VALUE_BOOL
                          ? header.truth
                          : names.len == 0 || map_int(self->options, "header_line", 0) != 0;
    size_t width = names.len || count == 0 ? names.len : rows[0].count;
    *out = (table_plan){.cells_max = width};
    if (has_header && count > 0) {
        size_t at = 0;
        TRY(choose_header(self, rows, count, &at, err));
        out->header_rows = at + 1;
        keep_header(self, rows + at, count - at);
        if (names.len == 0) {
            names = value_list(rows[at].cells, rows[at].count);
            width = plan_width(&rows[at], rows + at + 1, count - at - 1, out);
        }
        if (at + 2 < count && table_is_units(&rows[at + 1], &rows[at + 2]))
            decoder_note(self,
                         "%s: line %" PRIu64 " looks like a row of units under the header, and is "
                         "read as a record; remove it or `skip` it",
                         self->name, rows[at + 1].line);
    }
    text repeated = {0};
    self->columns = table_columns(self->mem, names.items, names.len, width, &repeated);
    if (repeated.len > 0)
        decoder_note(self, "%s: several columns are called \"%.*s\"; the second is \"%.*s_2\" here",
                     self->name, TEXT_ARGS(repeated), TEXT_ARGS(repeated));
    if (count == 0)
        decoder_note(self, "%s is empty", self->name);
    return STATUS_OK;
}

void decoder_note_total(decoder *self, uint64_t line)
{
    decoder_note(self,
                 "%s: line %" PRIu64 " looks like a row of totals, and is read as a record; "
                 "remove it or `skip` it",
                 self->name, line);
}
