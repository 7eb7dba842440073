/* decoder.h: reads the records of one file in one format, a page at a time. */
#pragma once

#include "connector/source.h"
#include "format/bytes.h"
#include "format/table.h"

typedef struct decoder decoder;

/* Whoever opens one fills the first group of fields; the format's `open` fills the second. */
struct decoder {
    arena *mem;       /* Outlives every page. */
    const char *name; /* For messages. */
    value options;    /* The inputs of file.read. */
    byte_reader *bytes;

    /* Fills `last`, and either the items or what `parse` needs. Moves `position` on. */
    status (*next)(decoder *self, arena *mem, source_page *page, error *err);
    /* Optional. Many threads run it, even after decoder_close. */
    void (*parse)(const decoder *self, arena *mem, source_page *page);
    void (*release)(decoder *self); /* Optional. Also called if `open` fails. */
    void *state;
    const shape *columns; /* Of a table. */
    uint64_t title_end;   /* The header's line, if what is above it was taken for a title. */
    const char *doubt;    /* Why the row taken for the header may not be one. */
    table_row header;     /* To know it if it comes again. No cells if such a row is data. */
    char separator;       /* Of CSV whose cells are taken as they stand, untrimmed. */
    bool single;          /* The file is one value, not records. */
    uint64_t position;    /* Of the next record. */

    const char **notes; /* Warnings for the user. */
    size_t note_count;

    /* For decoder_cut: the place of the next page, and what has been read beyond it. */
    uint64_t offset;
    buf ahead;
};

status decoder_open_csv(decoder *self, error *err);
status decoder_open_tsv(decoder *self, error *err);
status decoder_open_json(decoder *self, error *err);
status decoder_open_jsonl(decoder *self, error *err);
status decoder_open_xlsx(decoder *self, error *err);
status decoder_open_xml(decoder *self, error *err);
status decoder_open_lines(decoder *self, error *err);
status decoder_open_text(decoder *self, error *err);
status decoder_open_bytes(decoder *self, error *err);

/* Goes on from an earlier decoder's `offset` and `position`. */
status decoder_resume(decoder *self, uint64_t offset, uint64_t position, error *err);
void decoder_close(decoder *self);

#define decoder_note(self, ...)                                                                    \
    arena_push((self)->mem, (self)->notes, (self)->note_count,                                     \
               string_format((self)->mem, __VA_ARGS__))

/* What follows is for formats that are cut into pages as text. */

/* Passes a byte order mark, and refuses what is plainly not text. */
status decoder_start_text(decoder *self, error *err);

/* The next `size_bytes`, or fewer at the end, without using them up. Valid until the next call. */
status decoder_peek(decoder *self, size_t size_bytes, text *out, error *err);
void decoder_skip(decoder *self, size_t peeked_bytes);

/* The length of the whole records that `window` starts with, and the positions that they take. */
typedef size_t (*record_cutter)(const decoder *self, text window, uint64_t *positions);

/* Fills a page's `raw`, `first_position` and `last`. Where it cuts depends on `offset` alone. */
status decoder_cut(decoder *self, arena *mem, record_cutter cut, source_page *page, error *err);

/* After decoder_open_lines: the next line of `rest`, without its end. */
text decoder_take_line(const decoder *self, text *rest);

/* For a file that is one value: all its bytes, and the page that holds the value. */
status decoder_take_all(decoder *self, arena *mem, text *out, error *err);
void decoder_give_one(decoder *self, arena *mem, value whole, source_page *page);

/* Adds an item that fails alone. Its value is `raw`, as bytes if that is not UTF-8. */
void page_add_problem(source_page *page, arena *mem, uint64_t position, text raw,
                      const char *problem);

#define OLD_WORKBOOK_ADVICE "it is an old or password-protected workbook; save it as xlsx or CSV"
#define ENCODING_ADVICE                                                                            \
    "save it as UTF-8, or name its encoding, as in `encoding: windows-1252` or `encoding: utf-16`"

/* What follows is for tables. */

typedef struct table_plan {
    size_t header_rows; /* How many rows of the sample are not data. */
    size_t cells_max;   /* A row may have empty cells past the columns, up to this many in all. */
} table_plan;

/* Sets `columns` from the first rows and the options, and notes what it passed over. */
status decoder_plan_table(decoder *self, const table_row *rows, size_t count, table_plan *out,
                          error *err);
void decoder_note_total(decoder *self, uint64_t line);

/* A repeated header is passed over, unless it is a lone cell, which may as well be data. */
#define LONE_HEADER_ADVICE "it repeats the header; remove it, or set `header: true` if it is data"
