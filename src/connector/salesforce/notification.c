/* notification.c: reads the SOAP of an outbound message, by namespace and not by prefix. */
#include "connector/salesforce/notification.h"

#include <expat.h>

#include "connector/salesforce/scalar.h"

#define OUTBOUND "http://soap.sforce.com/2005/09/outbound "

enum {
    NOTIFICATIONS_MAX = 100, /* Salesforce's own limit. */
    ID_BYTES_MAX = 64,
    DEPTH_MAX = 32,
    /* Envelope, Body, notifications, Notification, sObject, Id. */
    ORG_ID_DEPTH = 4,
    RECORD_DEPTH = 5,
    RECORD_ID_DEPTH = 6,
};

typedef struct reader {
    XML_Parser parser;
    arena *mem;
    sf_notifications found;
    int depth;
    buf content; /* Of the innermost element, as far as an id could reach. */
    const char *problem;
} reader;

static void refuse(reader *r, const char *problem)
{
    r->problem = problem;
    XML_StopParser(r->parser, XML_FALSE);
}

static void on_doctype(void *self, const char *name, const char *system_id, const char *public_id,
                       int has_subset)
{
    refuse(self, "it has a DOCTYPE");
}

static void on_start(void *self, const char *name, const char **attributes)
{
    reader *r = self;
    buf_truncate(&r->content, 0);
    if (++r->depth > DEPTH_MAX)
        refuse(r, "it is nested too deeply");
    if (r->depth != RECORD_DEPTH || strcmp(name, OUTBOUND "sObject") != 0)
        return;
    for (; attributes[0]; attributes += 2) {
        if (strcmp(attributes[0], "http://www.w3.org/2001/XMLSchema-instance type") != 0)
            continue;
        const char *colon = strchr(attributes[1], ':');
        r->found.object = text_copy(r->mem, text_of(colon ? colon + 1 : attributes[1]));
    }
}

static void on_text(void *self, const char *bytes, int len)
{
    buf_add(&((reader *)self)->content, (text){bytes, (size_t)len});
}

static void on_end(void *self, const char *name)
{
    reader *r = self;
    int depth = r->depth--;
    bool is_org = depth == ORG_ID_DEPTH && strcmp(name, OUTBOUND "OrganizationId") == 0;
    bool is_record =
        depth == RECORD_ID_DEPTH && strcmp(name, "urn:sobject.enterprise.soap.sforce.com Id") == 0;
    if (!is_org && !is_record)
        return;
    text id = text_copy(r->mem, text_trim(buf_text(&r->content)));
    if (buf_failed(&r->content) || !sf_id_widen(r->mem, id, &id))
        refuse(r, "it has a malformed id");
    else if (is_org)
        r->found.org_id = id;
    else if (r->found.count == NOTIFICATIONS_MAX)
        refuse(r, "it has more than 100 notifications");
    else
        arena_push(r->mem, r->found.record_ids, r->found.count, value_text(id));
}

status sf_notifications_parse(arena *mem, text xml, sf_notifications *out, error *err)
{
    reader r = {
        .parser = XML_ParserCreateNS(NULL, ' '), .mem = mem, .content = buf_make(ID_BYTES_MAX)};
    if (!r.parser)
        return error_set(err, STATUS_IO, "there is no memory to read the message");
    XML_SetUserData(r.parser, &r);
    XML_SetStartDoctypeDeclHandler(r.parser, on_doctype);
    XML_SetElementHandler(r.parser, on_start, on_end);
    XML_SetCharacterDataHandler(r.parser, on_text);
    if (XML_Parse(r.parser, xml.ptr, (int)xml.len, XML_TRUE) != XML_STATUS_OK && !r.problem)
        r.problem = XML_ErrorString(XML_GetErrorCode(r.parser));
    XML_ParserFree(r.parser);
    buf_free(&r.content);
    if (!r.problem && (r.found.org_id.len == 0 || r.found.count == 0))
        r.problem = "it names no org or no record";
    if (r.problem)
        return error_set(err, STATUS_INVALID, "this is not an outbound message: %s", r.problem);
    *out = r.found;
    return STATUS_OK;
}
