/* methods_reltio.c: into and out of Reltio's attribute format. */
#include "formula/method.h"
#include "formula/reltio_attributes.h"

static value to_reltio(call *c)
{
    value attributes = VALUE_NIL;
    error err;
    if (reltio_attributes_make(c->mem, c->self, &attributes, &err) != STATUS_OK)
        return call_fail(c, "%s", err.message);
    return attributes;
}

static value from_reltio(call *c)
{
    /* An attribute is a list, so a map under this name means a whole entity. */
    value inner = map_get(c->self, "attributes");
    return reltio_attributes_plain(c->mem, inner.kind == VALUE_MAP ? inner : c->self, c->args[0]);
}

static value ovs(call *c)
{
    return reltio_attribute_survivors(c->mem, c->self);
}

static value ov(call *c)
{
    value all = ovs(c);
    return all.len ? all.items[0] : VALUE_NIL;
}

static value crosswalk(call *c)
{
    text wanted = reltio_source_name(value_as_text(c->args[0]));
    value crosswalks = map_get(c->self, "crosswalks");
    for (size_t i = 0; i < list_count(crosswalks); i++) {
        value each = crosswalks.items[i];
        if (text_equal(reltio_source_name(map_text(each, "type")), wanted) &&
            map_text(each, "deleteDate").len == 0)
            return map_get(each, "value");
    }
    return VALUE_NIL;
}

/* clang-format off */
static const method METHODS[] = {
    {.name = "to_reltio", .run = to_reltio, .receivers = IS_MAP,
     .help = "As Reltio's attributes. A list is several values, a map is nested, and null clears.",
     .example = "{Name: \"A\", Phone: [{No: \"1\"}], Fax: null}.to_reltio()",
     .result = "{\"Name\":[{\"value\":\"A\"}],"
               "\"Phone\":[{\"value\":{\"No\":[{\"value\":\"1\"}]}}],\"Fax\":[]}"},
    {.name = "from_reltio", .run = from_reltio, .receivers = IS_MAP,
     .parameters = {MAY_TAKE("lists", IS_LIST)},
     .help = "An entity or its attributes as a plain map of operational values. An attribute is a "
             "list if it has several, or is named in `lists`.",
     .example = "{Name: [{value: \"A\", ov: false}, {value: \"B\", ov: true}], "
                "Tag: [{value: \"x\"}]}.from_reltio([\"Tag\"])",
     .result = "{\"Name\":\"B\",\"Tag\":[\"x\"]}"},
    {.name = "ov", .run = ov, .receivers = IS_LIST,
     .help = "An attribute's first operational value, or null.",
     .example = "[{value: \"A\", ov: false}, {value: \"B\", ov: true}].ov()", .result = "\"B\""},
    {.name = "ovs", .run = ovs, .receivers = IS_LIST,
     .help = "All of an attribute's operational values.",
     .example = "[{value: \"A\", ov: true}, {value: \"B\", ov: true}].ovs()",
     .result = "[\"A\",\"B\"]"},
    {.name = "crosswalk", .run = crosswalk, .receivers = IS_MAP,
     .parameters = {NEEDS("source", IS_TEXT)},
     .help = "An entity's first live id in that source, or null.",
     .example = "{crosswalks: [{type: \"configuration/sources/CRM\", value: \"42\"}]}"
                ".crosswalk(\"CRM\")",
     .result = "\"42\""},
};
/* clang-format on */

const method_family RELTIO_METHODS = {"Reltio", METHODS, COUNT_OF(METHODS)};
