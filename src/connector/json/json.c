/* json.c: json.parse and json.generate. */
#include "connector/json/json.h"

#include "base/limits.h"
#include "format/json.h"
#include "value/map.h"

static status parse(const target *t, arena *mem, value inputs, value *out, error *err)
{
    value given = map_get(inputs, "text");
    if (given.kind == VALUE_TEXT || given.kind == VALUE_BYTES || given.kind == VALUE_NUMBER)
        return json_parse(mem, value_as_text(given), out, err);
    return error_set(err, STATUS_INVALID,
                     "`text` must be text, but it is %s; if it is parsed already, use it directly",
                     value_kind_name(given));
}

static status generate(const target *t, arena *mem, value inputs, value *out, error *err)
{
    buf written = buf_make(LIMIT_RECORD_BYTES);
    if (value_is_true(map_get(inputs, "pretty")))
        json_write_pretty(&written, map_get(inputs, "value"));
    else
        json_write(&written, map_get(inputs, "value"));
    if (buf_failed(&written)) {
        buf_free(&written);
        return error_set(err, STATUS_TOO_LARGE,
                         "the JSON would be larger than the limit of %zu MiB; use file.write",
                         LIMIT_RECORD_BYTES / MIB);
    }
    *out = value_text(buf_take(&written, mem));
    return STATUS_OK;
}

static const field_spec PARSE_INPUTS[] = {
    {.name = "text", .required = true, .help = "One JSON document."},
    {0},
};

static const action_spec PARSE = {
    .name = "parse",
    .summary = "Gives the value that a JSON text stands for, with every digit of its numbers.",
    .batching = "One pass over the batch.",
    .example = "- id: order\n"
               "  json.parse: { text: '{\"id\": 7}' }\n",
    .inputs = PARSE_INPUTS,
    .compute = parse,
};

static const field_spec GENERATE_INPUTS[] = {
    {.name = "value", .help = "Any value."},
    {.name = "pretty", .type = FIELD_BOOL, .help = "Indent it, with one entry a line."},
    {0},
};

static const action_spec GENERATE = {
    .name = "generate",
    .summary = "Gives a value as JSON text.",
    .batching = "One pass over the batch.",
    .example = "- id: body\n"
               "  json.generate:\n"
               "    value: { id: 7 }\n",
    .inputs = GENERATE_INPUTS,
    .compute = generate,
};

const connector_spec JSON_CONNECTOR = {
    .name = "json",
    .summary = "Parses and generates JSON text.",
    .settings = (const field_spec[]){{0}},
    .actions = (const action_spec *const[]){&PARSE, &GENERATE, NULL},
    .works_without_connection = true,
};
