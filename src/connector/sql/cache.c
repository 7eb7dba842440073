/* cache.c: keeps results between jobs, each a file named by a hash of what it was made from.
 *
 * A file's modification time says when it was made, and its access time when it was last used.
 * A job holds its own link to a result, so removing one here never troubles a job.
 */
#include <dirent.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "connector/file/storage.h"
#include "connector/source.h"
#include "connector/sql/work.h"
#include "os/file.h"
#include "value/codec.h"
#include "value/map.h"

#define CACHE_BYTES_MAX ((uint64_t)4096 * MIB)

enum {
    CACHE_RESULTS_MAX = 2000
};

typedef struct digest {
    crypto_generichash_state state;
    byte_writer writer;
    buf encoded;
} digest;

typedef struct kept_result {
    const char *path;
    uint64_t size_bytes;
    struct timespec used;
} kept_result;

static status digest_bytes(byte_writer *self, text bytes, error *err)
{
    digest *d = (digest *)((char *)self - offsetof(digest, writer));
    crypto_generichash_update(&d->state, (const unsigned char *)bytes.ptr, bytes.len);
    return STATUS_OK;
}

static status digest_value(void *self, value item, error *err)
{
    digest *d = self;
    buf_truncate(&d->encoded, 0);
    codec_put_value(&d->encoded, item);
    if (buf_failed(&d->encoded))
        return error_set(err, STATUS_TOO_LARGE, "a record is too large for `cache`; remove that");
    return digest_bytes(&d->writer, buf_text(&d->encoded), err);
}

/* A file's bytes say as much as its records, and are quicker to read. */
static status digest_file(context *ctx, digest *d, value file, error *err)
{
    location at;
    byte_reader *in = NULL;
    TRY(digest_value(d, map_with(ctx->mem, file, TEXT("version"), VALUE_NIL), err));
    TRY(location_find(ctx, map_text(file, "path"), &at, err));
    TRY(storage_open_version(ctx, &at, map_text(file, "version"), &in, err));
    status outcome = bytes_copy(in, &d->writer, err);
    bytes_close(in);
    return outcome;
}

static status digest_relation(context *ctx, digest *d, const relation *r, error *err)
{
    value dataset = relation_files(r);
    value files = map_get(dataset, "files");
    value header = r->records.kind == VALUE_STREAM
                       ? map_get(map_get(r->records, "state"), "columns")
                       : VALUE_NIL;
    TRY(digest_value(d,
                     MAP_OF(ctx->mem, {"input", value_text(r->name)}, {"header", header},
                            {"options", map_get(dataset, "options")}),
                     err));
    for (size_t i = 0; i < list_count(files); i++)
        TRY(digest_file(ctx, d, files.items[i], err));
    if (dataset.kind == VALUE_NULL)
        TRY(records_each(ctx, r->records, digest_value, d, err));
    /* No value starts with this byte, so no record can pass for the start of the next input. */
    return digest_bytes(&d->writer, TEXT("\xff"), err);
}

status result_cache_key(sql_work *work, value definition, const char **out, error *err)
{
    arena *mem = work->ctx->mem;
    unsigned char hash[crypto_generichash_BYTES];
    digest d = {.writer = {.write = digest_bytes}, .encoded = buf_make(LIMIT_DOCUMENT_BYTES)};
    crypto_generichash_init(&d.state, NULL, 0, sizeof hash);
    status outcome = digest_value(
        &d, map_with(mem, definition, TEXT("release"), value_string(GALLEY_VERSION)), err);
    for (size_t i = 0; outcome == STATUS_OK && i < work->relation_count; i++)
        outcome = digest_relation(work->ctx, &d, &work->relations[i], err);
    buf_free(&d.encoded);
    TRY(outcome);
    crypto_generichash_final(&d.state, hash, sizeof hash);
    *out = hex_encode(mem, (text){(const char *)hash, sizeof hash}).ptr;
    return STATUS_OK;
}

static const char *cache_folder(context *ctx)
{
    return path_join(ctx->mem, ctx->services->state_folder, "cache/queries");
}

static status link_or_copy(context *ctx, const char *from, const char *to, error *err)
{
    if (link(from, to) == 0)
        return STATUS_OK;
    return storage_copy(ctx, &(location){.store = &LOCAL_STORAGE, .path = from},
                        &(location){.store = &LOCAL_STORAGE, .path = to}, err);
}

static void mark_used(const char *path)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    utimensat(AT_FDCWD, path, times, 0);
}

bool result_cache_fetch(context *ctx, const char *key, const char *path)
{
    const char *kept = path_join(ctx->mem, cache_folder(ctx), key);
    stored_file about;
    error missing;
    if (LOCAL_STORAGE.describe(ctx, kept, &about, &missing) != STATUS_OK ||
        clock_now_us() - about.modified_us > ctx->cache_us)
        return false;
    mark_used(kept);
    return link_or_copy(ctx, kept, path, &missing) == STATUS_OK;
}

static int latest_first(const void *left, const void *right)
{
    struct timespec a = ((const kept_result *)left)->used;
    struct timespec b = ((const kept_result *)right)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec > b.tv_sec ? -1 : 1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static void remove_least_used(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    arena mem = {0};
    kept_result *all = NULL;
    size_t count = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        const char *path = path_join(&mem, folder, entry->d_name);
        struct stat about;
        if (stat(path, &about) == 0 && S_ISREG(about.st_mode))
            arena_push(&mem, all, count,
                       (kept_result){path, (uint64_t)about.st_size, about.st_atim});
    }
    closedir(entries);
    if (all)
        qsort(all, count, sizeof *all, latest_first);
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        total_bytes += all[i].size_bytes;
        if (i >= CACHE_RESULTS_MAX || total_bytes > CACHE_BYTES_MAX)
            unlink(all[i].path);
    }
    arena_free(&mem);
}

status result_cache_keep(context *ctx, const char *key, const char *path, error *err)
{
    stored_file about;
    TRY(LOCAL_STORAGE.describe(ctx, path, &about, err));
    if (about.size_bytes > CACHE_BYTES_MAX)
        return error_set(err, STATUS_TOO_LARGE, "it is larger than the cache's 4 GiB");
    const char *folder = cache_folder(ctx);
    const char *kept = path_join(ctx->mem, folder, key);
    TRY(folder_make(folder, err));
    TRY(file_sync(path, err));
    unlink(kept); /* One that was too old. */
    TRY(link_or_copy(ctx, path, kept, err));
    mark_used(kept);
    remove_least_used(folder);
    return STATUS_OK;
}
