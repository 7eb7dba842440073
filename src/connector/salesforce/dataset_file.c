/* dataset_file.c: turns records into the gzip file that an upload is cut from.
 *
 * The file comes before any call, for three reasons: the metadata must describe every row, a bad
 * row should not use up one of the day's uploads, and a resumed upload needs the very same bytes.
 */
#include "connector/salesforce/dataset_file.h"

#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/limits.h"
#include "connector/salesforce/dataset_columns.h"
#include "os/file.h"
#include "value/map.h"

#define UPLOAD_BYTES_MAX (UINT64_C(40) * 1000 * 1000 * 1000) /* Salesforce's, before gzip. */
#define KEYED_ROWS_MAX 100000000                             /* Each holds 16 bytes of memory. */

/* With 96 bits, the odds that any two of 100 million keys collide are below one in 10^13. */
typedef struct keyed_row {
    unsigned char digest[12];
    uint32_t row;
} keyed_row;

typedef struct gzip_draft {
    draft file;
    gzFile stream;
} gzip_draft;

typedef struct packer {
    context *ctx;
    value inputs;
    sf_columns columns;
    arena scratch;
    buf lines;
    gzip_draft out;
    uint64_t rows, bytes;
    buf keys; /* Of keyed_row. */
    unsigned char secret[crypto_shorthash_siphashx24_KEYBYTES];
} packer;

static status gzip_open(arena *mem, const char *path, gzip_draft *out, error *err)
{
    TRY(draft_open(mem, path, &out->file, err));
    /* The fastest level: higher ones take several times as long to save a tenth. */
    out->stream = gzdopen(dup(out->file.fd), "wb1");
    if (out->stream)
        return STATUS_OK;
    status outcome = error_system(err, "cannot write %s", path);
    draft_discard(&out->file);
    return outcome;
}

static status gzip_write(gzip_draft *out, text bytes, error *err)
{
    if (bytes.len && gzwrite(out->stream, bytes.ptr, (unsigned)bytes.len) == 0)
        return error_system(err, "cannot write %s", out->file.path);
    return STATUS_OK;
}

/* Publishes the file if `outcome` is good, and else discards it. */
static status gzip_close(gzip_draft *out, status outcome, error *err)
{
    if (gzclose(out->stream) != Z_OK && outcome == STATUS_OK)
        outcome = error_system(err, "cannot write %s", out->file.path);
    if (outcome == STATUS_OK)
        return draft_publish(&out->file, err);
    draft_discard(&out->file);
    return outcome;
}

static status flush_lines(packer *p, error *err)
{
    p->bytes += p->lines.len;
    if (buf_failed(&p->lines) || p->bytes > UPLOAD_BYTES_MAX)
        return error_set(
            err, STATUS_TOO_LARGE,
            "the rows are over the 40 GB that one upload takes; split them, and append the rest");
    TRY(gzip_write(&p->out, buf_text(&p->lines), err));
    buf_truncate(&p->lines, 0);
    return STATUS_OK;
}

static status note_key(packer *p, text key, error *err)
{
    if (key.len == 0)
        return error_set(err, STATUS_INVALID, "its key is blank; every row needs one");
    unsigned char digest[crypto_shorthash_siphashx24_BYTES];
    crypto_shorthash_siphashx24(digest, (const unsigned char *)key.ptr, key.len, p->secret);
    keyed_row keyed = {.row = (uint32_t)p->rows};
    memcpy(keyed.digest, digest, sizeof keyed.digest);
    buf_add(&p->keys, (text){(const char *)&keyed, sizeof keyed});
    if (buf_failed(&p->keys))
        return error_set(err, STATUS_TOO_LARGE,
                         "an upload with a key takes at most %d rows; split it", KEYED_ROWS_MAX);
    return STATUS_OK;
}

static status add_record(void *self, value record, error *err)
{
    packer *p = self;
    if (p->rows++ == 0) {
        TRY(sf_columns_make(p->ctx->mem, record, map_get(p->inputs, "columns"),
                            map_text(p->inputs, "key"), &p->columns, err));
        sf_columns_write_header(&p->columns, &p->lines);
    }
    arena_reset(&p->scratch);
    text key = {0};
    if (sf_columns_write_row(&p->columns, &p->scratch, record, &p->lines, &key, err) != STATUS_OK ||
        (p->columns.key != TEXT_ABSENT && note_key(p, key, err) != STATUS_OK))
        return error_prefix(
            err, "nothing was uploaded, because of record %llu: ", (unsigned long long)p->rows);
    return p->lines.len >= PAGE_BYTES || buf_failed(&p->lines) ? flush_lines(p, err) : STATUS_OK;
}

static int compare_keyed(const void *left, const void *right)
{
    const keyed_row *a = left;
    const keyed_row *b = right;
    int order = memcmp(a->digest, b->digest, sizeof a->digest);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

/* Sets the bit of each row, counted from 1, whose key a later row has. Gives their number. */
static uint64_t find_superseded(packer *p, uint8_t *bits)
{
    keyed_row *keys = (keyed_row *)p->keys.bytes;
    size_t count = p->keys.len / sizeof *keys;
    qsort(keys, count, sizeof *keys, compare_keyed);
    uint64_t found = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        if (memcmp(keys[i].digest, keys[i + 1].digest, sizeof keys->digest) == 0) {
            bits[keys[i].row / 8] |= (uint8_t)(1U << keys[i].row % 8);
            found++;
        }
    }
    return found;
}

static status copy_rows(arena *mem, gzFile in, const uint8_t *dropped, gzip_draft *out, error *err)
{
    char *bytes = arena_alloc(mem, PAGE_BYTES);
    uint64_t row = 0; /* The header. */
    bool quoted = false;
    int count = 0;
    while ((count = gzread(in, bytes, PAGE_BYTES)) > 0) {
        size_t kept = 0;
        for (int i = 0; i < count; i++) {
            char byte = bytes[i];
            if (!(dropped[row / 8] & 1U << row % 8))
                bytes[kept++] = byte;
            quoted ^= byte == '"';
            row += byte == '\n' && !quoted;
        }
        TRY(gzip_write(out, (text){bytes, kept}, err));
    }
    return count == 0 ? STATUS_OK : error_system(err, "cannot read %s back", out->file.path);
}

/* One repeated key would fail the whole upload, and only after Salesforce had accepted it. */
static status drop_superseded(packer *p, const char *path, uint64_t *count, error *err)
{
    uint8_t *dropped = arena_zeroed(p->ctx->mem, p->rows / 8 + 2);
    *count = find_superseded(p, dropped);
    if (*count == 0)
        return STATUS_OK;
    gzFile in = gzopen(path, "rbe");
    if (!in)
        return error_system(err, "cannot read %s back", path);
    gzip_draft out;
    status outcome = gzip_open(p->ctx->mem, path, &out, err);
    if (outcome == STATUS_OK)
        outcome = gzip_close(&out, copy_rows(p->ctx->mem, in, dropped, &out, err), err);
    gzclose(in);
    return outcome;
}

static status pack(packer *p, const char *path, value *out, error *err)
{
    arena *mem = p->ctx->mem;
    TRY(gzip_open(mem, path, &p->out, err));
    status outcome = records_each(p->ctx, map_get(p->inputs, "records"), add_record, p, err);
    TRY(gzip_close(&p->out, outcome == STATUS_OK ? flush_lines(p, err) : outcome, err));
    uint64_t duplicates = 0;
    if (p->keys.len)
        TRY(drop_superseded(p, path, &duplicates, err));
    value metadata =
        p->rows ? sf_columns_metadata(&p->columns, map_text(p->inputs, "dataset")) : VALUE_NIL;
    *out = MAP_OF(mem, {"rows", value_int(mem, (int64_t)(p->rows - duplicates))},
                  {"duplicates", value_int(mem, (int64_t)duplicates)}, {"metadata", metadata});
    return STATUS_OK;
}

status sf_dataset_file_write(context *ctx, value inputs, const char *path, value *out, error *err)
{
    packer p = {.ctx = ctx,
                .inputs = inputs,
                .lines = buf_make(LIMIT_DOCUMENT_BYTES),
                .keys = buf_make(KEYED_ROWS_MAX * sizeof(keyed_row))};
    randombytes_buf(p.secret, sizeof p.secret);
    status outcome = pack(&p, path, out, err);
    buf_free(&p.lines);
    buf_free(&p.keys);
    arena_free(&p.scratch);
    return outcome;
}
