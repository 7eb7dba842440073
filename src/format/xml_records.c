/* xml_records.c: builds values from the elements of a document, a page of records at a time. */
#include <stdlib.h>

#include "format/xml.h"
#include "value/map.h"

/* An open element inside a record. */
typedef struct frame {
    map_builder entries;
    size_t text_start; /* In `texts`. */
} frame;

struct xml_records {
    xml_input input;
    xml_choice choice;
    arena *mem;
    frame frames[LIMIT_NESTING / 2];
    size_t open_count;
    buf texts;
    char *first_name; /* Of the first record, when the root's children are taken. */
    value *page;
    size_t page_count;
    uint64_t page_bytes;
};

static bool is_named(const char *name, text wanted)
{
    return text_equal_nocase(text_of(name), wanted) ||
           text_equal_nocase(text_of(xml_local_name(name)), wanted);
}

static status starts_record(xml_records *in, const char *name, bool *out, error *err)
{
    if (in->choice.whole || in->choice.element.len > 0) {
        *out = in->choice.whole || is_named(name, in->choice.element);
        return STATUS_OK;
    }
    *out = in->input.depth == 2;
    if (*out && !in->first_name)
        in->first_name = memcpy(heap_zeroed(strlen(name) + 1), name, strlen(name) + 1);
    if (*out && strcmp(name, in->first_name) != 0)
        return error_set(err, STATUS_INVALID,
                         "the root holds both <%s> and <%s>; set `element` to the name of the "
                         "records, or to the root's for the whole document",
                         in->first_name, name);
    return STATUS_OK;
}

static status open_element(xml_input *self, const char *name, const char **attributes, error *err)
{
    xml_records *in = (xml_records *)self;
    bool wanted = in->open_count > 0;
    if (!wanted) {
        TRY(starts_record(in, name, &wanted, err));
        xml_end_record(self);
    }
    if (!wanted)
        return STATUS_OK;
    frame *f = &in->frames[in->open_count++];
    *f = (frame){.entries = {.mem = in->mem}, .text_start = in->texts.len};
    for (; *attributes; attributes += 2) {
        size_t len = strlen(attributes[0]);
        char *key = arena_alloc(in->mem, len + 2);
        key[0] = '@';
        memcpy(key + 1, attributes[0], len + 1);
        map_put(&f->entries, (text){key, len + 1},
                value_text(text_copy(in->mem, text_of(attributes[1]))));
    }
    return STATUS_OK;
}

static void add_text(xml_input *self, text piece)
{
    xml_records *in = (xml_records *)self;
    if (in->open_count > 0)
        buf_add(&in->texts, piece);
}

static bool is_always_list(const xml_records *in, const char *name)
{
    for (size_t i = 0; i < list_count(in->choice.lists); i++)
        if (is_named(name, value_as_text(in->choice.lists.items[i])))
            return true;
    return false;
}

static void add_child(xml_records *in, frame *parent, const char *name, value child)
{
    value *entry = map_slot(&parent->entries, text_copy(in->mem, text_of(name)));
    if (entry->kind == VALUE_NULL && !is_always_list(in, name)) {
        *entry = child;
        return;
    }
    /* An element is never itself a list, so any list here is one that this function has grown. */
    value *items = entry->kind == VALUE_LIST ? (value *)entry->items : NULL;
    size_t count = list_count(*entry);
    if (entry->kind != VALUE_LIST && entry->kind != VALUE_NULL)
        arena_push(in->mem, items, count, *entry);
    arena_push(in->mem, items, count, child);
    *entry = value_list(items, count);
}

static status close_element(xml_input *self, const char *name, error *err)
{
    xml_records *in = (xml_records *)self;
    if (in->open_count == 0)
        return STATUS_OK;
    if (buf_failed(&in->texts))
        return error_set(err, STATUS_TOO_LARGE, "a text is longer than the limit of %zu MiB",
                         LIMIT_RECORD_BYTES / MIB);
    frame *f = &in->frames[--in->open_count];
    text own = text_slice(buf_text(&in->texts), f->text_start, in->texts.len);
    if (f->entries.count > 0 && text_trim(own).len > 0)
        map_put(&f->entries, TEXT("#text"), value_text(text_copy(in->mem, own)));
    value element =
        f->entries.count > 0 ? map_finish(&f->entries) : value_text(text_copy(in->mem, own));
    buf_truncate(&in->texts, f->text_start);
    if (in->open_count > 0) {
        add_child(in, f - 1, name, element);
        return STATUS_OK;
    }
    if (in->choice.whole)
        element = MAP_OF(in->mem, {text_string(in->mem, text_of(name)), element});
    arena_push(in->mem, in->page, in->page_count, element);
    in->page_bytes += xml_end_record(self) + sizeof(value);
    if (in->page_bytes >= PAGE_BYTES && !in->choice.whole)
        xml_pause(self);
    return STATUS_OK;
}

xml_records *xml_records_make(byte_reader *bytes, xml_choice choice)
{
    xml_records *in = heap_zeroed(sizeof *in);
    in->input = (xml_input){.bytes = bytes,
                            .is_utf8 = choice.is_utf8,
                            .open = open_element,
                            .close = close_element,
                            .add_text = add_text};
    in->choice = choice;
    in->texts = buf_make(LIMIT_RECORD_BYTES);
    return in;
}

status xml_records_next(xml_records *in, arena *mem, value *out, bool *last, error *err)
{
    in->mem = mem;
    in->page = NULL;
    in->page_count = in->page_bytes = 0;
    TRY(xml_run(&in->input, err));
    *out = value_list(in->page, in->page_count);
    *last = in->input.ended;
    return STATUS_OK;
}

void xml_records_free(xml_records *in)
{
    xml_free(&in->input);
    buf_free(&in->texts);
    free(in->first_name);
    free(in);
}
