/* csv.c: finds cells by bit masks, 64 bytes at a time.
 *
 * A running parity of the quotes tells which bytes are quoted, so separators inside quotes cost
 * nothing. That is right only if every opening quote starts a cell; a block where one does not
 * (12" pipe) has its quotes sorted out one by one first.
 */
#include "format/csv.h"

#include "format/scan.h"

enum {
    BLOCK_BYTES = 64,
    LAST_BIT = BLOCK_BYTES - 1
};

static inline uint64_t running_parity(uint64_t bits)
{
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ (bits << 32);
}

/* Line ends are sparse, and baseline x86-64 has no instruction for this. */
static inline uint64_t count_bits(uint64_t bits)
{
    uint64_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

static inline uint64_t bits_below(size_t place)
{
    return place >= BLOCK_BYTES ? UINT64_MAX : (UINT64_C(1) << place) - 1;
}

static bool starts_cell(const csv_scanner *s, const char *at)
{
    while (at > s->start && at[-1] == ' ' && s->separator != ' ')
        at--;
    return at == s->start || at[-1] == s->separator || at[-1] == '\n' || at[-1] == '\r';
}

static uint64_t without_literal_quotes(const csv_scanner *s, uint64_t quotes)
{
    uint64_t kept = 0;
    bool inside = s->inside != 0;
    for (; quotes; quotes &= quotes - 1) {
        int place = __builtin_ctzll(quotes);
        bool doubled = ((kept << 1 | s->after_quote) >> place) & 1;
        if (inside || doubled || starts_cell(s, s->block + place)) {
            kept |= UINT64_C(1) << place;
            inside = !inside;
        }
    }
    return kept;
}

static inline __attribute__((always_inline)) void classify(csv_scanner *s)
{
    const char *bytes = s->block;
    char padded[BLOCK_BYTES];
    if (s->end - bytes < BLOCK_BYTES) {
        memset(padded, 0, sizeof padded);
        bytes = memcpy(padded, bytes, (size_t)(s->end - bytes));
    }
    uint64_t quotes = 0;
    uint64_t separators = 0;
    uint64_t feeds = 0;
    uint64_t returns = 0;
#pragma GCC unroll 4
    for (int at = 0; at < BLOCK_BYTES; at += SCAN_BYTES) {
        scan_block block = scan_load(bytes + at);
        quotes |= (uint64_t)scan_equal(block, '"') << at;
        separators |= (uint64_t)scan_equal(block, s->separator) << at;
        feeds |= (uint64_t)scan_equal(block, '\n') << at;
        returns |= (uint64_t)scan_equal(block, '\r') << at;
    }
    uint64_t breaks = separators | feeds | returns;
    uint64_t inside = running_parity(quotes) ^ s->inside;
    if (quotes & inside & ~((breaks | quotes) << 1 | s->may_open)) {
        quotes = without_literal_quotes(s, quotes);
        inside = running_parity(quotes) ^ s->inside;
    }
    s->separators = separators & ~inside;
    s->line_ends = returns | (feeds & ~(returns << 1 | s->after_cr));
    s->row_ends = s->line_ends & ~inside;
    s->inside = 0 - (inside >> LAST_BIT);
    s->may_open = (breaks | quotes) >> LAST_BIT;
    s->after_quote = quotes >> LAST_BIT;
    s->after_cr = returns >> LAST_BIT;
}

static csv_scanner scanner_make(text rows, char separator)
{
    return (csv_scanner){.start = rows.ptr,
                         .end = rows.ptr + rows.len,
                         .block = rows.ptr,
                         .separator = separator,
                         .may_open = 1};
}

static inline const char *after_line_end(const char *at, const char *end)
{
    return at + 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
}

size_t csv_whole_rows(text rows, char separator, uint64_t *lines)
{
    /* A final CR may be half of a CRLF. */
    size_t len = rows.len - (rows.len > 0 && rows.ptr[rows.len - 1] == '\r');
    csv_scanner s = scanner_make((text){rows.ptr, len}, separator);
    const char *last_end = NULL;
    uint64_t lines_before = 0;
    *lines = 0;
    for (size_t at = 0; at < len; at += BLOCK_BYTES) {
        s.block = rows.ptr + at;
        classify(&s);
        if (s.row_ends) {
            size_t place = LAST_BIT - (size_t)__builtin_clzll(s.row_ends);
            last_end = s.block + place;
            *lines = lines_before + count_bits(s.line_ends & bits_below(place + 1));
        }
        lines_before += count_bits(s.line_ends);
    }
    return last_end ? (size_t)(after_line_end(last_end, s.end) - rows.ptr) : 0;
}

csv_reader csv_reader_make(arena *mem, text rows, char separator, uint64_t first_line)
{
    csv_reader in = {
        .scan = scanner_make(rows, separator), .mem = mem, .at = rows.ptr, .lines = first_line};
    if (rows.len > 0)
        classify(&in.scan);
    in.stops = in.scan.separators | in.scan.row_ends;
    return in;
}

/* Moves on to a block that has a stop. False at the end. */
static bool find_stops(csv_reader *in)
{
    csv_scanner *s = &in->scan;
    while (!in->stops) {
        if (s->end - s->block <= BLOCK_BYTES)
            return false;
        in->lines += count_bits(s->line_ends);
        s->block += BLOCK_BYTES;
        classify(s);
        in->stops = s->separators | s->row_ends;
    }
    return true;
}

/* Reads the quoted text that starts at `at`, and gives the place after its closing quote. */
static const char *unquote(arena *mem, const char *at, const char *end, text *out)
{
    const char *quote = memchr(at, '"', (size_t)(end - at));
    if (quote && (quote + 1 == end || quote[1] != '"')) {
        *out = (text){at, (size_t)(quote - at)};
        return quote + 1;
    }
    char *bytes = arena_alloc(mem, (size_t)(end - at));
    size_t len = 0;
    for (; quote; quote = memchr(at, '"', (size_t)(end - at))) {
        memcpy(bytes + len, at, (size_t)(quote - at));
        len += (size_t)(quote - at);
        if (quote + 1 == end || quote[1] != '"') {
            *out = (text){bytes, len};
            return quote + 1;
        }
        bytes[len++] = '"';
        at = quote + 2;
    }
    return NULL;
}

/* For a cell that starts with a quote or a space, or is to be trimmed. */
static text clean_cell(csv_reader *in, text cell, csv_row *row)
{
    size_t indent = 0;
    while (indent < cell.len && cell.ptr[indent] == ' ')
        indent++;
    if (indent == cell.len || cell.ptr[indent] != '"')
        return in->trims ? text_trim(cell) : cell;

    const char *end = cell.ptr + cell.len;
    text inner = cell;
    const char *after = unquote(in->mem, cell.ptr + indent + 1, end, &inner);
    if (after == end || (after && text_trim((text){after, (size_t)(end - after)}).len == 0))
        return inner;
    /* "Big" Jim is taken as it stands, but a quote that has swallowed cells or rows is not. */
    if (!after || memchr(inner.ptr, '\n', inner.len) || memchr(inner.ptr, '\r', inner.len) ||
        memchr(inner.ptr, in->scan.separator, inner.len))
        row->problem = "a quote opens a cell and is not closed at its end, so what follows ran "
                       "into it; close it, and write a quote inside a cell as \"\"";
    return in->trims ? text_trim(cell) : cell;
}

static bool is_blank(text raw, char separator)
{
    for (size_t i = 0; i < raw.len; i++)
        if (raw.ptr[i] != separator && raw.ptr[i] != ' ' && raw.ptr[i] != '\t')
            return false;
    return true;
}

bool csv_read_row(csv_reader *in, value *cells, size_t room, csv_row *row)
{
    csv_scanner *s = &in->scan;
    const char *start = in->at;
    if (start == s->end)
        return false;
    row->line = in->lines + count_bits(s->line_ends & bits_below((size_t)(start - s->block)));
    row->problem = NULL;
    const char *at = start;
    const char *stop = NULL;
    size_t count = 0;
    for (;; at = stop + 1) {
        stop = in->stops || find_stops(in) ? s->block + __builtin_ctzll(in->stops) : s->end;
        in->stops &= in->stops - 1;
        text cell = {at, (size_t)(stop - at)};
        if (at < s->end && (*at == '"' || *at == ' ' || in->trims))
            cell = clean_cell(in, cell, row);
        if (count < room)
            cells[count] = value_text(cell);
        count++;
        if (stop == s->end || *stop != s->separator)
            break;
    }
    in->at = stop == s->end ? stop : after_line_end(stop, s->end);
    row->raw = (text){start, (size_t)(stop - start)};
    row->count = count;
    row->blank = is_blank(row->raw, s->separator);
    return true;
}

static bool needs_quotes(text cell, char separator)
{
    if (cell.len > 0 && (cell.ptr[0] == ' ' || cell.ptr[cell.len - 1] == ' '))
        return true;
    for (size_t at = 0; at < cell.len; at += SCAN_BYTES) {
        scan_block block = scan_load_before(cell.ptr + at, cell.ptr + cell.len);
        if (scan_equal(block, separator) | scan_equal(block, '"') | scan_equal(block, '\n') |
            scan_equal(block, '\r') | scan_equal(block, '\t') | scan_equal(block, ';'))
            return true;
    }
    return false;
}

void csv_write_cell(buf *out, text cell, char separator)
{
    if (!needs_quotes(cell, separator)) {
        buf_add(out, cell);
        return;
    }
    buf_add_byte(out, '"');
    for (const char *quote = NULL; (quote = memchr(cell.ptr, '"', cell.len));) {
        size_t through = (size_t)(quote - cell.ptr) + 1;
        buf_add(out, text_slice(cell, 0, through));
        buf_add_byte(out, '"');
        cell = text_slice(cell, through, cell.len);
    }
    buf_add(out, cell);
    buf_add_byte(out, '"');
}

/* How much of `rest` is the next piece of an amount or a list of phone numbers; 0 if none. */
static size_t harmless_piece(text rest)
{
    static const char *const PIECES[] = {"e+",  "E+",  "|+", ",+", ", +", ";+", "; +", "/ +",
                                         "ext", "Ext", "x",  "e",  "E",   "€",  "£",   "¥"};
    for (size_t i = 0; i < COUNT_OF(PIECES); i++)
        if (text_starts_with(rest, text_of(PIECES[i])))
            return strlen(PIECES[i]);
    return rest.ptr[0] && strchr("0123456789 .,-()/:%$#", rest.ptr[0]);
}

bool csv_looks_like_formula(text cell)
{
    if (cell.len == 0 || (uint8_t)cell.ptr[0] > '@')
        return false;
    cell = text_trim(cell);
    if (cell.len < 2 || !cell.ptr[0] || !strchr("=@+-", cell.ptr[0]))
        return false;
    if (cell.ptr[0] == '=' || cell.ptr[0] == '@')
        return true;
    bool has_digit = false;
    for (size_t at = 1, piece = 0; at < cell.len; at += piece) {
        piece = harmless_piece(text_slice(cell, at, cell.len));
        /* Before any digit, a letter would name a cell: -E1. */
        bool is_letter = cell.ptr[at] >= 'A' && cell.ptr[at] <= 'z';
        if (piece == 0 || (is_letter && !has_digit))
            return true;
        has_digit |= cell.ptr[at] >= '0' && cell.ptr[at] <= '9';
    }
    return false;
}
