/* yaml_place.c: finds places in a YAML file and shows them in messages. */
#include "format/yaml.h"

#include <ctype.h>

enum {
    SHOWN_BYTES = 200, /* Of a long line, around the place. */
    SHOWN_BEFORE_BYTES = 120
};

static bool starts_character(char byte)
{
    return (byte & 0xC0) != 0x80;
}

size_t yaml_line_start(text source, size_t offset)
{
    while (offset > 0 && source.ptr[offset - 1] != '\n')
        offset--;
    text byte_order_mark = TEXT("\xEF\xBB\xBF");
    return offset == 0 && text_starts_with(source, byte_order_mark) ? byte_order_mark.len : offset;
}

text yaml_line(yaml_place place)
{
    text source = place.file->source;
    size_t start = yaml_line_start(source, place.offset);
    size_t end = start;
    while (end < source.len && source.ptr[end] != '\n' && source.ptr[end] != '\r')
        end++;
    return text_slice(source, start, end);
}

yaml_place yaml_place_after(yaml_place place, size_t offset)
{
    for (; place.offset < offset; place.offset++) {
        char byte = place.file->source.ptr[place.offset];
        place.line += byte == '\n';
        place.column = byte == '\n' ? 1 : place.column + starts_character(byte);
    }
    return place;
}

yaml_place yaml_place_of(const yaml_file *file, size_t offset)
{
    yaml_place first = {file, 1, 1, (uint32_t)yaml_line_start(file->source, 0)};
    return yaml_place_after(first, offset);
}

static size_t escape_length(char letter)
{
    return 2 + (letter == 'x' ? 2 : 0) + (letter == 'u' ? 4 : 0) + (letter == 'U' ? 8 : 0);
}

/* Walks the source and the text side by side, passing over what quoting and folding took out. */
yaml_place yaml_place_within(const yaml_node *scalar, size_t offset)
{
    const char *source = scalar->place.file->source.ptr;
    size_t at = scalar->place.offset;
    size_t end = scalar->end_offset;
    if (at >= end)
        return scalar->place;
    char style = scalar->unquoted ? ' ' : source[at++];
    if (style == '|' || style == '>')
        while (at < end && source[at++] != '\n')
            ;

    for (size_t i = 0; i < scalar->scalar.len && at < end; i++) {
        char wanted = scalar->scalar.ptr[i];
        if (!starts_character(wanted))
            continue;
        while (at + 1 < end && isspace((unsigned char)source[at]) &&
               !isspace((unsigned char)wanted))
            at++;
        if (i >= offset)
            break;
        if (style == '"' && source[at] == '\\')
            at += escape_length(source[at + 1]);
        else
            at += style == '\'' && source[at] == '\'' ? 2 : 1;
        while (at < end && !starts_character(source[at]))
            at++;
    }
    return yaml_place_after(scalar->place, at < end ? at : end);
}

status yaml_locate(error *err, yaml_place place)
{
    if (!place.file)
        return err->status;
    error_prefix(err, "%s:%u:%u: ", place.file->name, place.line, place.column);

    text line = yaml_line(place);
    size_t line_offset = (size_t)(line.ptr - place.file->source.ptr);
    line.len = text_utf8_prefix(line);
    size_t at = place.offset > line_offset ? place.offset - line_offset : 0;
    at = at < line.len ? at : line.len;
    size_t from = at > SHOWN_BEFORE_BYTES ? text_clip(line, at - SHOWN_BEFORE_BYTES).len : 0;
    text shown = text_clip(text_slice(line, from, line.len), SHOWN_BYTES);
    if (text_trim(shown).len == 0)
        return err->status;

    int indent = 0;
    for (size_t i = from; i < at; i++)
        indent += starts_character(line.ptr[i]);
    return error_append(err, "\n    %.*s\n    %*s^", TEXT_ARGS(shown), indent, "");
}
