/* zip.h: the members of a zip archive as byte streams. */
#pragma once

#include "format/bytes.h"

enum {
    ZIP_MEMBERS_MAX = 100000
};

typedef struct zip_member {
    const char *name;
    size_t index;
    uint64_t size_bytes;
} zip_member;

/* The files in `archive`, which must be able to seek. Refuses one that says it expands too far. */
status zip_list(byte_reader *archive, arena *mem, uint64_t ratio_max, zip_member **out,
                size_t *count, error *err);

/* Borrows `archive`, which serves one member at a time. */
status zip_open(byte_reader *archive, size_t index, uint64_t ratio_max, byte_reader **out,
                error *err);

/* Puts a layer on `*out`; what is written to it goes into the member last begun. Spreadsheet
 * programs refuse the zip64 headers that `may_pass_4_gib` needs. */
status bytes_zip(byte_writer **out, bool may_pass_4_gib, error *err);
status zip_begin_member(byte_writer *zip, const char *name, error *err);
