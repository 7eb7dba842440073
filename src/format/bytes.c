/* bytes.c: what all byte streams share, and the two at the bottom: files and memory. */
#include "format/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"

status bytes_read(byte_reader *in, char *into, size_t room_bytes, size_t *count, error *err)
{
    size_t filled = 0;
    for (size_t got = 1; got > 0 && filled < room_bytes; filled += got) {
        TRY(in->read(in, into + filled, room_bytes - filled, &got, err));
        in->offset += got;
    }
    *count = filled;
    return STATUS_OK;
}

status bytes_seek(byte_reader *in, uint64_t offset, error *err)
{
    if (in->seek) {
        TRY(in->seek(in, offset, err));
        in->offset = offset;
    }
    char ignored[32 * KIB];
    while (in->offset < offset) {
        uint64_t left = offset - in->offset;
        size_t count = 0;
        TRY(bytes_read(in, ignored, left < sizeof ignored ? left : sizeof ignored, &count, err));
        if (count == 0)
            return error_set(err, STATUS_CONFLICT, "it is shorter than when it was last read");
    }
    return STATUS_OK;
}

void bytes_close(byte_reader *in)
{
    while (in) {
        byte_reader *under = in->under;
        if (in->release)
            in->release(in);
        free(in);
        in = under;
    }
}

status bytes_check_expansion(uint64_t expanded_bytes, uint64_t packed_bytes, uint64_t ratio_max,
                             error *err)
{
    if (expanded_bytes <= EXPANSION_FREE_BYTES || expanded_bytes / (packed_bytes + 1) < ratio_max)
        return STATUS_OK;
    return error_set(err, STATUS_TOO_LARGE,
                     "it expands to more than %" PRIu64 " times its size and past %zu MiB; "
                     "if you trust it, raise `max_expansion`",
                     ratio_max, EXPANSION_FREE_BYTES / MIB);
}

/* Both of these read at `offset`, so there is nothing more to do. */
static status seek_by_offset(byte_reader *self, uint64_t offset, error *err)
{
    return STATUS_OK;
}

typedef struct file_reader {
    byte_reader base;
    int fd;
} file_reader;

static status read_file(byte_reader *self, char *into, size_t room_bytes, size_t *count, error *err)
{
    ssize_t got = 0;
    do
        got = pread(((file_reader *)self)->fd, into, room_bytes, (off_t)self->offset);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return error_system(err, "cannot read");
    *count = (size_t)got;
    return STATUS_OK;
}

static void release_file(byte_reader *self)
{
    close(((file_reader *)self)->fd);
}

status bytes_from_file(const char *path, byte_reader **out, error *err)
{
    /* Opening a pipe would otherwise wait for its writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_system(err, "cannot open %s", path);
    struct stat facts;
    if (fstat(fd, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        close(fd);
        return error_set(err, STATUS_INVALID,
                         "%s is not a plain file, so a retry could not read it again; "
                         "save it to a file first",
                         path);
    }
    file_reader *file = heap_zeroed(sizeof *file);
    file->base = (byte_reader){.read = read_file,
                               .seek = seek_by_offset,
                               .release = release_file,
                               .size_bytes = (uint64_t)facts.st_size};
    file->fd = fd;
    *out = &file->base;
    return STATUS_OK;
}

typedef struct text_reader {
    byte_reader base;
    text all;
} text_reader;

static status read_text(byte_reader *self, char *into, size_t room_bytes, size_t *count, error *err)
{
    text all = ((text_reader *)self)->all;
    size_t left = self->offset < all.len ? all.len - self->offset : 0;
    *count = left < room_bytes ? left : room_bytes;
    if (*count > 0)
        memcpy(into, all.ptr + self->offset, *count);
    return STATUS_OK;
}

byte_reader *bytes_from_text(text borrowed)
{
    text_reader *in = heap_zeroed(sizeof *in);
    in->base = (byte_reader){.read = read_text, .seek = seek_by_offset, .size_bytes = borrowed.len};
    in->all = borrowed;
    return &in->base;
}

status bytes_finish(byte_writer *out, status outcome, error *err)
{
    while (out) {
        byte_writer *under = out->under;
        if (outcome == STATUS_OK && out->finish)
            outcome = out->finish(out, err);
        if (out->release)
            out->release(out);
        free(out);
        out = under;
    }
    return outcome;
}

typedef struct file_writer {
    byte_writer base;
    arena mem;
    draft file;
    bool settled;
} file_writer;

static status write_file(byte_writer *self, text bytes, error *err)
{
    const draft *file = &((file_writer *)self)->file;
    return file_write_all(file->fd, file->path, bytes, err);
}

static status finish_file(byte_writer *self, error *err)
{
    file_writer *out = (file_writer *)self;
    out->settled = true;
    return draft_publish(&out->file, err);
}

static void release_draft(byte_writer *self)
{
    file_writer *out = (file_writer *)self;
    if (!out->settled)
        draft_discard(&out->file);
    arena_free(&out->mem);
}

status bytes_to_file(const char *path, byte_writer **out, error *err)
{
    file_writer *made = heap_zeroed(sizeof *made);
    made->base =
        (byte_writer){.write = write_file, .finish = finish_file, .release = release_draft};
    status outcome = draft_open(&made->mem, path, &made->file, err);
    if (outcome != STATUS_OK) {
        arena_free(&made->mem);
        free(made);
        return outcome;
    }
    *out = &made->base;
    return STATUS_OK;
}

typedef struct buf_writer {
    byte_writer base;
    buf *into;
} buf_writer;

static status too_large(const buf *full, error *err)
{
    return error_set(err, STATUS_TOO_LARGE,
                     "it is larger than the %zu MiB that may be held at once; handle it in parts",
                     full->limit_bytes / MIB);
}

static status write_buf(byte_writer *self, text bytes, error *err)
{
    buf *into = ((buf_writer *)self)->into;
    buf_add(into, bytes);
    return buf_failed(into) ? too_large(into, err) : STATUS_OK;
}

byte_writer *bytes_to_buf(buf *borrowed)
{
    buf_writer *out = heap_zeroed(sizeof *out);
    *out = (buf_writer){.base.write = write_buf, .into = borrowed};
    return &out->base;
}

status bytes_drain(byte_writer *out, buf *pending, size_t at_least_bytes, error *err)
{
    if (buf_failed(pending))
        return too_large(pending, err);
    if (pending->len == 0 || pending->len < at_least_bytes)
        return STATUS_OK;
    TRY(out->write(out, buf_text(pending), err));
    buf_truncate(pending, 0);
    return STATUS_OK;
}

status bytes_copy(byte_reader *in, byte_writer *out, error *err)
{
    char piece[64 * KIB];
    for (;;) {
        size_t count = 0;
        TRY(bytes_read(in, piece, sizeof piece, &count, err));
        if (count == 0)
            return STATUS_OK;
        TRY(out->write(out, (text){piece, count}, err));
    }
}
