/* encoder.h: writes records in one format, in two stages. Many threads turn records into rows for
 * a spool, and one then assembles the spool into the file. */
#pragma once

#include "connector/connector.h"
#include "format/bytes.h"

typedef struct encoder encoder;

/* Whoever opens one fills the first two fields; the format's `open` fills the rest. */
struct encoder {
    arena *mem;
    value options; /* The inputs of file.write. */

    status (*encode)(const encoder *self, arena *mem, value record, buf *row, error *err);
    /* NULL if the rows are the file. */
    status (*assemble)(const encoder *self, byte_reader *rows, byte_writer *out, error *err);
    void *state;
};

status encoder_open_csv(encoder *self, error *err);
status encoder_open_tsv(encoder *self, error *err);
status encoder_open_json(encoder *self, error *err);
status encoder_open_jsonl(encoder *self, error *err);
status encoder_open_xlsx(encoder *self, error *err);
status encoder_open_xml(encoder *self, error *err);
status encoder_open_text(encoder *self, error *err);
status encoder_open_bytes(encoder *self, error *err);

/* What follows is for tables, whose columns are not known until the last row. Each spooled row
 * therefore carries its keys beside its cells, which are already in the format's own notation. */
typedef struct table_writer {
    const shape *columns; /* If `columns` is given. */
    text sheet;           /* Empty unless a file may hold several tables. */
    bool has_header;
    status (*encode_cell)(const encoder *self, arena *mem, value cell, buf *out, error *err);
    /* An absent cell is empty. `number` counts from 1, with the header. */
    status (*add_row)(const encoder *self, const text *cells, size_t count, uint64_t number,
                      buf *out, error *err);
} table_writer;

/* `state` starts with a table_writer, whose callbacks are set. This sets the rest. */
void encoder_open_table(encoder *self);

/* Those that have rows, in the order first seen; failing any, this encoder's own. */
status encoder_list_sheets(const encoder *self, byte_reader *rows, arena *mem, text **out,
                           size_t *count, error *err);
status encoder_assemble_sheet(const encoder *self, byte_reader *rows, text sheet, byte_writer *out,
                              error *err);
