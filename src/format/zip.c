/* zip.c: libarchive, reading from and writing to our byte streams. */
#include "format/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static locale_t utf8_locale;

static void make_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* libarchive spells names in the thread's locale. Give the result back to uselocale. */
static locale_t use_utf8(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_utf8_locale);
    return uselocale(utf8_locale);
}

typedef struct unzip {
    byte_reader base;
    struct archive *library;
    byte_reader *archive;
    uint64_t ratio_max;
    error below; /* A failure of `archive`. */
    char packed[64 * KIB];
} unzip;

static la_ssize_t supply(struct archive *library, void *self, const void **bytes)
{
    unzip *z = self;
    size_t count = 0;
    *bytes = z->packed;
    if (bytes_read(z->archive, z->packed, sizeof z->packed, &count, &z->below) != STATUS_OK)
        return ARCHIVE_FATAL;
    return (la_ssize_t)count;
}

static la_int64_t seek(struct archive *library, void *self, la_int64_t offset, int whence)
{
    unzip *z = self;
    if (whence != SEEK_SET)
        offset += (la_int64_t)(whence == SEEK_CUR ? z->archive->offset : z->archive->size_bytes);
    if (offset < 0 || bytes_seek(z->archive, (uint64_t)offset, &z->below) != STATUS_OK)
        return ARCHIVE_FATAL;
    return offset;
}

static status explain(unzip *z, error *err)
{
    if (z->below.status != STATUS_OK) {
        *err = z->below;
        return err->status == STATUS_OK ? STATUS_IO : err->status;
    }
    return error_set(err, STATUS_INVALID,
                     "it cannot be read as a zip archive (%.*s); fetch or save it again, with no "
                     "password",
                     TEXT_ARGS(text_trim(text_of(archive_error_string(z->library)))));
}

static status read_member(byte_reader *self, char *into, size_t room_bytes, size_t *count,
                          error *err)
{
    unzip *z = (unzip *)self;
    la_ssize_t got = archive_read_data(z->library, into, room_bytes);
    if (got < 0)
        return explain(z, err);
    *count = (size_t)got;
    /* The sizes that an archive states may be false. */
    return bytes_check_expansion(self->offset + *count, z->archive->size_bytes, z->ratio_max, err);
}

static void release_unzip(byte_reader *self)
{
    archive_read_free(((unzip *)self)->library);
}

static unzip *unzip_make(byte_reader *archive, uint64_t ratio_max)
{
    unzip *z = heap_zeroed(sizeof *z);
    z->base = (byte_reader){.read = read_member, .release = release_unzip};
    z->archive = archive;
    z->ratio_max = ratio_max;
    z->library = archive_read_new();
    archive_read_support_format_zip_seekable(z->library);
    archive_read_set_read_callback(z->library, supply);
    archive_read_set_seek_callback(z->library, seek);
    archive_read_set_callback_data(z->library, z);
    return z;
}

static status unzip_start(unzip *z, error *err)
{
    TRY(bytes_seek(z->archive, 0, err));
    return archive_read_open1(z->library) == ARCHIVE_OK ? STATUS_OK : explain(z, err);
}

/* A name as UTF-8, with any other bytes spelt %XX. */
static const char *tidy_name(arena *mem, const char *name)
{
    buf tidy = buf_make(MIB);
    for (text rest = text_of(name); rest.len > 0;) {
        size_t valid = text_utf8_prefix(rest);
        buf_add(&tidy, text_slice(rest, 0, valid));
        if (valid < rest.len)
            buf_format(&tidy, "%%%02X", (uint8_t)rest.ptr[valid++]);
        rest = text_slice(rest, valid, rest.len);
    }
    return buf_take(&tidy, mem).ptr;
}

static status list_members(unzip *z, arena *mem, zip_member **out, size_t *count, error *err)
{
    TRY(unzip_start(z, err));
    uint64_t total_bytes = 0;
    for (size_t index = 0; index < ZIP_MEMBERS_MAX; index++) {
        struct archive_entry *entry = NULL;
        int result = archive_read_next_header(z->library, &entry);
        if (result == ARCHIVE_EOF)
            return STATUS_OK;
        if (result < ARCHIVE_WARN)
            return explain(z, err);
        uint64_t size_bytes = (uint64_t)archive_entry_size(entry);
        TRY(bytes_check_expansion(size_bytes, z->archive->size_bytes, z->ratio_max, err));
        total_bytes += size_bytes;
        TRY(bytes_check_expansion(total_bytes, z->archive->size_bytes, z->ratio_max, err));
        if (archive_entry_filetype(entry) == AE_IFREG)
            arena_push(mem, *out, *count,
                       (zip_member){.name = tidy_name(mem, archive_entry_pathname(entry)),
                                    .index = index,
                                    .size_bytes = size_bytes});
    }
    return error_set(err, STATUS_TOO_LARGE, "it has more than %d members; split it",
                     ZIP_MEMBERS_MAX);
}

status zip_list(byte_reader *archive, arena *mem, uint64_t ratio_max, zip_member **out,
                size_t *count, error *err)
{
    *out = NULL;
    *count = 0;
    locale_t before = use_utf8();
    unzip *z = unzip_make(archive, ratio_max);
    status outcome = list_members(z, mem, out, count, err);
    bytes_close(&z->base);
    uselocale(before);
    return outcome;
}

status zip_open(byte_reader *archive, size_t index, uint64_t ratio_max, byte_reader **out,
                error *err)
{
    unzip *z = unzip_make(archive, ratio_max);
    status outcome = unzip_start(z, err);
    for (size_t at = 0; outcome == STATUS_OK && at <= index; at++) {
        struct archive_entry *entry = NULL;
        int result = archive_read_next_header(z->library, &entry);
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            outcome = explain(z, err);
    }
    if (outcome == STATUS_OK)
        *out = &z->base;
    else
        bytes_close(&z->base);
    return outcome;
}

typedef struct zipper {
    byte_writer base;
    struct archive *library;
    error below;
} zipper;

static la_ssize_t deliver(struct archive *library, void *self, const void *bytes, size_t len)
{
    zipper *z = self;
    byte_writer *under = z->base.under;
    return under->write(under, (text){bytes, len}, &z->below) == STATUS_OK ? (la_ssize_t)len : -1;
}

static status check_written(const zipper *z, bool fine, error *err)
{
    if (z->below.status != STATUS_OK) {
        *err = z->below;
        return z->below.status;
    }
    if (fine)
        return STATUS_OK;
    return error_set(err, STATUS_INVALID, "cannot make the zip archive: %.*s",
                     TEXT_ARGS(text_of(archive_error_string(z->library))));
}

static status write_member(byte_writer *self, text bytes, error *err)
{
    zipper *z = (zipper *)self;
    return check_written(
        z, bytes.len == 0 || archive_write_data(z->library, bytes.ptr, bytes.len) >= 0, err);
}

static status finish_zip(byte_writer *self, error *err)
{
    zipper *z = (zipper *)self;
    return check_written(z, archive_write_close(z->library) == ARCHIVE_OK, err);
}

static void release_zipper(byte_writer *self)
{
    archive_write_free(((zipper *)self)->library);
}

status bytes_zip(byte_writer **out, bool may_pass_4_gib, error *err)
{
    zipper *z = heap_zeroed(sizeof *z);
    z->base = (byte_writer){
        .write = write_member, .finish = finish_zip, .release = release_zipper, .under = *out};
    *out = &z->base;
    z->library = archive_write_new();
    archive_write_set_format_zip(z->library);
    archive_write_set_bytes_in_last_block(z->library, 1);
    if (!may_pass_4_gib)
        archive_write_set_format_option(z->library, "zip", "zip64", NULL);
    return check_written(z, archive_write_open(z->library, z, NULL, deliver, NULL) == ARCHIVE_OK,
                         err);
}

status zip_begin_member(byte_writer *zip, const char *name, error *err)
{
    zipper *z = (zipper *)zip;
    locale_t before = use_utf8();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_mtime(entry, time(NULL), 0);
    int result = archive_write_header(z->library, entry);
    archive_entry_free(entry);
    uselocale(before);
    return check_written(z, result >= ARCHIVE_WARN, err);
}
