/* xml.c: the repeated elements of an XML file as records, and records as such a file. */
#include "format/xml.h"

#include "connector/file/formats.h"
#include "value/map.h"

/* <export><items><item/>…</items></export> has one record, unless the user says otherwise. */
static void note_wrapper(decoder *self, value only_record)
{
    for (size_t i = 0; i < map_count(only_record); i++)
        if (list_count(map_item(only_record, i)) > 1)
            decoder_note(self, "%s was read as one record; for one from each <%.*s>, set `element`",
                         self->name, TEXT_ARGS(map_key(only_record, i)));
}

static status next_records(decoder *self, arena *mem, source_page *page, error *err)
{
    value records;
    TRY(xml_records_next(self->state, mem, &records, &page->last, err));
    for (size_t i = 0; i < records.len; i++)
        arena_push(mem, page->items, page->count,
                   (source_item){.position = self->position++, .value = records.items[i]});
    text element = map_text(self->options, "element");
    if (page->last && self->position == 1 && element.len > 0)
        decoder_note(self, "%s has no <%.*s>", self->name, TEXT_ARGS(element));
    if (self->position == 2 && records.len == 1 && element.len == 0)
        note_wrapper(self, records.items[0]);
    return STATUS_OK;
}

static void release(decoder *self)
{
    xml_records_free(self->state);
}

status decoder_open_xml(decoder *self, error *err)
{
    const value *lists = map_find(self->options, TEXT("lists"));
    self->state = xml_records_make(
        self->bytes, (xml_choice){.element = map_text(self->options, "element"),
                                  .lists = lists ? field_names(lists) : VALUE_NIL,
                                  .is_utf8 = map_text(self->options, "encoding").len > 0});
    self->next = next_records;
    self->release = release;
    self->position = 1;
    return STATUS_OK;
}

static text option_or(const encoder *self, const char *name, text fallback)
{
    text given = map_text(self->options, name);
    return given.len ? given : fallback;
}

static status encode_record(const encoder *self, arena *mem, value record, buf *row, error *err)
{
    buf_add(row, TEXT("  "));
    TRY(xml_write_element(row, mem, option_or(self, "element", TEXT("record")),
                          value_list(&record, 1), err));
    buf_add_byte(row, '\n');
    return STATUS_OK;
}

static status write_document(const encoder *self, buf *tags, byte_reader *rows, byte_writer *out,
                             error *err)
{
    text root = option_or(self, "root", TEXT("records"));
    text encoding = option_or(self, "encoding", TEXT("UTF-8"));
    buf_format(tags, "<?xml version=\"1.0\" encoding=\"%.*s\"?>\n<", TEXT_ARGS(encoding));
    xml_write_name(tags, root);
    buf_add(tags, TEXT(">\n"));
    TRY(bytes_drain(out, tags, 0, err));
    TRY(bytes_copy(rows, out, err));
    buf_add(tags, TEXT("</"));
    xml_write_name(tags, root);
    buf_add(tags, TEXT(">\n"));
    return bytes_drain(out, tags, 0, err);
}

static status assemble(const encoder *self, byte_reader *rows, byte_writer *out, error *err)
{
    buf tags = buf_make(MIB);
    status outcome = write_document(self, &tags, rows, out, err);
    buf_free(&tags);
    return outcome;
}

status encoder_open_xml(encoder *self, error *err)
{
    self->encode = encode_record;
    self->assemble = assemble;
    return STATUS_OK;
}
