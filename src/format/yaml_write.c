/* yaml_write.c: block style, with quotes only where they are needed. */
#include "format/yaml_write.h"

#include "format/json.h"
#include "value/map.h"

static bool is_printable(text words)
{
    for (size_t i = 0; i < words.len; i++)
        if ((unsigned char)words.ptr[i] < ' ' || words.ptr[i] == 0x7f)
            return false;
    return true;
}

static bool needs_quotes(text words)
{
    static const char *const SPECIAL[] = {"true", "false", "null", "~", "<<"};
    for (size_t i = 0; i < COUNT_OF(SPECIAL); i++)
        if (text_is(words, SPECIAL[i]))
            return true;
    return words.len == 0 || strchr("-?:,[]{}#&*!|>'\"%@` ", words.ptr[0]) ||
           strchr(": ", words.ptr[words.len - 1]) || text_find(words, TEXT(": ")) != TEXT_ABSENT ||
           text_find(words, TEXT(" #")) != TEXT_ABSENT || number_is_valid(words);
}

static void write_text(buf *out, text words)
{
    if (!is_printable(words)) {
        json_write_text(out, words);
        return;
    }
    const char *quote = needs_quotes(words) ? "'" : "";
    buf_add_string(out, quote);
    for (size_t i = 0; i < words.len; i++) {
        buf_add_byte(out, words.ptr[i]);
        if (words.ptr[i] == '\'')
            buf_add_string(out, quote);
    }
    buf_add_string(out, quote);
}

static void write_comment(buf *out, value map, int indent)
{
    for (text rest = map_text(map, YAML_COMMENT_KEY); rest.len > 0;) {
        text line = text_trim(text_cut(&rest, '\n'));
        buf_format(out, "%*s# ", indent, "");
        /* Nothing that YAML takes for the end of a line may get through. */
        for (size_t i = 0; i < line.len; i++) {
            text here = text_slice(line, i, line.len);
            size_t skipped = text_starts_with(here, TEXT("\xc2\x85")) ? 1 : 0;
            if (text_starts_with(here, TEXT("\xe2\x80\xa8")) ||
                text_starts_with(here, TEXT("\xe2\x80\xa9")))
                skipped = 2;
            buf_add(out, skipped || !is_printable(text_slice(here, 0, 1)) ? TEXT(" ")
                                                                          : text_slice(here, 0, 1));
            i += skipped;
        }
        buf_add_byte(out, '\n');
    }
}

static void write_value(buf *out, value v, int indent);

static void write_entries(buf *out, value map, int indent, bool is_line_begun)
{
    for (size_t i = 0; i < map.len; i++) {
        if (text_is(map_key(map, i), YAML_COMMENT_KEY))
            continue;
        buf_format(out, "%*s", is_line_begun ? 0 : indent, "");
        is_line_begun = false;
        write_text(out, map_key(map, i));
        buf_add_byte(out, ':');
        write_value(out, map_item(map, i), indent + 2);
    }
}

/* Goes on from a key's colon or an item's dash. */
static void write_value(buf *out, value v, int indent)
{
    bool is_block = list_count(v) > 0 || map_count(v) > 0;
    buf_add_byte(out, is_block ? '\n' : ' ');
    if (map_count(v) > 0)
        write_entries(out, v, indent, false);
    for (size_t i = 0; i < list_count(v); i++) {
        bool is_map = map_count(v.items[i]) > 0;
        write_comment(out, v.items[i], indent);
        buf_format(out, "%*s-%s", indent, "", is_map ? " " : "");
        if (is_map)
            write_entries(out, v.items[i], indent + 2, true);
        else
            write_value(out, v.items[i], indent + 2);
    }
    if (is_block)
        return;
    if (v.kind == VALUE_TEXT)
        write_text(out, value_as_text(v));
    else
        json_write(out, v);
    buf_add_byte(out, '\n');
}

void yaml_write(buf *out, value document)
{
    write_comment(out, document, 0);
    write_entries(out, document, 0, false);
}
