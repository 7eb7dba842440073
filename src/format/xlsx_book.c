/* xlsx_book.c: reads a workbook's list of sheets, number formats and shared texts. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <unicode/utf8.h>

#include "base/dict.h"
#include "format/xlsx.h"

enum {
    ENTRIES_MAX = 100000, /* Sheets, relations or styles; Excel allows 65,490 of the last. */
};

typedef struct book_reader {
    xml_input input;
    xlsx_book *book;
    dict formats, parts; /* By id. */
    const char *styles_part, *texts_part;
    bool in_cell_styles, in_text, in_phonetics;
    size_t text_start, entry_count;
} book_reader;

static const zip_member *find_member(const xlsx_book *book, const char *name)
{
    for (size_t i = 0; name && i < book->member_count; i++)
        if (strcasecmp(book->members[i].name, name) == 0)
            return &book->members[i];
    return NULL;
}

status xlsx_open_part(const xlsx_book *book, const char *name, byte_reader **out, error *err)
{
    const zip_member *member = find_member(book, name);
    if (!member)
        return error_set(err, STATUS_INVALID,
                         "it is not an xlsx workbook, as it lacks %s; save it as xlsx",
                         name ? name : "the sheet's part");
    return zip_open(book->archive, member->index, book->ratio_max, out, err);
}

static const char *kept_attribute(book_reader *r, const char **attributes, const char *name)
{
    return text_string(&r->book->mem, text_of(xml_attribute(attributes, name)));
}

static void add_relation(book_reader *r, const char **attributes)
{
    const char *target = kept_attribute(r, attributes, "Target");
    const char *part = *target == '/' ? target + 1 : string_format(&r->book->mem, "xl/%s", target);
    text type = text_of(xml_attribute(attributes, "Type"));
    if (text_ends_with(type, TEXT("/styles")))
        r->styles_part = part;
    if (text_ends_with(type, TEXT("/sharedStrings")))
        r->texts_part = part;
    if (text_ends_with(type, TEXT("/worksheet")))
        *dict_slot(&r->parts, &r->book->mem, text_of(xml_attribute(attributes, "Id"))) =
            (void *)part;
}

static void add_sheet(book_reader *r, const char **attributes)
{
    xlsx_book *book = r->book;
    const char *state = xml_attribute(attributes, "state");
    xlsx_sheet sheet = {.name = kept_attribute(r, attributes, "name"),
                        .part = dict_get(&r->parts, text_of(xml_attribute(attributes, "id"))),
                        .hidden = state && strcmp(state, "visible") != 0};
    if (sheet.part) /* A sheet that is only a chart has none. */
        arena_push(&book->mem, book->sheets, book->sheet_count, sheet);
}

static xlsx_style style_of_code(const char *code)
{
    xlsx_style style = {0};
    size_t zeros = strspn(code, "0");
    if (zeros > 1 && zeros < UINT8_MAX && code[zeros] == '\0')
        style.padded_digits = (uint8_t)zeros;
    bool has_m = false; /* Months or minutes. */
    for (const char *at = code; at && *at && *at != ';'; at += at != NULL) {
        int letter = tolower((unsigned char)*at);
        /* [h] is a duration, while other brackets hold colours and locales. */
        bool is_duration = *at == '[' && at[1] && strchr("hHmMsS", at[1]) &&
                           at[1 + strspn(at + 1, "hHmMsS")] == ']';
        style.has_date |= letter == 'y' || letter == 'd';
        style.has_time |= letter == 'h' || letter == 's' || is_duration;
        has_m |= letter == 'm';
        if (*at == '"' || *at == '[')
            at = strchr(at + 1, *at == '"' ? '"' : ']');
        else if (strchr("\\_*", *at) && at[1])
            at++;
    }
    style.has_date |= has_m && !style.has_time;
    return style;
}

static xlsx_style style_of_id(const book_reader *r, const char *id)
{
    const char *code = dict_get(&r->formats, text_of(id));
    if (code)
        return style_of_code(code);
    /* The formats that are built in; those from 27 to 36 and 50 to 58 are East Asian. */
    long n = id ? strtol(id, NULL, 10) : 0;
    bool has_time = (n >= 18 && n <= 22) || (n >= 32 && n <= 35) || (n >= 45 && n <= 47);
    bool has_date =
        (n >= 14 && n <= 17) || n == 22 || (n >= 27 && n <= 31) || n == 36 || (n >= 50 && n <= 58);
    return (xlsx_style){.has_date = has_date, .has_time = has_time};
}

/* The parts that this reads have no element names in common, so one pair of callbacks serves. */
static status open_element(xml_input *self, const char *full_name, const char **attributes,
                           error *err)
{
    book_reader *r = (book_reader *)self;
    xlsx_book *book = r->book;
    text name = text_of(xml_local_name(full_name));
    xml_end_record(self);
    r->in_text = text_is(name, "t") && !r->in_phonetics;
    r->in_phonetics |= text_is(name, "rPh");
    r->in_cell_styles |= text_is(name, "cellXfs");
    if (text_is(name, "Relationship")) {
        add_relation(r, attributes);
    } else if (text_is(name, "sheet")) {
        add_sheet(r, attributes);
    } else if (text_is(name, "workbookPr") && xml_attribute(attributes, "date1904")) {
        text flag = text_of(xml_attribute(attributes, "date1904"));
        book->counts_from_1904 = text_is(flag, "1") || text_is(flag, "true");
    } else if (text_is(name, "numFmt")) {
        const char *code = kept_attribute(r, attributes, "formatCode");
        *dict_slot(&r->formats, &book->mem, text_of(xml_attribute(attributes, "numFmtId"))) =
            (void *)code;
    } else if (text_is(name, "xf") && r->in_cell_styles) {
        arena_push(&book->mem, book->styles, book->style_count,
                   style_of_id(r, xml_attribute(attributes, "numFmtId")));
    } else {
        return STATUS_OK;
    }
    if (++r->entry_count > ENTRIES_MAX)
        return error_set(err, STATUS_TOO_LARGE, "it has more than %d sheets and styles",
                         ENTRIES_MAX);
    return STATUS_OK;
}

static void add_text(xml_input *self, text piece)
{
    book_reader *r = (book_reader *)self;
    if (r->in_text)
        buf_add(&r->book->texts, piece);
}

void xlsx_unescape(buf *texts, size_t start)
{
    const size_t escape_bytes = strlen("_x000D_");
    char *bytes = texts->bytes;
    size_t len = start;
    for (size_t at = start; at < texts->len;) {
        bool is_escape = bytes[at] == '_' && texts->len - at >= escape_bytes &&
                         bytes[at + 1] == 'x' && bytes[at + escape_bytes - 1] == '_' &&
                         strspn(bytes + at + 2, "0123456789abcdefABCDEF") == 4;
        UChar32 character = is_escape ? (UChar32)strtol(bytes + at + 2, NULL, 16) : 0;
        if (is_escape && !U_IS_SURROGATE(character)) {
            U8_APPEND_UNSAFE(bytes, len, character);
            at += escape_bytes;
        } else {
            bytes[len++] = bytes[at++];
        }
    }
    texts->len = len;
}

static status close_element(xml_input *self, const char *full_name, error *err)
{
    book_reader *r = (book_reader *)self;
    xlsx_book *book = r->book;
    text name = text_of(xml_local_name(full_name));
    r->in_text = false;
    r->in_phonetics &= !text_is(name, "rPh");
    r->in_cell_styles &= !text_is(name, "cellXfs");
    if (!text_is(name, "si"))
        return STATUS_OK;
    xlsx_unescape(&book->texts, r->text_start);
    r->text_start = book->texts.len;
    uint32_t end = (uint32_t)book->texts.len;
    buf_add(&book->text_ends, (text){(const char *)&end, sizeof end});
    book->text_count++;
    if (buf_failed(&book->texts) || buf_failed(&book->text_ends))
        return error_set(err, STATUS_TOO_LARGE,
                         "its shared texts pass the limit of %zu MiB; save it as CSV",
                         LIMIT_DOCUMENT_BYTES / MIB);
    return STATUS_OK;
}

static status read_part(book_reader *r, const char *name, error *err)
{
    r->input = (xml_input){.open = open_element, .close = close_element, .add_text = add_text};
    TRY(xlsx_open_part(r->book, name, &r->input.bytes, err));
    status outcome = xml_run(&r->input, err);
    if (outcome != STATUS_OK)
        error_prefix(err, "%s: ", name);
    xml_free(&r->input);
    bytes_close(r->input.bytes);
    return outcome;
}

status xlsx_open(byte_reader *archive, uint64_t ratio_max, xlsx_book *out, error *err)
{
    *out = (xlsx_book){.archive = archive,
                       .ratio_max = ratio_max,
                       .texts = buf_make(LIMIT_DOCUMENT_BYTES),
                       .text_ends = buf_make(LIMIT_RECORD_BYTES)};
    TRY(zip_list(archive, &out->mem, ratio_max, &out->members, &out->member_count, err));
    book_reader r = {.book = out};
    TRY(read_part(&r, "xl/_rels/workbook.xml.rels", err));
    TRY(read_part(&r, "xl/workbook.xml", err));
    if (find_member(out, r.styles_part))
        TRY(read_part(&r, r.styles_part, err));
    if (find_member(out, r.texts_part))
        TRY(read_part(&r, r.texts_part, err));
    return STATUS_OK;
}

void xlsx_free(xlsx_book *book)
{
    buf_free(&book->texts);
    buf_free(&book->text_ends);
    arena_free(&book->mem);
}
