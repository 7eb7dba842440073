/* formats.c: the table of file formats, and the options that reading and writing share. */
#include "connector/file/formats.h"

#include "value/map.h"

static const file_format FORMATS[] = {
    {.name = "csv",
     .extensions = "csv ",
     .open_decoder = decoder_open_csv,
     .open_encoder = encoder_open_csv,
     .holds_records = true},
    {.name = "tsv",
     .extensions = "tsv tab ",
     .open_decoder = decoder_open_tsv,
     .open_encoder = encoder_open_tsv,
     .holds_records = true},
    {.name = "json",
     .extensions = "json ",
     .open_decoder = decoder_open_json,
     .open_encoder = encoder_open_json,
     .holds_records = true},
    {.name = "jsonl",
     .extensions = "jsonl ndjson ",
     .open_decoder = decoder_open_jsonl,
     .open_encoder = encoder_open_jsonl,
     .holds_records = true},
    {.name = "xlsx",
     .extensions = "xlsx xlsm xls ",
     .open_decoder = decoder_open_xlsx,
     .open_encoder = encoder_open_xlsx,
     .holds_records = true,
     .is_binary = true},
    {.name = "xml",
     .extensions = "xml ",
     .open_decoder = decoder_open_xml,
     .open_encoder = encoder_open_xml,
     .holds_records = true},
    {.name = "text",
     .extensions = "txt md html ",
     .open_decoder = decoder_open_text,
     .open_encoder = encoder_open_text},
    {.name = "lines",
     .extensions = "log ",
     .open_decoder = decoder_open_lines,
     .open_encoder = encoder_open_text},
    {.name = "bytes",
     .extensions = "",
     .open_decoder = decoder_open_bytes,
     .open_encoder = encoder_open_bytes,
     .is_binary = true},
};

const char *const FORMAT_NAMES[] = {"csv", "tsv",  "json",  "jsonl", "xlsx",
                                    "xml", "text", "lines", "bytes", NULL};
const char *const COMPRESSION_NAMES[] = {"none", "gzip", "zip", NULL};

static text extension_of(text path)
{
    const char *dot = memrchr(path.ptr, '.', path.len);
    text extension = text_slice(path, dot ? (size_t)(dot - path.ptr) + 1 : path.len, path.len);
    return memchr(extension.ptr, '/', extension.len) ? TEXT("") : extension;
}

compression compression_choose(value options, const char *path)
{
    text given = map_text(options, "compression");
    text name = given.len ? given : extension_of(text_of(path));
    if (text_equal_nocase(name, TEXT("gz")) || text_equal_nocase(name, TEXT("gzip")))
        return COMPRESSION_GZIP;
    return text_equal_nocase(name, TEXT("zip")) ? COMPRESSION_ZIP : COMPRESSION_NONE;
}

text compression_strip(const char *path)
{
    text name = text_of(path);
    if (compression_choose(VALUE_NIL, path) != COMPRESSION_NONE)
        name.len -= extension_of(name).len + 1;
    return name;
}

const file_format *format_find(value options, const char *path)
{
    text given = map_text(options, "format");
    text extension = extension_of(compression_strip(path));
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (text_is(given, FORMATS[i].name))
            return &FORMATS[i];
        for (text rest = text_of(FORMATS[i].extensions); given.len == 0 && rest.len > 0;)
            if (text_equal_nocase(text_cut(&rest, ' '), extension))
                return &FORMATS[i];
    }
    return NULL;
}

status format_choose(value options, const char *path, const file_format **out, error *err)
{
    *out = format_find(options, path);
    if (*out)
        return STATUS_OK;
    error_format(err, STATUS_INVALID, "its name does not tell its format; set `format` to one of");
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        error_append(err, "%s %s", i ? "," : "", FORMATS[i].name);
    return STATUS_INVALID;
}

uint64_t expansion_choose(value options)
{
    int64_t ratio = map_int(options, "max_expansion", EXPANSION_RATIO_DEFAULT);
    return ratio > 0 ? (uint64_t)ratio : 0;
}

const char *encoding_choose(arena *mem, value options, const file_format *format)
{
    text name = map_text(options, "encoding");
    bool is_utf8 = name.len == 0 || text_is(key_loosen(mem, name), "utf8");
    return is_utf8 || format->is_binary ? NULL : text_string(mem, name);
}

bool separator_is_valid(char separator)
{
    return separator > 0 && (separator < ' ' || strchr(" ,;:|^~!#$%&*/@\\", separator)) &&
           separator != '\n' && separator != '\r';
}

status separator_of(value options, char *out, error *err)
{
    text given = map_text(options, "separator");
    if (text_equal_nocase(given, TEXT("tab")) || text_is(given, "\\t"))
        given = TEXT("\t");
    if (given.len == 0)
        return STATUS_OK;
    if (given.len > 1 || !separator_is_valid(given.ptr[0]))
        return error_set(err, STATUS_INVALID,
                         "`separator` must be one mark, such as \";\" or \"|\", or the word tab");
    *out = given.ptr[0];
    return STATUS_OK;
}

const char *separator_name(arena *mem, char separator)
{
    return separator == '\t' ? "tab" : string_format(mem, "%c", separator);
}
