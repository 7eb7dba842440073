/* xml_write.c: values as XML, laid out as xml.h says that they are read. */
#include <unicode/utf8.h>

#include "format/xml.h"
#include "value/map.h"

static bool fits_name(UChar32 c, bool is_first)
{
    bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
                     (c >= 0xC0 && c < 0x2000 && c != 0xD7 && c != 0xF7) ||
                     (c >= 0x3041 && c <= 0xD7A3);
    return is_letter || (!is_first && ((c >= '0' && c <= '9') || c == '-' || c == '.' || c == ':'));
}

void xml_write_name(buf *out, text name)
{
    if (name.len == 0 || (name.ptr[0] >= '0' && name.ptr[0] <= '9'))
        buf_add_byte(out, '_');
    for (size_t at = 0; at < name.len;) {
        size_t start = at;
        UChar32 c = 0;
        U8_NEXT((const uint8_t *)name.ptr, at, name.len, c);
        bool fits = fits_name(c, start == 0 && (c < '0' || c > '9'));
        buf_add(out, fits ? text_slice(name, start, at) : TEXT("_"));
    }
}

status xml_write_text(buf *out, text utf8, bool in_attribute, error *err)
{
    static const char *const ESCAPES[UINT8_MAX + 1] = {
        ['&'] = "&amp;",  ['<'] = "&lt;",  ['>'] = "&gt;",   ['"'] = "&quot;",
        ['\r'] = "&#13;", ['\t'] = "&#9;", ['\n'] = "&#10;",
    };
    size_t written = 0;
    for (size_t at = 0; at < utf8.len; at++) {
        uint8_t byte = (uint8_t)utf8.ptr[at];
        bool is_noncharacter = byte == 0xEF && at + 2 < utf8.len && utf8.ptr[at + 1] == '\xBF' &&
                               (uint8_t)utf8.ptr[at + 2] >= 0xBE;
        if ((byte < ' ' && !ESCAPES[byte]) || is_noncharacter)
            return error_set(err, STATUS_INVALID,
                             "XML cannot hold the control character at byte %zu; remove it",
                             at + 1);
        if (!ESCAPES[byte] || (!in_attribute && (byte == '"' || byte == '\t' || byte == '\n')))
            continue;
        buf_add(out, text_slice(utf8, written, at));
        buf_add_string(out, ESCAPES[byte]);
        written = at + 1;
    }
    buf_add(out, text_slice(utf8, written, utf8.len));
    return STATUS_OK;
}

static status write_scalar(buf *out, arena *mem, text key, value scalar, error *err)
{
    text written;
    if (!value_scalar_text(mem, scalar, &written))
        return error_set(err, STATUS_INVALID, "\"%.*s\" must be text, but it is %s", TEXT_ARGS(key),
                         value_kind_name(scalar));
    if (xml_write_text(out, written, text_starts_with(key, TEXT("@")), err) != STATUS_OK)
        return error_prefix(err, "\"%.*s\": ", TEXT_ARGS(key));
    return STATUS_OK;
}

static status write_attributes(buf *out, arena *mem, value map, error *err)
{
    dict used = {0};
    for (size_t i = 0; i < map_count(map); i++) {
        text key = map_key(map, i);
        if (!text_starts_with(key, TEXT("@")) || map_item(map, i).kind == VALUE_NULL)
            continue;
        buf_add_byte(out, ' ');
        size_t start = out->len;
        xml_write_name(out, text_slice(key, 1, key.len));
        void **seen = dict_slot(&used, mem, text_slice(buf_text(out), start, out->len));
        if (*seen)
            return error_set(err, STATUS_INVALID,
                             "\"%.*s\" and another key give one attribute name; rename it",
                             TEXT_ARGS(key));
        *seen = out;
        buf_add(out, TEXT("=\""));
        TRY(write_scalar(out, mem, key, map_item(map, i), err));
        buf_add_byte(out, '"');
    }
    return STATUS_OK;
}

static status write_content(buf *out, arena *mem, text name, value content, error *err)
{
    if (content.kind == VALUE_LIST)
        return xml_write_element(out, mem, TEXT("item"), content, err);
    if (content.kind != VALUE_MAP)
        return write_scalar(out, mem, name, content, err);
    for (size_t i = 0; i < content.len; i++) {
        text key = map_key(content, i);
        if (text_is(key, "#text"))
            TRY(write_scalar(out, mem, key, map_item(content, i), err));
        else if (!text_starts_with(key, TEXT("@")))
            TRY(xml_write_element(out, mem, key, map_item(content, i), err));
    }
    return STATUS_OK;
}

status xml_write_element(buf *out, arena *mem, text name, value content, error *err)
{
    value elements = content.kind == VALUE_LIST ? content : value_list(&content, 1);
    for (size_t i = 0; i < elements.len && !buf_failed(out); i++) {
        buf_add_byte(out, '<');
        xml_write_name(out, name);
        TRY(write_attributes(out, mem, elements.items[i], err));
        buf_add_byte(out, '>');
        TRY(write_content(out, mem, name, elements.items[i], err));
        buf_add(out, TEXT("</"));
        xml_write_name(out, name);
        buf_add_byte(out, '>');
    }
    return STATUS_OK;
}
