/* yaml.c: builds the tree from libyaml's events. An alias shares the node that it names, so the
 * tree is no larger than the file; the limits bound what a walk over it will meet. */
#include "format/yaml.h"

#include <stdlib.h>
#include <yaml.h>

#include "base/limits.h"
#include "format/yaml_traps.h"
#include "value/map.h"

#define FILE_BYTES_MAX (64 * MIB)
#define ALIASED_BYTES_MAX (16 * MIB) /* What all aliases together may stand for. */

enum {
    NESTING_MAX = 128,
    NODE_WEIGHT_BYTES = 16 /* What a node counts for, beside its text. */
};

typedef struct subtree {
    const yaml_node *node;
    size_t weight_bytes, height;
} subtree;

/* A list or a map whose end has not come yet. */
typedef struct frame {
    yaml_node *node;
    const char *anchor;
    size_t weight_bytes, height;
    const yaml_node *key;    /* Waiting for its value. */
    const yaml_node *merged; /* The value of `<<`. */
    dict keys;
    bool inline_style;
} frame;

typedef struct builder {
    arena *mem;
    arena scratch;
    const yaml_file *file;
    size_t cursor_index, cursor_offset; /* libyaml counts characters; places count bytes. */
    frame frames[NESTING_MAX];
    size_t depth, aliased_bytes;
    dict anchors;
    uint32_t examined_line;
    const yaml_node *root;
} builder;

static yaml_place place_at(builder *b, yaml_mark_t mark)
{
    text source = b->file->source;
    for (; b->cursor_index < mark.index && b->cursor_offset < source.len; b->cursor_index++)
        do
            b->cursor_offset++;
        while (b->cursor_offset < source.len && (source.ptr[b->cursor_offset] & 0xC0) == 0x80);
    for (; b->cursor_index > mark.index; b->cursor_index--)
        do
            b->cursor_offset--;
        while ((source.ptr[b->cursor_offset] & 0xC0) == 0x80);
    return (yaml_place){b->file, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1,
                        (uint32_t)b->cursor_offset};
}

/* Fails if the line of `place` does not say what its writer meant. */
static status examine_line(builder *b, yaml_place place, error *err)
{
    if (place.line == b->examined_line)
        return STATUS_OK;
    b->examined_line = place.line;
    char brackets[NESTING_MAX];
    size_t count = 0;
    for (size_t i = 0; i < b->depth; i++)
        if (b->frames[i].inline_style && b->frames[i].node->place.line < place.line)
            brackets[count++] = b->frames[i].node->kind == YAML_MAP ? '{' : '[';
    return yaml_traps_examine(place, (text){brackets, count}, err);
}

static void add_entry(builder *b, frame *map, const yaml_node *key, const yaml_node *item)
{
    yaml_node *node = map->node;
    size_t key_count = node->count;
    arena_push(b->mem, node->keys, key_count, key);
    arena_push(b->mem, node->items, node->count, item);
}

static status add_key(builder *b, frame *map, const yaml_node *key, error *err)
{
    if (key->kind != YAML_SCALAR)
        return yaml_error(err, key->place,
                          "a key must be text; to insert a value into text, write ${name}");
    void **earlier = dict_slot(&map->keys, &b->scratch, key->scalar);
    if (*earlier)
        return yaml_error(err, key->place,
                          "`%s` is given twice, first on line %u; remove one, or start a new list "
                          "item with `- `",
                          key->scalar.ptr, ((const yaml_node *)*earlier)->place.line);
    *earlier = (void *)key;
    map->key = key;
    return STATUS_OK;
}

static status attach(builder *b, subtree child, const char *anchor, error *err)
{
    if (anchor)
        *dict_slot(&b->anchors, &b->scratch, text_of(anchor)) =
            arena_copy(&b->scratch, &child, sizeof child);
    if (b->depth == 0) {
        b->root = child.node;
        return STATUS_OK;
    }
    frame *parent = &b->frames[b->depth - 1];
    parent->weight_bytes += child.weight_bytes;
    if (child.height > parent->height)
        parent->height = child.height;

    if (parent->node->kind == YAML_LIST)
        arena_push(b->mem, parent->node->items, parent->node->count, child.node);
    else if (!parent->key)
        return add_key(b, parent, child.node, err);
    else if (parent->key->unquoted && text_is(parent->key->scalar, "<<"))
        parent->merged = child.node;
    else
        add_entry(b, parent, parent->key, child.node);
    parent->key = NULL;
    return STATUS_OK;
}

static yaml_node *node_make(builder *b, yaml_kind kind, const yaml_event_t *event)
{
    yaml_node *node = arena_new(b->mem, yaml_node);
    node->kind = kind;
    node->scalar = TEXT("");
    node->place = place_at(b, event->start_mark);
    node->end_offset = place_at(b, event->end_mark).offset;
    return node;
}

static status refuse_tag(yaml_place place, const yaml_char_t *tag, error *err)
{
    return yaml_error(err, place,
                      "YAML reads `%s` as a tag, and there is no such tag; start a formula with "
                      "`=`, or put text in quotes",
                      (const char *)tag);
}

static status on_scalar(builder *b, const yaml_event_t *event, error *err)
{
    yaml_node *node = node_make(b, YAML_SCALAR, event);
    const yaml_char_t *tag = event->data.scalar.tag;
    if (tag && strcmp((const char *)tag, YAML_STR_TAG) != 0)
        return refuse_tag(node->place, tag, err);
    node->scalar = text_copy(
        b->mem, (text){(const char *)event->data.scalar.value, event->data.scalar.length});
    node->unquoted = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !tag;

    if (node->unquoted && yaml_traps_suspect(node))
        TRY(examine_line(b, node->place, err));
    return attach(b, (subtree){node, NODE_WEIGHT_BYTES + node->scalar.len, 0},
                  (const char *)event->data.scalar.anchor, err);
}

static status refuse_nesting(yaml_place place, error *err)
{
    error_format(err, STATUS_TOO_LARGE, "lists and maps nest more than %d deep; flatten them",
                 NESTING_MAX);
    yaml_locate(err, place);
    return STATUS_TOO_LARGE;
}

static status on_alias(builder *b, const yaml_event_t *event, error *err)
{
    const char *name = (const char *)event->data.alias.anchor;
    yaml_place place = place_at(b, event->start_mark);
    const subtree *named = dict_get(&b->anchors, text_of(name));
    if (!named)
        return yaml_error(err, place,
                          "`*%s` is an alias, but no `&%s` ends before it; if it is text, put it "
                          "in quotes",
                          name, name);
    if (b->depth + named->height > NESTING_MAX)
        return refuse_nesting(place, err);
    b->aliased_bytes += named->weight_bytes;
    if (b->aliased_bytes > ALIASED_BYTES_MAX) {
        error_format(err, STATUS_TOO_LARGE, "aliases expand to more than %zu MiB; use fewer",
                     ALIASED_BYTES_MAX / MIB);
        return yaml_locate(err, place);
    }
    return attach(b, *named, NULL, err);
}

static status on_start(builder *b, const yaml_event_t *event, error *err)
{
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    yaml_node *node = node_make(b, is_map ? YAML_MAP : YAML_LIST, event);
    const yaml_char_t *tag =
        is_map ? event->data.mapping_start.tag : event->data.sequence_start.tag;
    const yaml_char_t *anchor =
        is_map ? event->data.mapping_start.anchor : event->data.sequence_start.anchor;
    if (tag)
        return refuse_tag(node->place, tag, err);
    if (b->depth == NESTING_MAX)
        return refuse_nesting(node->place, err);
    b->frames[b->depth++] = (frame){
        .node = node,
        .anchor = anchor ? text_string(&b->scratch, text_of((const char *)anchor)) : NULL,
        .weight_bytes = NODE_WEIGHT_BYTES,
        .inline_style = is_map ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                               : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE,
    };
    return STATUS_OK;
}

/* `<<: *other` adds the entries that the map does not have itself. */
static status merge(builder *b, frame *map, error *err)
{
    bool several = map->merged->kind == YAML_LIST;
    for (size_t i = 0; i < (several ? map->merged->count : 1); i++) {
        const yaml_node *from = several ? map->merged->items[i] : map->merged;
        if (from->kind != YAML_MAP)
            return yaml_error(err, from->place, "`<<` merges maps; give it the alias of one");
        for (size_t k = 0; k < from->count; k++) {
            void **present = dict_slot(&map->keys, &b->scratch, from->keys[k]->scalar);
            if (*present)
                continue;
            *present = (void *)from->keys[k];
            add_entry(b, map, from->keys[k], from->items[k]);
        }
    }
    return STATUS_OK;
}

static status on_end(builder *b, const yaml_event_t *event, error *err)
{
    frame *ended = &b->frames[--b->depth];
    yaml_node *node = ended->node;
    /* A block ends with its last item, not at the comments that lead into what follows. */
    uint32_t last_end = node->count ? node->items[node->count - 1]->end_offset : 0;
    node->end_offset = !ended->inline_style && last_end > node->place.offset
                           ? last_end
                           : place_at(b, event->end_mark).offset;
    if (ended->merged)
        TRY(merge(b, ended, err));
    return attach(b, (subtree){node, ended->weight_bytes, ended->height + 1}, ended->anchor, err);
}

static status on_event(builder *b, const yaml_event_t *event, error *err)
{
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        if (b->root)
            return yaml_error(err, place_at(b, event->start_mark),
                              "a second document starts here; keep one to a file");
        return STATUS_OK;
    case YAML_SCALAR_EVENT:
        return on_scalar(b, event, err);
    case YAML_ALIAS_EVENT:
        return on_alias(b, event, err);
    case YAML_SEQUENCE_START_EVENT:
    case YAML_MAPPING_START_EVENT:
        return on_start(b, event, err);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return on_end(b, event, err);
    default:
        return STATUS_OK;
    }
}

static status explain_syntax(builder *b, const yaml_parser_t *parser, error *err)
{
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR)
        return yaml_error(err, yaml_place_of(b->file, parser->problem_offset),
                          "%s; save the file as plain UTF-8 text", problem);

    yaml_place place = place_at(b, parser->problem_mark);
    text source = b->file->source;
    if (place.offset < source.len && source.ptr[place.offset] == '\t')
        return yaml_error(err, place, "YAML does not allow a tab here; indent with spaces");
    TRY(examine_line(b, place, err));

    const char *context = parser->context ? parser->context : "";
    if (strstr(context, "quoted scalar") && strstr(problem, "escape"))
        return yaml_error(err, place,
                          "inside double quotes a backslash starts an escape; use single quotes, "
                          "or double the backslash");
    if (strstr(context, "quoted scalar"))
        return yaml_error(err, place_at(b, parser->context_mark),
                          "this quote is never closed; add the closing one");
    if (strstr(context, "simple key"))
        return yaml_error(err, place_at(b, parser->context_mark),
                          "this line is not `key: value`; add a colon and a space after the key");
    if (strstr(context, "flow") && parser->context_mark.line != parser->problem_mark.line)
        return yaml_error(err, place_at(b, parser->context_mark),
                          "this bracket is still open on line %u; close it, or add a missing comma",
                          place.line);
    return yaml_error(err, place,
                      "this is not valid YAML (%s); check that the line is indented like its "
                      "neighbours, and quote any text that holds `: `",
                      problem);
}

static status read_events(builder *b, yaml_parser_t *parser, error *err)
{
    for (bool ended = false; !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return explain_syntax(b, parser, err);
        status outcome = on_event(b, &event, err);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
        TRY(outcome);
    }
    return STATUS_OK;
}

status yaml_parse(arena *mem, const char *name, text source, const yaml_node **out, error *err)
{
    if (source.len > FILE_BYTES_MAX)
        return error_set(err, STATUS_TOO_LARGE, "%s is larger than %zu MiB; split it", name,
                         FILE_BYTES_MAX / MIB);
    yaml_file *file = arena_new(mem, yaml_file);
    *file = (yaml_file){name, source.len ? source : TEXT("")};
    if (text_utf8_prefix(source) < source.len)
        return yaml_error(err, yaml_place_of(file, text_utf8_prefix(source)),
                          "this is not UTF-8; save the file as UTF-8");

    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return error_set(err, STATUS_IO, "no memory to read %s", name);
    yaml_parser_set_input_string(&parser, (const unsigned char *)file->source.ptr, source.len);
    builder *b = heap_zeroed(sizeof *b);
    b->mem = mem;
    b->file = file;
    b->cursor_offset = yaml_line_start(source, 0);

    status outcome = read_events(b, &parser, err);
    yaml_node nothing = {.place = {file, 1, 1, 0}, .scalar = TEXT(""), .unquoted = true};
    if (outcome == STATUS_OK)
        *out = b->root ? b->root : arena_copy(mem, &nothing, sizeof nothing);
    yaml_parser_delete(&parser);
    arena_free(&b->scratch);
    free(b);
    return outcome;
}

const yaml_node *yaml_key(const yaml_node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == YAML_MAP && i < map->count; i++)
        if (text_is(map->keys[i]->scalar, key))
            return map->keys[i];
    return NULL;
}

const yaml_node *yaml_get(const yaml_node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == YAML_MAP && i < map->count; i++)
        if (text_is(map->keys[i]->scalar, key))
            return map->items[i];
    return NULL;
}

bool yaml_is_null(const yaml_node *node)
{
    return !node || (node->unquoted && (node->scalar.len == 0 || text_is(node->scalar, "null")));
}

static value scalar_value(const yaml_node *node)
{
    if (!node->unquoted)
        return value_text(node->scalar);
    if (yaml_is_null(node))
        return VALUE_NIL;
    if (text_is(node->scalar, "true") || text_is(node->scalar, "false"))
        return value_bool(node->scalar.ptr[0] == 't');
    return number_is_valid(node->scalar) ? value_number(node->scalar) : value_text(node->scalar);
}

value yaml_value(arena *mem, const yaml_node *node)
{
    if (!node || node->kind == YAML_SCALAR)
        return node ? scalar_value(node) : VALUE_NIL;
    if (node->kind == YAML_LIST) {
        value *items = arena_array(mem, value, node->count);
        for (size_t i = 0; i < node->count; i++)
            items[i] = yaml_value(mem, node->items[i]);
        return value_list(items, node->count);
    }
    map_builder map = {.mem = mem};
    for (size_t i = 0; i < node->count; i++)
        map_put(&map, node->keys[i]->scalar, yaml_value(mem, node->items[i]));
    return map_finish(&map);
}
