/* charset.c: a stated character encoding as a layer on a byte stream, by iconv. */
#include "format/bytes.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>

#define PIECE_BYTES (16 * KIB)

typedef struct converter {
    iconv_t handle;
    char name[ERROR_CODE_BYTES];
    char waiting[PIECE_BYTES]; /* Input, which may end inside a character. */
    size_t waiting_len;
    char made[4 * PIECE_BYTES + 16]; /* Room for UTF-32 and a byte order mark. */
} converter;

static status converter_open(const char *to, const char *from, const char *name, iconv_t *out,
                             error *err)
{
    /* A slash would let the name ask iconv to drop or replace characters. */
    if (*name && !strchr(name, '/')) {
        *out = iconv_open(to, from);
        if ((intptr_t)*out != -1)
            return STATUS_OK;
    }
    return error_set(err, STATUS_INVALID,
                     "there is no encoding called \"%s\"; use a name such as windows-1252, "
                     "iso-8859-1, utf-16 or shift_jis",
                     name);
}

/* Converts what is waiting. False if it stops at something that cannot be converted. */
static bool convert(converter *c, text *out)
{
    char *from = c->waiting;
    char *to = c->made;
    size_t room = sizeof c->made;
    bool fine = iconv(c->handle, &from, &c->waiting_len, &to, &room) != SIZE_MAX || errno != EILSEQ;
    memmove(c->waiting, from, c->waiting_len);
    *out = (text){c->made, sizeof c->made - room};
    return fine;
}

typedef struct decoding {
    byte_reader base;
    converter c;
    text ready;
} decoding;

static status read_decoded(byte_reader *self, char *into, size_t room_bytes, size_t *count,
                           error *err)
{
    decoding *in = (decoding *)self;
    converter *c = &in->c;
    for (size_t got = 1; in->ready.len == 0 && got > 0;) {
        TRY(bytes_read(self->under, c->waiting + c->waiting_len, PIECE_BYTES - c->waiting_len, &got,
                       err));
        c->waiting_len += got;
        if (!convert(c, &in->ready) || (got == 0 && in->ready.len == 0 && c->waiting_len > 0))
            return error_set(err, STATUS_INVALID,
                             "byte %" PRIu64 " is not text in %s; check `encoding`",
                             self->under->offset - c->waiting_len + 1, c->name);
    }
    *count = in->ready.len < room_bytes ? in->ready.len : room_bytes;
    memcpy(into, in->ready.ptr, *count);
    in->ready = text_slice(in->ready, *count, in->ready.len);
    return STATUS_OK;
}

static void release_decoding(byte_reader *self)
{
    iconv_close(((decoding *)self)->c.handle);
}

status bytes_decode(byte_reader **in, const char *encoding, error *err)
{
    iconv_t handle = NULL;
    TRY(converter_open("UTF-8", encoding, encoding, &handle, err));
    decoding *layer = heap_zeroed(sizeof *layer);
    layer->base = (byte_reader){.read = read_decoded, .release = release_decoding, .under = *in};
    layer->c.handle = handle;
    (void)snprintf(layer->c.name, sizeof layer->c.name, "%s", encoding);
    *in = &layer->base;
    return STATUS_OK;
}

typedef struct encoding_layer {
    byte_writer base;
    converter c;
} encoding_layer;

static status write_encoded(byte_writer *self, text bytes, error *err)
{
    converter *c = &((encoding_layer *)self)->c;
    while (bytes.len > 0) {
        size_t room = PIECE_BYTES - c->waiting_len;
        size_t taken = bytes.len < room ? bytes.len : room;
        memcpy(c->waiting + c->waiting_len, bytes.ptr, taken);
        c->waiting_len += taken;
        bytes = text_slice(bytes, taken, bytes.len);
        text made;
        if (!convert(c, &made))
            return error_set(err, STATUS_INVALID,
                             "%s has no way to write the start of `%.*s`; leave out `encoding` to "
                             "write UTF-8",
                             c->name, TEXT_ARGS(text_clip((text){c->waiting, c->waiting_len}, 8)));
        TRY(self->under->write(self->under, made, err));
    }
    return STATUS_OK;
}

static void release_encoding(byte_writer *self)
{
    iconv_close(((encoding_layer *)self)->c.handle);
}

status bytes_encode(byte_writer **out, const char *encoding, error *err)
{
    iconv_t handle = NULL;
    TRY(converter_open(encoding, "UTF-8", encoding, &handle, err));
    encoding_layer *layer = heap_zeroed(sizeof *layer);
    layer->base = (byte_writer){.write = write_encoded, .release = release_encoding, .under = *out};
    layer->c.handle = handle;
    (void)snprintf(layer->c.name, sizeof layer->c.name, "%s", encoding);
    *out = &layer->base;
    return STATUS_OK;
}
