/* api.c: HubSpot's object types, property values and errors. */
#include "connector/hubspot/api.h"

#include "base/encoding.h"
#include "base/limits.h"
#include "format/json.h"

const field_spec HUBSPOT_RECORD_OUTPUTS[] = {
    {.name = "id", .type = FIELD_TEXT, .help = "The record's id."},
    {.name = "properties", .type = FIELD_MAP, .help = "Its values, each text or null."},
    {.name = "updatedAt", .type = FIELD_TEXT, .help = "When it last changed."},
    {0},
};

status hubspot_object_name(arena *mem, text given, const char **out, error *err)
{
    static const char *const SPELLINGS[][3] = {{"contacts", "contact", "0-1"},
                                               {"companies", "company", "0-2"},
                                               {"deals", "deal", "0-3"},
                                               {"tickets", "ticket", "0-5"}};
    if (given.len == 0 || given.ptr[0] == '.' || !text_equal(percent_encode(mem, given), given))
        return error_set(err, STATUS_INVALID, "\"%.*s\" is not an object type such as contacts",
                         TEXT_ARGS(given));
    *out = text_lower(mem, given).ptr;
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (strcmp(*out, SPELLINGS[i][1]) == 0 || strcmp(*out, SPELLINGS[i][2]) == 0)
            *out = SPELLINGS[i][0];
    return STATUS_OK;
}

static status read_schema(context *ctx, hubspot_object *object, error *err)
{
    net_request request = {.url =
                               string_format(ctx->mem, HUBSPOT_PROPERTIES_PATH "/%s", object->name),
                           .effect = NET_READ,
                           .setup = true};
    value answer = VALUE_NIL;
    TRY(hubspot_call(ctx, request, VALUE_NIL, &answer, err));
    value properties = map_get(answer, "results");
    map_builder schema = {.mem = ctx->mem};
    map_builder unique = {.mem = ctx->mem};
    for (size_t i = 0; i < list_count(properties); i++) {
        text name = map_text(properties.items[i], "name");
        map_put(&schema, name, properties.items[i]);
        bool is_email = text_is(name, "email") && strcmp(object->name, "contacts") == 0;
        if (is_email || (value_is_true(map_get(properties.items[i], "hasUniqueValue")) &&
                         !text_is(name, "hs_object_id")))
            map_put(&unique, name, value_bool(true));
    }
    object->schema = map_finish(&schema);
    object->unique = map_finish(&unique);
    return STATUS_OK;
}

status hubspot_check_property(const hubspot_object *object, text name, error *err)
{
    if (map_find(object->schema, name))
        return STATUS_OK;
    suggestion search = {.typed = name};
    for (size_t i = 0; i < map_count(object->schema); i++)
        suggestion_offer(&search, map_key(object->schema, i));
    error_format(err, STATUS_INVALID, "%s have no property `%.*s`", object->name, TEXT_ARGS(name));
    if (search.best.len)
        error_append(err, "; did you mean `%.*s`?", TEXT_ARGS(search.best));
    return STATUS_INVALID;
}

status hubspot_open(context *ctx, target *t, error *err)
{
    hubspot_object *object = t->state = arena_new(ctx->mem, hubspot_object);
    TRY(web_open(ctx, t, err));
    TRY(hubspot_object_name(ctx->mem, map_text(t->inputs, "object"), &object->name, err));
    TRY(read_schema(ctx, object, err));
    value names = hubspot_property_names(ctx->mem, t->inputs, TEXT(""));
    for (size_t i = 0; i < names.len; i++)
        TRY(hubspot_check_property(object, value_as_text(names.items[i]), err));
    text key = map_text(t->inputs, "key");
    if (key.len && !map_find(object->unique, key))
        return error_set(err, STATUS_INVALID,
                         "`%.*s` cannot be the key of %s: name a property that requires unique "
                         "values. To write by record id, use hubspot.update without `key`",
                         TEXT_ARGS(key), object->name);
    return STATUS_OK;
}

status hubspot_property_text(arena *mem, text name, value given, value *out, error *err)
{
    value parts = given.kind == VALUE_LIST ? given : value_list(&given, 1);
    buf joined = buf_make(LIMIT_RECORD_BYTES);
    bool fits = true;
    for (size_t i = 0; fits && i < parts.len; i++) {
        text part = {0};
        fits = value_scalar_text(mem, parts.items[i], &part) &&
               (given.kind != VALUE_LIST || text_find(part, TEXT(";")) == TEXT_ABSENT);
        buf_add_string(&joined, i ? ";" : "");
        buf_add(&joined, part);
    }
    fits = fits && !buf_failed(&joined);
    *out = value_text(buf_take(&joined, mem));
    return fits ? STATUS_OK
                : error_set(err, STATUS_INVALID,
                            "property `%.*s` cannot hold %s; give one value, or a list of choices "
                            "without ;",
                            TEXT_ARGS(name), json_excerpt(mem, given, 100));
}

value hubspot_property_names(arena *mem, value inputs, text also)
{
    value given = map_get(inputs, "properties");
    value names = field_names(&given);
    value *all = arena_array(mem, value, names.len + 1);
    for (size_t i = 0; i < names.len; i++)
        all[i] = names.items[i];
    all[names.len] = value_text(also);
    return value_list(all, names.len + (also.len > 0));
}

status hubspot_failure(arena *mem, value problem, error *err)
{
    text category = map_text(problem, "category");
    text message = map_text(problem, "message");
    error_format(err, STATUS_INVALID, "%s",
                 message.len ? text_string(mem, message) : json_excerpt(mem, problem, 400));
    if (category.len)
        error_code(err, text_string(mem, category));
    return STATUS_INVALID;
}

status hubspot_call(context *ctx, net_request request, value body, value *answer, error *err)
{
    net_reply reply;
    TRY(web_exchange(ctx, request, body, &reply, answer, err));
    if (net_succeeded(&reply))
        return STATUS_OK;
    if (reply.status == 404 || map_text(*answer, "message").len == 0)
        return web_refusal(ctx, &reply, err);
    return hubspot_failure(ctx->mem, *answer, err);
}

touch hubspot_touch(const char *object, text key, value id, bool writes)
{
    return (touch){.resource = text_of(object),
                   .field = key.len ? key : TEXT("id"),
                   .key = id,
                   .writes = writes};
}

void hubspot_reads_all(const target *t, value inputs, footprint *touches)
{
    const hubspot_object *object = t->state;
    touches->add(touches, (touch){.resource = text_of(object->name)});
}

void hubspot_preview_all(value batch_wide, value inputs, action_preview *out)
{
    out->resource = map_get(batch_wide, "object");
    const char *name = NULL;
    error ignored;
    if (out->resource.kind == VALUE_TEXT &&
        hubspot_object_name(out->mem, value_as_text(out->resource), &name, &ignored) == STATUS_OK)
        out->resource = value_string(name);
}
