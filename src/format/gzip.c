/* gzip.c: gzip as a layer on a byte stream. */
#include "format/bytes.h"

#include <assert.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW = MAX_WBITS + 16, /* How zlib is asked for gzip's framing. */
    MEMORY_LEVEL = 8,
};

typedef struct gunzip {
    byte_reader base;
    z_stream zlib;
    uint64_t ratio_max;
    bool between_members;
    char packed[64 * KIB];
} gunzip;

static status read_gunzip(byte_reader *self, char *into, size_t room_bytes, size_t *count,
                          error *err)
{
    gunzip *in = (gunzip *)self;
    z_stream *zlib = &in->zlib;
    uInt room = (uInt)(room_bytes < MIB ? room_bytes : MIB);
    zlib->next_out = (Bytef *)into;
    zlib->avail_out = room;
    while (zlib->avail_out == room) {
        size_t got = zlib->avail_in;
        if (got == 0) {
            TRY(bytes_read(self->under, in->packed, sizeof in->packed, &got, err));
            zlib->next_in = (const Bytef *)in->packed;
            zlib->avail_in = (uInt)got;
        }
        if (got == 0 && in->between_members)
            break;
        int result = inflate(zlib, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END)
            return error_set(err, STATUS_INVALID, "it is not whole gzip data (%s); fetch it again",
                             zlib->msg ? zlib->msg : "it is cut short");
        /* Files joined with `cat` are one gzip file too. */
        in->between_members = result == Z_STREAM_END;
        if (in->between_members)
            inflateReset(zlib);
    }
    *count = room - zlib->avail_out;
    return bytes_check_expansion(self->offset + *count, self->under->offset, in->ratio_max, err);
}

static void release_gunzip(byte_reader *self)
{
    inflateEnd(&((gunzip *)self)->zlib);
}

void bytes_gunzip(byte_reader **in, uint64_t ratio_max)
{
    gunzip *layer = heap_zeroed(sizeof *layer);
    layer->base = (byte_reader){.read = read_gunzip, .release = release_gunzip, .under = *in};
    layer->ratio_max = ratio_max;
    int result = inflateInit2(&layer->zlib, GZIP_WINDOW);
    assert(result == Z_OK);
    *in = &layer->base;
}

typedef struct gzip {
    byte_writer base;
    z_stream zlib;
} gzip;

static status pack(byte_writer *self, text bytes, int flush, error *err)
{
    z_stream *zlib = &((gzip *)self)->zlib;
    zlib->next_in = (const Bytef *)bytes.ptr;
    zlib->avail_in = (uInt)bytes.len;
    char packed[64 * KIB];
    do {
        zlib->next_out = (Bytef *)packed;
        zlib->avail_out = sizeof packed;
        deflate(zlib, flush);
        TRY(self->under->write(self->under, (text){packed, sizeof packed - zlib->avail_out}, err));
    } while (zlib->avail_out == 0);
    return STATUS_OK;
}

static status write_gzip(byte_writer *self, text bytes, error *err)
{
    return pack(self, bytes, Z_NO_FLUSH, err);
}

static status finish_gzip(byte_writer *self, error *err)
{
    return pack(self, TEXT(""), Z_FINISH, err);
}

static void release_gzip(byte_writer *self)
{
    deflateEnd(&((gzip *)self)->zlib);
}

void bytes_gzip(byte_writer **out)
{
    gzip *layer = heap_zeroed(sizeof *layer);
    layer->base = (byte_writer){
        .write = write_gzip, .finish = finish_gzip, .release = release_gzip, .under = *out};
    int result = deflateInit2(&layer->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
                              MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    assert(result == Z_OK);
    *out = &layer->base;
}
