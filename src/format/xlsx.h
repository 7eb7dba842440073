/* xlsx.h: a workbook's sheets read row by row, and the parts of a workbook written. */
#pragma once

#include "format/table.h"
#include "format/xml.h"
#include "format/zip.h"

enum {
    XLSX_ROWS_MAX = 1048576,
    XLSX_DAYS_TO_1970 = 25569, /* From the day that a workbook counts as 0. */
};

typedef struct xlsx_sheet {
    const char *name, *part;
    bool hidden;
} xlsx_sheet;

/* What a cell's number format says about its number. */
typedef struct xlsx_style {
    bool has_date, has_time;
    uint8_t padded_digits; /* 5 for 00000, as postal codes are kept. */
} xlsx_style;

/* All that is needed to make sense of a sheet. The shared texts are held whole. */
typedef struct xlsx_book {
    arena mem;
    byte_reader *archive;
    uint64_t ratio_max;
    zip_member *members;
    xlsx_sheet *sheets;
    xlsx_style *styles;
    size_t member_count, sheet_count, style_count, text_count;
    buf texts;
    buf text_ends; /* A uint32_t for each. */
    bool counts_from_1904;
} xlsx_book;

/* Borrows `archive`, which must be able to seek. Free `out` even on failure. */
status xlsx_open(byte_reader *archive, uint64_t ratio_max, xlsx_book *out, error *err);
status xlsx_open_part(const xlsx_book *book, const char *name, byte_reader **out, error *err);
void xlsx_free(xlsx_book *book);

/* Undoes the _x000D_ escapes in what `texts` holds from `start` on. */
void xlsx_unescape(buf *texts, size_t start);

typedef struct xlsx_row {
    table_row cells; /* Null where empty. */
    const char *problem;
} xlsx_row;

typedef struct xlsx_rows xlsx_rows;

status xlsx_rows_open(const xlsx_book *book, const xlsx_sheet *sheet, xlsx_rows **out, error *err);

/* The next row that is not blank, wholly in `mem`. At the end it has no cells. */
status xlsx_rows_next(xlsx_rows *in, arena *mem, xlsx_row *out, error *err);
void xlsx_rows_close(xlsx_rows *in);

/* "A", "AB". */
enum {
    XLSX_COLUMN_NAME_BYTES = 4
};
text xlsx_column_name(size_t index, char room[XLSX_COLUMN_NAME_BYTES]);

/* To write a workbook, give a zip writer the frame, then for each sheet its start, its rows and
 * XLSX_SHEET_END. Cells are encoded apart from their place, which xlsx_write_row adds. */
status xlsx_check_sheet_name(text name, error *err);
status xlsx_write_frame(byte_writer *zip, const text *sheet_names, size_t count, error *err);
status xlsx_begin_sheet(byte_writer *zip, size_t index, error *err);
status xlsx_encode_cell(buf *out, arena *mem, value cell, error *err);
status xlsx_write_row(buf *out, const text *cells, size_t count, uint64_t number, error *err);
#define XLSX_SHEET_END TEXT("</sheetData></worksheet>")
