/* read_json.c: JSON files as records: one a line, the elements of an array, or one document.
 * People use the names .json and .jsonl for either of the first two, so the start decides. */
#include <inttypes.h>

#include "connector/file/decoder.h"
#include "format/json.h"
#include "format/scan.h"

/* Moves `*at` past the next comma or closing bracket that is outside every element, and gives
 * that byte; 0 if there is none. */
static char pass_element(text elements, size_t *at)
{
    const char *end = elements.ptr + elements.len;
    size_t depth = 0;
    size_t escaped = TEXT_ABSENT;
    bool in_text = false;
    for (size_t start = *at; start < elements.len; start += SCAN_BYTES) {
        scan_block block = scan_load_before(elements.ptr + start, end);
        uint32_t marks = scan_json_special(block) | scan_equal(block, ',') |
                         scan_equal(block, '[') | scan_equal(block, ']') | scan_equal(block, '{') |
                         scan_equal(block, '}');
        for (; marks; marks &= marks - 1) {
            size_t place = start + (size_t)__builtin_ctz(marks);
            char mark = elements.ptr[place];
            if (place == escaped)
                continue;
            if (in_text) {
                escaped = mark == '\\' ? place + 1 : escaped;
                /* No text holds a line break, so a missing quote spoils only its own line. */
                in_text = mark != '"' && mark != '\n';
            } else if (depth == 0 && (mark == ',' || mark == ']')) {
                *at = place + 1;
                return mark;
            } else {
                in_text = mark == '"';
                depth += mark == '[' || mark == '{';
                depth -= depth > 0 && (mark == ']' || mark == '}');
            }
        }
    }
    *at = elements.len;
    return 0;
}

static size_t cut_elements(const decoder *self, text window, uint64_t *count)
{
    size_t used = 0;
    *count = 0;
    for (size_t at = 0; pass_element(window, &at) == ','; used = at)
        ++*count;
    return used;
}

static status next_elements(decoder *self, arena *mem, source_page *page, error *err)
{
    TRY(decoder_cut(self, mem, cut_elements, page, err));
    self->position += page->last; /* For a problem at the very end. */
    return STATUS_OK;
}

static void add_parsed(json_series *series, source_page *page, uint64_t position, text raw,
                       const char *name, bool is_element)
{
    value parsed;
    error err;
    arena *mem = series->mem;
    if (json_parse_next(series, raw, &parsed, &err) == STATUS_OK) {
        arena_push(mem, page->items, page->count,
                   (source_item){.position = position, .value = parsed});
        return;
    }
    if (is_element)
        error_prefix(&err, "element %" PRIu64 ", at its ", position);
    if (text_utf8_prefix(raw) < raw.len)
        error_append(&err, "; " ENCODING_ADVICE);
    page_add_problem(page, mem, position, raw, string_format(mem, "%s, %s", name, err.message));
}

static void parse_elements(const decoder *self, arena *mem, source_page *page)
{
    json_series series = {.mem = mem};
    size_t at = 0;
    for (uint64_t position = page->first_position; at < page->raw.len || page->last; position++) {
        size_t start = at;
        char closer = pass_element(page->raw, &at);
        text element = text_trim(text_slice(page->raw, start, at - (closer != 0)));
        if (!closer) {
            page_add_problem(page, mem, position, element,
                             string_format(mem,
                                           "%s ends at element %" PRIu64 " with no closing ]; it "
                                           "was cut short, or a bracket there is never closed",
                                           self->name, position));
            return;
        }
        if (element.len > 0 || closer == ',')
            add_parsed(&series, page, position, element, self->name, true);
        if (closer == ',')
            continue;
        text after = text_trim(text_slice(page->raw, at, page->raw.len));
        if (after.len > 0)
            page_add_problem(
                page, mem, position + 1, after,
                string_format(mem, "%s goes on after the ] that closes its array", self->name));
        return;
    }
}

static void parse_json_lines(const decoder *self, arena *mem, source_page *page)
{
    json_series series = {.mem = mem};
    text rest = page->raw;
    for (uint64_t line = page->first_position; rest.len > 0; line++) {
        text raw = decoder_take_line(self, &rest);
        series.lines_before = line - 1;
        if (text_trim(raw).len > 0)
            add_parsed(&series, page, line, raw, self->name, false);
    }
}

static status next_document(decoder *self, arena *mem, source_page *page, error *err)
{
    text whole;
    value document;
    TRY(decoder_take_all(self, mem, &whole, err));
    TRY(json_parse(mem, whole, &document, err));
    decoder_give_one(self, mem, document, page);
    return STATUS_OK;
}

typedef enum layout {
    LAYOUT_LINES,
    LAYOUT_ARRAY,
    LAYOUT_DOCUMENT
} layout;

static bool is_json(text candidate)
{
    arena scratch = {0};
    value parsed;
    error ignored;
    bool valid = json_parse(&scratch, candidate, &parsed, &ignored) == STATUS_OK;
    arena_free(&scratch);
    return valid;
}

static layout choose_layout(const decoder *self, text start, bool named_lines)
{
    text rest = start;
    text first_line = decoder_take_line(self, &rest);
    rest = text_trim(rest);
    if (start.len == 0 || (rest.len > 0 && is_json(first_line)))
        return LAYOUT_LINES;
    if (start.ptr[0] != '[')
        return named_lines ? LAYOUT_LINES : LAYOUT_DOCUMENT;
    text inside = text_trim(text_slice(first_line, 1, first_line.len));
    bool holds_records = inside.len == 0 || inside.ptr[0] == '{';
    return holds_records || !named_lines ? LAYOUT_ARRAY : LAYOUT_LINES;
}

static status open_json(decoder *self, bool named_lines, error *err)
{
    TRY(decoder_open_lines(self, err));
    text start;
    TRY(decoder_peek(self, PAGE_BYTES, &start, err));
    text content = text_trim(start);
    layout found = choose_layout(self, content, named_lines);
    if (found == LAYOUT_LINES) {
        self->parse = parse_json_lines;
    } else if (found == LAYOUT_ARRAY) {
        decoder_skip(self, (size_t)(content.ptr - start.ptr) + 1);
        self->next = next_elements;
        self->parse = parse_elements;
    } else {
        self->next = next_document;
        self->parse = NULL;
        self->single = true;
    }
    return STATUS_OK;
}

status decoder_open_json(decoder *self, error *err)
{
    return open_json(self, false, err);
}

status decoder_open_jsonl(decoder *self, error *err)
{
    return open_json(self, true, err);
}
