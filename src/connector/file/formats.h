/* formats.h: the file formats, and how a file's name and a step's options choose one. */
#pragma once

#include "connector/file/decoder.h"
#include "connector/file/encoder.h"

typedef struct file_format {
    const char *name;
    const char *extensions; /* Each followed by a space. */
    status (*open_decoder)(decoder *self, error *err);
    status (*open_encoder)(encoder *self, error *err);
    bool holds_records; /* Such files are taken from a folder or an archive. */
    bool is_binary;     /* `encoding` does not apply. */
} file_format;

typedef enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZIP,
} compression;

extern const char *const FORMAT_NAMES[];
extern const char *const COMPRESSION_NAMES[];

/* By `format`, else by the extension before any .gz or .zip; NULL if neither tells. */
const file_format *format_find(value options, const char *path);
status format_choose(value options, const char *path, const file_format **out, error *err);

compression compression_choose(value options, const char *path);

/* The name without .gz or .zip. */
text compression_strip(const char *path);

/* The ratio for bytes_check_expansion. */
uint64_t expansion_choose(value options);

/* NULL for UTF-8. */
const char *encoding_choose(arena *mem, value options, const file_format *format);

/* Leaves `*out` as it is unless `separator` is given. */
status separator_of(value options, char *out, error *err);
bool separator_is_valid(char separator);
const char *separator_name(arena *mem, char separator);
