/* mend.c: the edits that fixes are made of. They move whole lines, so they need block style. */
#include "plan/adviser.h"

#include <ctype.h>

#include "base/limits.h"

static text source_of(const yaml_node *node)
{
    return node->place.file->source;
}

static size_t first_line(const yaml_node *node)
{
    return yaml_line_start(source_of(node), node->place.offset);
}

static size_t past_last_line(const yaml_node *node)
{
    return yaml_line_end(source_of(node), node->end_offset - 1);
}

static text lead_of(const yaml_node *node)
{
    return text_slice(source_of(node), first_line(node), node->place.offset);
}

static size_t indent_of(const yaml_node *node)
{
    return strspn(lead_of(node).ptr, " ");
}

static bool is_flow(const yaml_node *node)
{
    return text_starts_with(yaml_source(node), TEXT("{"));
}

/* A step that has its lines to itself. */
static bool is_block_item(const yaml_node *node)
{
    return text_is(text_trim(lead_of(node)), "-");
}

void mend_remove_step(yaml_edit *edit, const step *s)
{
    if (is_block_item(s->node))
        yaml_edit_replace(edit, first_line(s->node), past_last_line(s->node), "");
}

void mend_remove_entry(yaml_edit *edit, const yaml_node *map, const char *key)
{
    const yaml_node *name = yaml_key(map, key);
    if (name && !is_flow(map) && text_trim(lead_of(name)).len == 0)
        yaml_edit_replace(edit, first_line(name), past_last_line(yaml_get(map, key)), "");
}

void mend_add_entry(yaml_edit *edit, const yaml_node *map, const char *entry)
{
    if (is_flow(map))
        return;
    size_t end = past_last_line(map);
    bool is_ended = source_of(map).ptr[end - 1] == '\n';
    yaml_edit_splice(edit, end, end,
                     string_format(edit->mem, "%s%*s%s\n", is_ended ? "" : "\n",
                                   (int)map->place.column - 1, "", entry));
}

/* Whole lines, moved left by up to `columns`. */
static const char *outdented(arena *mem, text lines, size_t columns)
{
    buf out = buf_make(LIMIT_DOCUMENT_BYTES);
    while (lines.len > 0) {
        text line = text_cut(&lines, '\n');
        size_t spaces = strspn(line.ptr, " ");
        buf_add(&out, text_slice(line, spaces < columns ? spaces : columns, line.len));
        buf_add_byte(&out, '\n');
    }
    return buf_take(&out, mem).ptr;
}

void mend_hoist(yaml_edit *edit, const step *s)
{
    const yaml_node *loop = s->parent->node;
    if (!is_block_item(s->node) || !is_block_item(loop))
        return;
    size_t from = first_line(s->node), to = past_last_line(s->node);
    yaml_edit_splice(edit, first_line(loop), first_line(loop),
                     outdented(edit->mem, text_slice(source_of(loop), from, to),
                               indent_of(s->node) - indent_of(loop)));
    yaml_edit_splice(edit, from, to, "");
}

void mend_unwrap(yaml_edit *edit, const step *s)
{
    const yaml_node *body = yaml_get(s->node, "then");
    const yaml_node *first = s->blocks[0].steps[0].node;
    if (!is_block_item(s->node) || !is_block_item(first) ||
        s->node->items[s->node->count - 1] != body)
        return;
    size_t from = first_line(first), to = past_last_line(body);
    yaml_edit_replace(edit, first_line(s->node), from, "");
    yaml_edit_splice(edit, from, to,
                     outdented(edit->mem, text_slice(source_of(body), from, to),
                               indent_of(first) - indent_of(s->node)));
}

/* The entries of a map in braces, one to a line. */
static const char *as_lines(arena *mem, const yaml_node *map, size_t indent)
{
    buf out = buf_make(LIMIT_DOCUMENT_BYTES);
    for (size_t i = 0; i < map->count; i++)
        buf_format(&out, "%s%*s%.*s: %.*s", i ? "\n" : "", (int)indent, "",
                   TEXT_ARGS(yaml_source(map->keys[i])), TEXT_ARGS(yaml_source(map->items[i])));
    return buf_take(&out, mem).ptr;
}

/* The column for the merged entries, from 0; or 0 if the steps cannot be merged as they stand. */
static size_t merged_indent(const step *first, size_t count)
{
    size_t indent = 0;
    for (size_t i = 0; i < count; i++) {
        const yaml_node *entries = yaml_get(first[i].node, "set");
        bool is_one_line = text_find(yaml_source(entries), TEXT("\n")) == TEXT_ABSENT &&
                           entries->place.line == first[i].node->place.line;
        if (!is_block_item(first[i].node) || is_flow(first[i].node) ||
            (is_flow(entries) ? !is_one_line : indent && indent != indent_of(entries)))
            return 0;
        indent = is_flow(entries) ? indent : indent_of(entries);
    }
    return indent ? indent : first->node->place.column + 1;
}

void mend_merge_sets(yaml_edit *edit, const step *first, size_t count)
{
    size_t indent = merged_indent(first, count);
    for (size_t i = 0; indent && i < count; i++) {
        const yaml_node *node = first[i].node;
        const yaml_node *entries = yaml_get(node, "set");
        if (is_flow(entries))
            yaml_edit_splice(edit, i ? first_line(node) : node->place.offset, entries->end_offset,
                             string_format(edit->mem, "%s%s", i ? "" : "set:\n",
                                           as_lines(edit->mem, entries, indent)));
        else if (i > 0)
            yaml_edit_replace(edit, first_line(node),
                              yaml_line_end(source_of(node), node->place.offset), "");
    }
}

static bool is_name_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Gives the offset after the text in quotes that starts at `at`. */
static size_t past_quotes(text code, size_t at)
{
    char quote = code.ptr[at++];
    while (at < code.len && code.ptr[at] != quote)
        at += code.ptr[at] == '\\' ? 2 : 1;
    return at + 1;
}

/* Reads a formula from `at` to its end, or to the brace that closes a `${`. */
static size_t rename_in_formula(yaml_edit *edit, const yaml_node *node, size_t at, text name,
                                const char *with)
{
    text code = node->scalar;
    for (int depth = 0; at < code.len && (depth > 0 || code.ptr[at] != '}');) {
        size_t end = at;
        while (end < code.len && is_name_byte(code.ptr[end]))
            end++;
        if (text_equal(text_slice(code, at, end), name) && code.ptr[at - 1] != '.' &&
            code.ptr[end] != ':' && code.ptr[end] != '(') {
            size_t offset = yaml_place_within(node, at).offset;
            text source = source_of(node);
            if (text_starts_with(text_slice(source, offset, source.len), name))
                yaml_edit_splice(edit, offset, offset + name.len, with);
        }
        char c = code.ptr[at];
        depth += (c == '{') - (c == '}');
        at = end > at ? end : c == '"' || c == '\'' ? past_quotes(code, at) : at + 1;
    }
    return at;
}

void mend_rename(yaml_edit *edit, const yaml_node *node, text name, const char *with)
{
    for (size_t i = 0; i < node->count; i++)
        mend_rename(edit, node->items[i], name, with);
    text code = node->scalar;
    if (text_starts_with(code, TEXT("=")) && !text_starts_with(code, TEXT("=="))) {
        rename_in_formula(edit, node, 1, name, with);
        return;
    }
    for (size_t at = 0; at + 1 < code.len; at++)
        if (code.ptr[at] == '$' && code.ptr[at + 1] == '{' && (at == 0 || code.ptr[at - 1] != '$'))
            at = rename_in_formula(edit, node, at + 2, name, with);
}
