/* read_text.c: files with no structure: line by line, as one text, or as bytes. */
#include <inttypes.h>

#include "connector/file/decoder.h"

static char line_end_of(const decoder *self)
{
    return *(const char *)self->state;
}

text decoder_take_line(const decoder *self, text *rest)
{
    text line = text_cut(rest, line_end_of(self));
    line.len -= line.len > 0 && line.ptr[line.len - 1] == '\r';
    return line;
}

static size_t cut_lines(const decoder *self, text window, uint64_t *count)
{
    size_t used = 0;
    *count = 0;
    for (const char *end = NULL;
         (end = memchr(window.ptr + used, line_end_of(self), window.len - used)); ++*count)
        used = (size_t)(end - window.ptr) + 1;
    return used;
}

static status next_lines(decoder *self, arena *mem, source_page *page, error *err)
{
    return decoder_cut(self, mem, cut_lines, page, err);
}

static void parse_lines(const decoder *self, arena *mem, source_page *page)
{
    text rest = page->raw;
    for (uint64_t number = page->first_position; rest.len > 0; number++) {
        text line = decoder_take_line(self, &rest);
        if (text_utf8_prefix(line) == line.len)
            arena_push(mem, page->items, page->count,
                       (source_item){.position = number, .value = value_text(line)});
        else
            page_add_problem(
                page, mem, number, line,
                string_format(mem, "%s, line %" PRIu64 ": it is not UTF-8 text; " ENCODING_ADVICE,
                              self->name, number));
    }
}

status decoder_open_lines(decoder *self, error *err)
{
    text start;
    TRY(decoder_start_text(self, err));
    TRY(decoder_peek(self, PAGE_BYTES, &start, err));
    bool only_returns = !memchr(start.ptr, '\n', start.len) && memchr(start.ptr, '\r', start.len);
    self->state = arena_copy(self->mem, only_returns ? "\r" : "\n", 1);
    self->next = next_lines;
    self->parse = parse_lines;
    if (start.len == 0)
        decoder_note(self, "%s is empty", self->name);
    return STATUS_OK;
}

status decoder_take_all(decoder *self, arena *mem, text *out, error *err)
{
    self->ahead.limit_bytes = LIMIT_DOCUMENT_BYTES;
    byte_writer *whole = bytes_to_buf(&self->ahead);
    TRY(bytes_finish(whole, bytes_copy(self->bytes, whole, err), err));
    *out = buf_take(&self->ahead, mem);
    return STATUS_OK;
}

void decoder_give_one(decoder *self, arena *mem, value whole, source_page *page)
{
    arena_push(mem, page->items, page->count, (source_item){.position = 1, .value = whole});
    page->last = true;
    self->position = 2;
}

static status next_text(decoder *self, arena *mem, source_page *page, error *err)
{
    text whole;
    TRY(decoder_take_all(self, mem, &whole, err));
    size_t valid = text_utf8_prefix(whole);
    if (valid < whole.len)
        return error_set(err, STATUS_INVALID, "byte %zu is not UTF-8 text; " ENCODING_ADVICE,
                         valid + 1);
    decoder_give_one(self, mem, value_text(whole), page);
    return STATUS_OK;
}

status decoder_open_text(decoder *self, error *err)
{
    self->next = next_text;
    self->single = true;
    return decoder_start_text(self, err);
}

static status next_bytes(decoder *self, arena *mem, source_page *page, error *err)
{
    text whole;
    TRY(decoder_take_all(self, mem, &whole, err));
    decoder_give_one(self, mem, value_bytes(whole), page);
    return STATUS_OK;
}

status decoder_open_bytes(decoder *self, error *err)
{
    self->next = next_bytes;
    self->single = true;
    self->position = 1;
    return STATUS_OK;
}
