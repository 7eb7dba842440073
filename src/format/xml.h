/* xml.h: XML read a piece at a time, as events or as values, and values written as XML.
 *
 * As a value, an element with only text is that text. Any other is a map: "@name" for each
 * attribute, a key for each kind of child (a list if it repeats), and "#text" for its own text.
 * External entities are never read.
 */
#pragma once

#include "format/bytes.h"
#include "value/value.h"

/* Embed it first in the structure that its callbacks fill, and set the first group of fields. */
typedef struct xml_input {
    byte_reader *bytes; /* Borrowed. */
    bool is_utf8;       /* Whatever the document says. */
    /* `attributes` holds names and values in turn, then NULL. */
    status (*open)(struct xml_input *self, const char *name, const char **attributes, error *err);
    status (*close)(struct xml_input *self, const char *name, error *err); /* Optional. */
    void (*add_text)(struct xml_input *self, text piece);                  /* Optional. */

    int depth; /* The root's is 1. */
    bool ended;
    struct XML_ParserStruct *parser;
    bool paused;
    uint64_t record_offset;
    status outcome;
    error *err;
} xml_input;

/* Runs the callbacks until one calls xml_pause, or the document has `ended`. */
status xml_run(xml_input *in, error *err);
void xml_pause(xml_input *in);

/* Says that nothing read so far is still held; at most LIMIT_RECORD_BYTES may pass between calls.
 * Gives the bytes since the last. */
uint64_t xml_end_record(xml_input *in);
void xml_free(xml_input *in);

const char *xml_local_name(const char *name);                         /* Without its prefix. */
const char *xml_attribute(const char **attributes, const char *name); /* By local name; or NULL. */

/* Reads elements as values. */
typedef struct xml_records xml_records;

typedef struct xml_choice {
    text element; /* The records' name. If empty, they are the root's children, all alike. */
    bool whole;   /* The one record is the document: a map from the root's name to the root. */
    value lists;  /* Names of children that are lists even when there is just one. */
    bool is_utf8;
} xml_choice;

/* Borrows its arguments. */
xml_records *xml_records_make(byte_reader *bytes, xml_choice choice);

/* Gives a list of about PAGE_BYTES of records. */
status xml_records_next(xml_records *in, arena *mem, value *out, bool *last, error *err);
void xml_records_free(xml_records *in);

/* `content` as an element, or as several if it is a list. What a name cannot hold becomes _. */
status xml_write_element(buf *out, arena *mem, text name, value content, error *err);
void xml_write_name(buf *out, text name);

/* Escaped for content or an attribute. Fails on the control characters that XML cannot hold. */
status xml_write_text(buf *out, text utf8, bool in_attribute, error *err);
