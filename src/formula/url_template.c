/* url_template.c: keeps what `${…}` inserts into a URL's path or query from changing its shape. */
#include "base/encoding.h"
#include "formula/method.h"
#include "formula/parser.h"

typedef enum url_part {
    PART_HOST,
    PART_PATH,
    PART_PARAMETER_NAME,
    PART_PARAMETER_VALUE,
} url_part;

static url_part part_after(url_part part, text literal)
{
    for (size_t i = 0; i < literal.len; i++) {
        char c = literal.ptr[i];
        if (part == PART_HOST && text_starts_with(text_slice(literal, i, literal.len), TEXT("://")))
            i += 2;
        else if (part == PART_HOST && c == '/')
            part = PART_PATH;
        else if (part <= PART_PATH ? c == '?' : c == '&')
            part = PART_PARAMETER_NAME;
        else if (part == PART_PARAMETER_NAME && c == '=')
            part = PART_PARAMETER_VALUE;
    }
    return part;
}

static status escape_value(const void *unused, arena *mem, value *inserted, error *err)
{
    *inserted = value_text(percent_encode(mem, value_as_text(*inserted)));
    return STATUS_OK;
}

/* Slashes stay, since a value is often a path of several parts. */
static status escape_path(const void *unused, arena *mem, value *inserted, error *err)
{
    text written = value_as_text(*inserted);
    for (text rest = written; rest.len > 0;)
        if (text_is(text_cut(&rest, '/'), ".."))
            return error_set(err, STATUS_INVALID,
                             "this value has `..` in it, which would leave the URL's path");
    char *escaped = arena_alloc(mem, written.len * 3 + 1);
    size_t len = 0;
    for (size_t i = 0; i < written.len; i++) {
        text piece = text_slice(written, i, i + 1);
        if (piece.ptr[0] == '?' || piece.ptr[0] == '#' || piece.ptr[0] == '%')
            piece = percent_encode(mem, piece);
        memcpy(escaped + len, piece.ptr, piece.len);
        len += piece.len;
    }
    *inserted = value_text((text){escaped, len});
    return STATUS_OK;
}

static bool is_escaped(const node *n)
{
    return n->kind == NODE_CALL && n->method == method_find(TEXT("encode_url"), true);
}

const formula *formula_as_url(arena *mem, const formula *f)
{
    const node *root = f->root;
    if (root->kind != NODE_TEMPLATE)
        return f;
    parser p = {.mem = mem, .result = arena_copy(mem, f, sizeof *f)};
    const node **items = arena_copy(mem, root->items, root->count * sizeof(const node *));
    url_part part = PART_HOST;
    for (size_t i = 0; i < root->count; i++) {
        if (items[i]->kind == NODE_CONSTANT) {
            part = part_after(part, value_as_text(items[i]->constant));
        } else if ((part == PART_PATH || part == PART_PARAMETER_VALUE) && !is_escaped(items[i])) {
            const node *as_text = node_around(&p, (node){.kind = NODE_TEMPLATE}, items[i]);
            node draft = {.kind = NODE_FILTER,
                          .filter.apply = part == PART_PATH ? escape_path : escape_value};
            items[i] = node_around(&p, draft, as_text);
        }
    }
    node *escaped = arena_copy(mem, root, sizeof *root);
    escaped->items = items;
    p.result->root = escaped;
    return p.result;
}
