/* xlsx_write.c: the least that spreadsheet programs accept as a workbook. Texts are written inline,
 * so nothing is held, and typed as texts, so none can run as a formula. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/utf8.h>

#include "format/json.h"
#include "format/xlsx.h"
#include "os/clock.h"

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org/"
#define MAIN_SCHEMA "\"" SCHEMAS "spreadsheetml/2006/main\""
#define RELATION SCHEMAS "officeDocument/2006/relationships"
#define RELATIONS_START                                                                            \
    DECLARATION "<Relationships xmlns=\"" SCHEMAS "package/2006/relationships\">"
#define TYPE_PREFIX "application/vnd.openxmlformats-officedocument.spreadsheetml."

enum {
    CELL_UNITS_MAX = 32767,
    SHEET_NAME_UNITS_MAX = 31,
    MARCH_1900 = 61, /* Programs disagree about the days before it. */
    STYLE_DATE = 1,
    STYLE_TIME = 2,
};

static size_t utf16_units(text utf8)
{
    size_t units = 0;
    for (size_t i = 0; i < utf8.len; i++)
        units += !U8_IS_TRAIL(utf8.ptr[i]) + ((uint8_t)utf8.ptr[i] >= 0xF0);
    return units;
}

status xlsx_check_sheet_name(text name, error *err)
{
    bool fits = name.len > 0 && utf16_units(name) <= SHEET_NAME_UNITS_MAX && name.ptr[0] != '\'' &&
                name.ptr[name.len - 1] != '\'';
    for (size_t i = 0; i < name.len; i++)
        fits &= (uint8_t)name.ptr[i] >= ' ' && !strchr("\\/?*[]:", name.ptr[i]);
    if (fits)
        return STATUS_OK;
    return error_set(err, STATUS_INVALID,
                     "a sheet's name has up to %d characters, none of \\ / ? * [ ] :, and no "
                     "apostrophe at either end; change `sheet`",
                     SHEET_NAME_UNITS_MAX);
}

static status write_part(byte_writer *zip, const char *name, buf *content, error *err)
{
    TRY(zip_begin_member(zip, name, err));
    return bytes_drain(zip, content, 0, err);
}

static status write_types(byte_writer *zip, buf *part, size_t sheet_count, error *err)
{
    buf_add_string(
        part, DECLARATION
        "<Types xmlns=\"" SCHEMAS "package/2006/content-types\"><Default Extension=\"rels\" "
        "ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
        "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
        "<Override PartName=\"/xl/workbook.xml\" ContentType=\"" TYPE_PREFIX "sheet.main+xml\"/>"
        "<Override PartName=\"/xl/styles.xml\" ContentType=\"" TYPE_PREFIX "styles+xml\"/>");
    for (size_t i = 1; i <= sheet_count; i++)
        buf_format(part,
                   "<Override PartName=\"/xl/worksheets/sheet%zu.xml\" ContentType=\"" TYPE_PREFIX
                   "worksheet+xml\"/>",
                   i);
    buf_add_string(part, "</Types>");
    return write_part(zip, "[Content_Types].xml", part, err);
}

static status write_relations(byte_writer *zip, buf *part, size_t sheet_count, error *err)
{
    buf_add_string(part, RELATIONS_START "<Relationship Id=\"book\" Type=\"" RELATION
                                         "/officeDocument\" Target=\"xl/workbook.xml\"/>"
                                         "</Relationships>");
    TRY(write_part(zip, "_rels/.rels", part, err));
    buf_add_string(part, RELATIONS_START "<Relationship Id=\"styles\" Type=\"" RELATION
                                         "/styles\" Target=\"styles.xml\"/>");
    for (size_t i = 1; i <= sheet_count; i++)
        buf_format(part,
                   "<Relationship Id=\"rId%zu\" Type=\"" RELATION
                   "/worksheet\" Target=\"worksheets/sheet%zu.xml\"/>",
                   i, i);
    buf_add_string(part, "</Relationships>");
    return write_part(zip, "xl/_rels/workbook.xml.rels", part, err);
}

static const char STYLES[] = DECLARATION
    "<styleSheet xmlns=" MAIN_SCHEMA "><numFmts count=\"2\">"
    "<numFmt numFmtId=\"164\" formatCode=\"yyyy\\-mm\\-dd\"/>"
    "<numFmt numFmtId=\"165\" formatCode=\"yyyy\\-mm\\-dd\\ hh:mm:ss\"/></numFmts>"
    "<fonts count=\"1\"><font><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>"
    "<fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>"
    "<fill><patternFill patternType=\"gray125\"/></fill></fills>"
    "<borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
    "<cellStyleXfs count=\"1\"><xf numFmtId=\"0\"/></cellStyleXfs><cellXfs count=\"3\">"
    "<xf numFmtId=\"0\" xfId=\"0\"/><xf numFmtId=\"164\" xfId=\"0\" applyNumberFormat=\"1\"/>"
    "<xf numFmtId=\"165\" xfId=\"0\" applyNumberFormat=\"1\"/></cellXfs><cellStyles count=\"1\">"
    "<cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/></cellStyles></styleSheet>";

static status write_parts(byte_writer *zip, buf *part, const text *names, size_t count, error *err)
{
    TRY(write_types(zip, part, count, err));
    TRY(write_relations(zip, part, count, err));
    buf_add_string(part,
                   DECLARATION "<workbook xmlns=" MAIN_SCHEMA " xmlns:r=\"" RELATION "\"><sheets>");
    for (size_t i = 1; i <= count; i++) {
        buf_format(part, "<sheet sheetId=\"%zu\" r:id=\"rId%zu\" name=\"", i, i);
        TRY(xml_write_text(part, names[i - 1], true, err));
        buf_add_string(part, "\"/>");
    }
    buf_add_string(part, "</sheets></workbook>");
    TRY(write_part(zip, "xl/workbook.xml", part, err));
    buf_add_string(part, STYLES);
    return write_part(zip, "xl/styles.xml", part, err);
}

status xlsx_write_frame(byte_writer *zip, const text *sheet_names, size_t count, error *err)
{
    buf part = buf_make(MIB);
    status outcome = write_parts(zip, &part, sheet_names, count, err);
    buf_free(&part);
    return outcome;
}

status xlsx_begin_sheet(byte_writer *zip, size_t index, error *err)
{
    char name[ERROR_CODE_BYTES];
    (void)snprintf(name, sizeof name, "xl/worksheets/sheet%zu.xml", index + 1);
    TRY(zip_begin_member(zip, name, err));
    /* Wide enough for a time, which a narrower column shows as ####. */
    return zip->write(zip,
                      TEXT(DECLARATION "<worksheet xmlns=" MAIN_SCHEMA
                                       "><sheetFormatPr defaultColWidth=\"19\" "
                                       "defaultRowHeight=\"15\"/><sheetData>"),
                      err);
}

static status encode_text(buf *out, text utf8, error *err)
{
    if (utf8.len > CELL_UNITS_MAX && utf16_units(utf8) > CELL_UNITS_MAX)
        return error_set(err, STATUS_TOO_LARGE,
                         "a cell holds at most %d characters; shorten it or write CSV",
                         CELL_UNITS_MAX);
    buf_add(out, TEXT(" t=\"inlineStr\"><is><t xml:space=\"preserve\">"));
    size_t written = 0;
    for (size_t at = 0; at < utf8.len; at++) {
        uint8_t byte = (uint8_t)utf8.ptr[at];
        bool mimics_escape =
            byte == '_' && utf8.len - at > 6 && utf8.ptr[at + 1] == 'x' && utf8.ptr[at + 6] == '_';
        if (!mimics_escape && (byte >= ' ' || byte == '\n' || byte == '\t'))
            continue;
        TRY(xml_write_text(out, text_slice(utf8, written, at), false, err));
        buf_format(out, "_x%04X_", byte);
        written = at + 1;
    }
    TRY(xml_write_text(out, text_slice(utf8, written, utf8.len), false, err));
    buf_add(out, TEXT("</t></is></c>"));
    return STATUS_OK;
}

/* Whether a spreadsheet's 15 digits hold it. */
static bool fits_cell(arena *mem, text number)
{
    size_t significant = 0;
    size_t trailing_zeros = 0;
    for (size_t i = 0; i < number.len && number.ptr[i] != 'e' && number.ptr[i] != 'E'; i++) {
        if (number.ptr[i] < '0' || (number.ptr[i] == '0' && significant == 0))
            continue;
        significant++;
        trailing_zeros = number.ptr[i] == '0' ? trailing_zeros + 1 : 0;
    }
    return significant == 0 || (significant - trailing_zeros <= DBL_DIG &&
                                isnormal(strtod(text_string(mem, number), NULL)));
}

status xlsx_encode_cell(buf *out, arena *mem, value cell, error *err)
{
    if (cell.kind == VALUE_NULL)
        return STATUS_OK;
    double serial = cell.kind == VALUE_TIME
                        ? (double)cell.time_us / (86400.0 * SECOND_US) + XLSX_DAYS_TO_1970
                        : 0;
    if (serial >= MARCH_1900) {
        buf_format(out, " s=\"%d\"><v>%.17g</v></c>",
                   cell.flags & VALUE_DATE_ONLY ? STYLE_DATE : STYLE_TIME, serial);
    } else if (cell.kind == VALUE_BOOL) {
        buf_format(out, " t=\"b\"><v>%d</v></c>", cell.truth);
    } else if (cell.kind == VALUE_NUMBER && fits_cell(mem, value_as_text(cell))) {
        buf_add(out, TEXT("><v>"));
        buf_add(out, value_as_text(cell));
        buf_add(out, TEXT("</v></c>"));
    } else {
        text written;
        if (!value_scalar_text(mem, cell, &written))
            TRY(json_encode(mem, cell, &written, err));
        return encode_text(out, written, err);
    }
    return STATUS_OK;
}

status xlsx_write_row(buf *out, const text *cells, size_t count, uint64_t number, error *err)
{
    if (number > XLSX_ROWS_MAX)
        return error_set(err, STATUS_TOO_LARGE,
                         "a sheet holds at most %d rows; write CSV, or spread the records over "
                         "several sheets",
                         XLSX_ROWS_MAX);
    char digits[sizeof "18446744073709551615\""];
    text row = {digits, (size_t)snprintf(digits, sizeof digits, "%" PRIu64 "\"", number)};
    buf_add(out, TEXT("<row r=\""));
    buf_add(out, row);
    buf_add_byte(out, '>');
    for (size_t i = 0; i < count; i++) {
        if (cells[i].len == 0)
            continue;
        char room[XLSX_COLUMN_NAME_BYTES];
        buf_add(out, TEXT("<c r=\""));
        buf_add(out, xlsx_column_name(i, room));
        buf_add(out, row);
        buf_add(out, cells[i]);
    }
    buf_add(out, TEXT("</row>"));
    return STATUS_OK;
}
