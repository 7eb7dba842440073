/* xml_input.c: drives expat from a byte stream, with pauses, limits and our own errors. */
#include <expat.h>

#include "format/xml.h"

static void settle(xml_input *in, status outcome)
{
    in->outcome = outcome;
    if (outcome != STATUS_OK)
        XML_StopParser(in->parser, XML_FALSE);
}

static void on_open(void *self, const char *name, const char **attributes)
{
    xml_input *in = self;
    if (in->outcome != STATUS_OK)
        return;
    /* Each element may become a map inside a list. */
    if (++in->depth > LIMIT_NESTING / 2)
        settle(in, error_set(in->err, STATUS_TOO_LARGE, "elements are nested more than %d deep",
                             LIMIT_NESTING / 2));
    else
        settle(in, in->open(in, name, attributes, in->err));
}

static void on_close(void *self, const char *name)
{
    xml_input *in = self;
    if (in->outcome == STATUS_OK && in->close)
        settle(in, in->close(in, name, in->err));
    in->depth--;
}

static void on_text(void *self, const char *bytes, int len)
{
    xml_input *in = self;
    if (in->outcome == STATUS_OK && in->add_text)
        in->add_text(in, (text){bytes, (size_t)len});
}

static void on_skipped_entity(void *self, const char *name, int is_parameter)
{
    xml_input *in = self;
    if (!is_parameter)
        settle(in, error_set(in->err, STATUS_INVALID,
                             "&%s; is defined outside the document, which is never read; put its "
                             "text in its place",
                             name));
}

static int on_external_entity(XML_Parser parser, const char *context, const char *base,
                              const char *system_id, const char *public_id)
{
    xml_input *in = XML_GetUserData(parser);
    in->outcome = error_set(in->err, STATUS_INVALID,
                            "it includes an external entity, which is never read; put the text "
                            "in its place");
    return XML_STATUS_ERROR;
}

static void start(xml_input *in)
{
    in->parser = XML_ParserCreate(in->is_utf8 ? "UTF-8" : NULL);
    XML_SetUserData(in->parser, in);
    XML_SetElementHandler(in->parser, on_open, on_close);
    XML_SetCharacterDataHandler(in->parser, on_text);
    XML_SetSkippedEntityHandler(in->parser, on_skipped_entity);
    XML_SetExternalEntityRefHandler(in->parser, on_external_entity);
}

static const char *advice_for(enum XML_Error code)
{
    switch (code) {
    case XML_ERROR_UNKNOWN_ENCODING:
    case XML_ERROR_INCORRECT_ENCODING:
        return "; name its encoding, as in `encoding: windows-1252`";
    case XML_ERROR_INVALID_TOKEN:
        return "; in text, write & as &amp; and < as &lt;, and if it is not UTF-8, set `encoding`";
    case XML_ERROR_UNDEFINED_ENTITY:
        return "; XML lacks HTML's names such as &nbsp;, so write the character itself";
    case XML_ERROR_MISPLACED_XML_PI:
        return "; remove what stands before <?xml";
    case XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
        return "; one element must enclose all the others";
    case XML_ERROR_NO_ELEMENTS:
    case XML_ERROR_UNCLOSED_TOKEN:
        return "; it is empty or cut short";
    default:
        return "";
    }
}

static status explain(xml_input *in, error *err)
{
    enum XML_Error code = XML_GetErrorCode(in->parser);
    if (in->outcome == STATUS_OK)
        in->outcome = error_set(err, STATUS_INVALID, "invalid XML: %s%s", XML_ErrorString(code),
                                advice_for(code));
    error_prefix(err, "line %lu, column %lu: ", (unsigned long)XML_GetCurrentLineNumber(in->parser),
                 (unsigned long)XML_GetCurrentColumnNumber(in->parser) + 1);
    return in->outcome;
}

static status feed(xml_input *in, enum XML_Status *result, error *err)
{
    uint64_t held_bytes = in->bytes->offset - in->record_offset;
    if (held_bytes > LIMIT_RECORD_BYTES)
        return error_set(err, STATUS_TOO_LARGE,
                         "an element is longer than the limit of %zu MiB; set `element` to the "
                         "name of the records inside it",
                         LIMIT_RECORD_BYTES / MIB);
    /* expat scans an unfinished tag anew with each piece, so pieces grow with what is held. */
    size_t room_bytes = 16 * KIB + held_bytes / 4;
    char *room = XML_GetBuffer(in->parser, (int)room_bytes);
    size_t count = 0;
    if (!room)
        return explain(in, err);
    TRY(bytes_read(in->bytes, room, room_bytes, &count, err));
    *result = XML_ParseBuffer(in->parser, (int)count, count < room_bytes);
    return STATUS_OK;
}

status xml_run(xml_input *in, error *err)
{
    if (!in->parser)
        start(in);
    in->err = err;
    while (!in->ended) {
        enum XML_Status result = XML_STATUS_OK;
        if (in->paused)
            result = XML_ResumeParser(in->parser);
        else
            TRY(feed(in, &result, err));
        if (result == XML_STATUS_ERROR)
            return explain(in, err);
        in->paused = result == XML_STATUS_SUSPENDED;
        if (in->paused)
            break;
        XML_ParsingStatus progress;
        XML_GetParsingStatus(in->parser, &progress);
        in->ended = progress.parsing == XML_FINISHED;
    }
    return STATUS_OK;
}

void xml_pause(xml_input *in)
{
    XML_StopParser(in->parser, XML_TRUE);
}

uint64_t xml_end_record(xml_input *in)
{
    uint64_t before = in->record_offset;
    in->record_offset = (uint64_t)XML_GetCurrentByteIndex(in->parser);
    return in->record_offset - before;
}

void xml_free(xml_input *in)
{
    if (in->parser)
        XML_ParserFree(in->parser);
    in->parser = NULL;
}

const char *xml_local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(xml_local_name(attributes[0]), name) == 0)
            return attributes[1];
    return NULL;
}
