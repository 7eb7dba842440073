/* yaml_edit.c: keeps splices in order, and makes the new text or a diff from them. */
#include "format/yaml_edit.h"

#include "base/limits.h"
#include "format/json.h"

static text source_of(const yaml_edit *edit)
{
    return edit->root->place.file->source;
}

text yaml_source(const yaml_node *node)
{
    return text_slice(node->place.file->source, node->place.offset, node->end_offset);
}

size_t yaml_line_end(text source, size_t offset)
{
    size_t found = text_find(text_slice(source, offset, source.len), TEXT("\n"));
    return found == TEXT_ABSENT ? source.len : offset + found + 1;
}

static bool goes_back(const yaml_node *node, size_t *reached)
{
    if (node->place.offset < *reached)
        return true;
    *reached = node->kind == YAML_SCALAR ? node->end_offset : node->place.offset;
    for (size_t i = 0; i < node->count; i++)
        if ((node->keys && goes_back(node->keys[i], reached)) || goes_back(node->items[i], reached))
            return true;
    return false;
}

bool yaml_has_alias(const yaml_node *root)
{
    size_t reached = 0;
    return goes_back(root, &reached);
}

const char *yaml_quoted(arena *mem, text scalar, bool inside_braces)
{
    const char *plain = text_string(mem, scalar);
    if (plain[0] == '=' && !strstr(plain, ": ") && !strstr(plain, " #") &&
        !strpbrk(plain, inside_braces ? "\n,[]{}" : "\n"))
        return plain;
    buf quoted = buf_make(LIMIT_DOCUMENT_BYTES);
    json_write_text(&quoted, scalar);
    return buf_take(&quoted, mem).ptr;
}

void yaml_edit_splice(yaml_edit *edit, size_t from, size_t to, const char *with)
{
    text source = source_of(edit);
    bool has_returns = text_find(source, TEXT("\r\n")) != TEXT_ABSENT;
    buf added = buf_make(LIMIT_DOCUMENT_BYTES);
    for (const char *c = with; *c; c++) {
        if (*c == '\n' && has_returns && (c == with || c[-1] != '\r'))
            buf_add_byte(&added, '\r');
        buf_add_byte(&added, *c);
    }
    yaml_splice made = {from, to, buf_take(&added, edit->mem)};
    arena_push(edit->mem, edit->splices, edit->count, made);
    size_t at = edit->count - 1;
    for (; at > 0; at--) {
        yaml_splice before = edit->splices[at - 1];
        if (before.from < from || (before.from == from && before.to <= to))
            break;
        edit->splices[at] = before;
    }
    edit->splices[at] = made;
}

static bool is_in_scalar(const yaml_node *node, size_t offset)
{
    if (offset < node->place.offset || offset >= node->end_offset)
        return false;
    for (size_t i = 0; i < node->count; i++)
        if ((node->keys && is_in_scalar(node->keys[i], offset)) ||
            is_in_scalar(node->items[i], offset))
            return true;
    return node->kind == YAML_SCALAR;
}

void yaml_edit_replace(yaml_edit *edit, size_t from, size_t to, const char *with)
{
    text source = source_of(edit);
    size_t line = yaml_line_start(source, from);
    int indent = (int)strspn(source.ptr + line, " ");
    for (size_t at = from; at < to; at++) {
        if (source.ptr[at] != '#' || is_in_scalar(edit->root, at))
            continue;
        size_t end = yaml_line_end(source, at);
        text comment = text_trim(text_slice(source, at, end));
        yaml_edit_splice(edit, line, line,
                         string_format(edit->mem, "%*s%.*s\n", indent, "", TEXT_ARGS(comment)));
        at = end - 1;
    }
    yaml_edit_splice(edit, from, to, with);
}

/* The source from `from` to `to`, with the splices from `first` up to `end`. */
static text spliced(const yaml_edit *edit, size_t first, size_t end, size_t from, size_t to)
{
    buf out = buf_make(LIMIT_DOCUMENT_BYTES);
    for (size_t i = first; i < end; i++) {
        buf_add(&out, text_slice(source_of(edit), from, edit->splices[i].from));
        buf_add(&out, edit->splices[i].with);
        from = edit->splices[i].to;
    }
    buf_add(&out, text_slice(source_of(edit), from, to));
    return buf_take(&out, edit->mem);
}

text yaml_edit_apply(const yaml_edit *edit)
{
    return spliced(edit, 0, edit->count, 0, source_of(edit).len);
}

static size_t add_lines(buf *out, char mark, text lines)
{
    size_t count = 0;
    for (; lines.len > 0; count++) {
        text line = text_cut(&lines, '\n');
        line.len -= text_ends_with(line, TEXT("\r"));
        buf_format(out, "%c%.*s\n", mark, TEXT_ARGS(line));
    }
    return count;
}

static size_t end_of_lines(text source, yaml_splice splice)
{
    bool is_whole = yaml_line_start(source, splice.from) == splice.from &&
                    yaml_line_start(source, splice.to) == splice.to;
    return is_whole ? splice.to : yaml_line_end(source, splice.to);
}

const char *yaml_edit_diff(const yaml_edit *edit)
{
    text source = source_of(edit);
    buf out = buf_make(LIMIT_DOCUMENT_BYTES);
    size_t shift = 0; /* Lines gained so far; it wraps around where they are lost. */
    for (size_t first = 0, end = 0; first < edit->count; first = end) {
        size_t from = yaml_line_start(source, edit->splices[first].from), to = from;
        for (; end < edit->count && yaml_line_start(source, edit->splices[end].from) <= to; end++) {
            size_t reach = end_of_lines(source, edit->splices[end]);
            to = reach > to ? reach : to;
        }
        buf hunk = buf_make(LIMIT_DOCUMENT_BYTES);
        size_t lost = add_lines(&hunk, '-', text_slice(source, from, to));
        size_t gained = add_lines(&hunk, '+', spliced(edit, first, end, from, to));
        size_t line = yaml_place_of(edit->root->place.file, from).line;
        buf_format(&out, "@@ -%zu,%zu +%zu,%zu @@\n", line - !lost, lost, line + shift - !gained,
                   gained);
        buf_add(&out, buf_text(&hunk));
        buf_free(&hunk);
        shift += gained - lost;
    }
    return buf_take(&out, edit->mem).ptr;
}
