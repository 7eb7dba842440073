/* merge.c: the action merge. REST has no such call, so it goes by SOAP, 200 merges at a time. */
#include <expat.h>

#include "base/limits.h"
#include "connector/salesforce/actions.h"
#include "connector/salesforce/locks.h"
#include "connector/salesforce/record.h"
#include "connector/salesforce/rows.h"
#include "connector/salesforce/soql.h"
#include "value/map.h"

enum {
    DUPLICATES_MAX = 2,
};

typedef struct merge {
    value id, duplicates;
} merge;

typedef struct result {
    bool success;
    text code, message;
    value *moved;
    size_t moved_count;
} result;

typedef struct reply_reader {
    arena *mem;
    buf characters;
    result current;
    result *results;
    size_t count;
} reply_reader;

static status open_merge(context *ctx, target *t, error *err)
{
    const sf_object *object = NULL;
    TRY(sf_open_object(ctx, t, &object, err));
    if (!sf_field_find(object, TEXT("MasterRecordId")))
        return error_set(err, STATUS_INVALID,
                         "Salesforce cannot merge %s records; it merges Account, Contact and Lead",
                         object->name);
    t->state = (void *)object;
    t->concurrency = 1;
    return STATUS_OK;
}

static void merge_footprint(const target *t, value inputs, footprint *touches)
{
    const sf_object *object = t->state;
    const sf_field *id = sf_field_find(object, TEXT("Id"));
    value master = map_get(inputs, "id");
    sf_touch(touches, object, id, master, true);
    value given = map_get(inputs, "duplicates");
    value duplicates = given.kind == VALUE_LIST ? given : value_list(&given, 1);
    for (size_t i = 0; i < duplicates.len; i++) {
        sf_touch(touches, object, id, duplicates.items[i], true);
        sf_touch_existence(touches, text_of(object->name), duplicates.items[i], true);
    }
    /* Children get a new parent, which matters to any step on them, though not to other merges. */
    value children = map_get(object->description, "childRelationships");
    for (size_t i = 0; i < list_count(children); i++) {
        text child = map_text(children.items[i], "childSObject");
        if (!text_is(child, object->name))
            sf_touch_key(touches, child, TEXT("the merged parent"), master, true);
    }
}

static status read_merge(const sf_object *object, arena *mem, value inputs, merge *out, error *err)
{
    const sf_field *id = sf_field_find(object, TEXT("Id"));
    value given = map_get(inputs, "duplicates");
    value names = field_names(&given);
    size_t count = list_count(names);
    if (count == 0 || count > DUPLICATES_MAX)
        return error_set(
            err, STATUS_INVALID,
            "a merge takes one or two duplicates, not %zu; loop over them with the same `id`",
            count);
    value *duplicates = arena_array(mem, value, count);
    for (size_t i = 0; i < count; i++)
        TRY(sf_value_convert(mem, id, names.items[i], &duplicates[i], err));
    out->duplicates = value_list(duplicates, count);
    return sf_value_convert(mem, id, map_get(inputs, "id"), &out->id, err);
}

static status add_element(buf *xml, text name, text content, error *err)
{
    buf_format(xml, "<%.*s>", TEXT_ARGS(name));
    for (size_t i = 0; i < content.len; i++) {
        unsigned char byte = (unsigned char)content.ptr[i];
        if (byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return error_set(err, STATUS_INVALID,
                             "%.*s holds a control character, which XML cannot; set it with update",
                             TEXT_ARGS(name));
        if (byte == '&' || byte == '<' || byte == '>' || byte == '\r')
            buf_format(xml, "&#%d;", byte);
        else
            buf_add_byte(xml, content.ptr[i]);
    }
    buf_format(xml, "</%.*s>", TEXT_ARGS(name));
    return STATUS_OK;
}

/* The schema fixes the order: type, cleared fields, Id, other fields. */
static status write_request(buf *xml, arena *mem, const sf_object *object, merge ids, value record,
                            error *err)
{
    buf_format(xml, "<request><masterRecord><o:type>%s</o:type>", object->name);
    for (size_t i = 0; i < map_count(record); i++)
        if (map_item(record, i).kind == VALUE_NULL)
            TRY(add_element(xml, TEXT("o:fieldsToNull"), map_key(record, i), err));
    TRY(add_element(xml, TEXT("o:Id"), value_as_text(ids.id), err));
    for (size_t i = 0; i < map_count(record); i++) {
        text content = {0};
        if (!value_scalar_text(mem, map_item(record, i), &content))
            return error_set(err, STATUS_INVALID,
                             "a merge cannot name %.*s by an external id; give its Id",
                             TEXT_ARGS(map_key(record, i)));
        if (content.len && !text_is(map_key(record, i), "Id"))
            TRY(add_element(xml, map_key(record, i), content, err));
    }
    buf_add_string(xml, "</masterRecord>");
    for (size_t i = 0; i < list_count(ids.duplicates); i++)
        TRY(add_element(xml, TEXT("recordToMergeIds"), value_as_text(ids.duplicates.items[i]),
                        err));
    buf_add_string(xml, "</request>");
    return buf_failed(xml) ? error_set(err, STATUS_TOO_LARGE, "`record` is too large to merge")
                           : STATUS_OK;
}

static status prepare_merge(const target *t, arena *mem, batch_item *item, error *err)
{
    merge ids = {0};
    value record = VALUE_NIL;
    TRY(read_merge(t->state, mem, item->inputs, &ids, err));
    TRY(sf_record_convert(mem, t->state, map_get(item->inputs, "record"), &record, err));
    buf xml = buf_make(LIMIT_RECORD_BYTES);
    status outcome = write_request(&xml, mem, t->state, ids, record, err);
    item->payload = buf_take(&xml, mem);
    item->size_bytes = item->payload.len;
    return outcome;
}

static void on_characters(void *self, const char *bytes, int len)
{
    buf_add(&((reply_reader *)self)->characters, (text){bytes, (size_t)len});
}

static void on_start(void *self, const char *name, const char **attributes)
{
    buf_truncate(&((reply_reader *)self)->characters, 0);
}

static void on_end(void *self, const char *qualified)
{
    reply_reader *in = self;
    result *r = &in->current;
    const char *colon = strchr(qualified, ':');
    text name = text_of(colon ? colon + 1 : qualified);
    text content = text_copy(in->mem, buf_text(&in->characters));
    if (text_is(name, "success")) {
        r->success = text_is(content, "true");
    } else if (text_is(name, "statusCode") && !r->code.len) {
        r->code = content;
    } else if (text_is(name, "message") && !r->message.len) {
        r->message = content;
    } else if (text_is(name, "updatedRelatedIds")) {
        arena_push(in->mem, r->moved, r->moved_count, value_text(content));
    } else if (text_is(name, "result")) {
        arena_push(in->mem, in->results, in->count, *r);
        *r = (result){0};
    }
}

static status send_merges(context *ctx, batch_item **items, size_t count, result **out, error *err)
{
    buf xml = buf_make(LIMIT_DOCUMENT_BYTES);
    buf_add_string(&xml, "<merge>");
    for (size_t i = 0; i < count; i++)
        buf_add(&xml, items[i]->payload);
    buf_add_string(&xml, "</merge>");
    text reply = {0};
    TRY(sf_soap_merge(ctx, buf_take(&xml, ctx->mem), &reply, err));

    reply_reader in = {.mem = ctx->mem, .characters = buf_make(MIB)};
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, &in);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_characters);
    bool is_xml = XML_Parse(parser, reply.ptr, (int)reply.len, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(parser);
    buf_free(&in.characters);
    if (!is_xml || in.count != count)
        return error_set(err, STATUS_IN_DOUBT, "Salesforce answered %zu merges with %zu results",
                         count, in.count);
    *out = in.results;
    return STATUS_OK;
}

static status merge_done(context *ctx, const batch *work, batch_item *item, value moved, error *err)
{
    merge ids = {0};
    TRY(read_merge(work->target->state, ctx->mem, item->inputs, &ids, err));
    item_done(item, MAP_OF(ctx->mem, {"id", ids.id}, {"merged", ids.duplicates}, {"moved", moved}));
    return STATUS_OK;
}

static status run_merge(context *ctx, batch *work, error *err)
{
    batch_item **pending = arena_array(ctx->mem, batch_item *, work->count);
    for (size_t i = 0; i < work->count; i++)
        pending[i] = &work->items[i];
    size_t count = work->count;
    for (int attempt = 1; count > 0; attempt++) {
        if (attempt > 1)
            TRY(sf_lock_wait(ctx, attempt - 1, err));
        result *results = NULL;
        TRY(send_merges(ctx, pending, count, &results, err));
        size_t locked = 0;
        for (size_t i = 0; i < count; i++) {
            const result *r = &results[i];
            if (r->success)
                TRY(merge_done(ctx, work, pending[i], value_list(r->moved, r->moved_count), err));
            else if (sf_is_row_lock(r->code, r->message) && attempt < sf_lock_attempts(ctx))
                pending[locked++] = pending[i];
            else
                item_fail(ctx, pending[i], r->code, r->message);
        }
        count = locked;
    }
    return STATUS_OK;
}

/* A merge is one transaction, and leaves the master's Id on each duplicate in the recycle bin. */
static status confirm_merge(context *ctx, batch *work, error *err)
{
    const sf_object *object = work->target->state;
    merge *merges = arena_array(ctx->mem, merge, work->count);
    value *ids = arena_array(ctx->mem, value, work->count);
    for (size_t i = 0; i < work->count; i++) {
        TRY(read_merge(object, ctx->mem, work->items[i].inputs, &merges[i], err));
        ids[i] = merges[i].duplicates.items[0];
    }
    text soql = text_of(
        string_format(ctx->mem, "SELECT Id,MasterRecordId FROM %s WHERE Id IN :ids", object->name));
    TRY(soql_bind(ctx->mem, soql, MAP_OF(ctx->mem, {"ids", value_list(ids, work->count)}), &soql,
                  err));
    sf_page page = {0};
    TRY(sf_page_read(ctx, sf_query_path(ctx->mem, soql.ptr, true), &page, err));
    for (size_t row = 0; row < list_count(page.rows); row++) {
        value master = map_get(page.rows.items[row], "MasterRecordId");
        for (size_t i = 0; i < work->count; i++) {
            if (!value_identical(ids[i], map_get(page.rows.items[row], "Id")))
                continue;
            if (value_identical(master, merges[i].id))
                TRY(merge_done(ctx, work, &work->items[i], VALUE_NIL, err));
            else if (master.kind == VALUE_NULL)
                work->items[i].state = ITEM_NOT_SENT;
        }
    }
    return STATUS_OK;
}

const action_spec SF_MERGE = {
    .name = "merge",
    .summary =
        "Merges one or two duplicates into an Account, Contact or Lead, which gets their children.",
    .batching = "200 merges a call.",
    .example = "- salesforce.merge:\n"
               "    object: Account\n"
               "    id: 001Ab00000XyZ12IAF\n"
               "    duplicates: [001Ab00000XyZ13IAF]\n",
    .inputs =
        (const field_spec[]){
            SF_OBJECT_INPUT,
            {.name = "id",
             .type = FIELD_TEXT,
             .required = true,
             .help = "The Id of the record that survives."},
            {.name = "duplicates",
             .type = FIELD_NAMES,
             .required = true,
             .help = "The Ids of the one or two records that are deleted."},
            {.name = "record",
             .type = FIELD_MAP,
             .help = "Fields to set on the survivor, which otherwise keeps its own values."},
            {0},
        },
    .outputs =
        (const field_spec[]){
            {.name = "id", .type = FIELD_TEXT, .help = "The survivor's Id."},
            {.name = "merged", .type = FIELD_LIST, .help = "The duplicates' Ids."},
            {.name = "moved",
             .type = FIELD_LIST,
             .help = "The Ids of the children that moved; null if the reply was lost."},
            {0},
        },
    .safety = SAFETY_UNSAFE,
    .records_max = SF_COLLECTION_MAX,
    .open = open_merge,
    .footprint = merge_footprint,
    .prepare = prepare_merge,
    .run = run_merge,
    .confirm = confirm_merge,
};
