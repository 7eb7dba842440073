/* storage.h: where files are kept. The file actions reach bytes only through this, so another kind
 * of place (s3://, sftp://) needs only a `storage` and a line in storage.c. */
#pragma once

#include "connector/context.h"
#include "format/bytes.h"

typedef struct stored_file {
    const char *path;
    uint64_t size_bytes;
    int64_t modified_us;
    bool is_folder;
} stored_file;

/* Paths are as `resolve` gives them, and errors name them. Results are in ctx->mem. */
typedef struct storage {
    const char *scheme; /* "s3://"; empty for this machine's files. */
    const char *(*resolve)(context *ctx, const char *path); /* One spelling for each file. */
    status (*describe)(context *ctx, const char *path, stored_file *out, error *err);
    /* What is directly in the folder, in any order. */
    status (*list)(context *ctx, const char *folder, stored_file **out, size_t *count, error *err);
    /* The reader outlives `ctx`. Zip archives and workbooks need it to seek. */
    status (*open)(context *ctx, const char *path, byte_reader **out, error *err);
    /* The file must appear whole when the writer is finished, and not before. */
    status (*create)(context *ctx, const char *path, byte_writer **out, error *err);
    status (*remove)(context *ctx, const char *path, error *err);

    /* Optional. */
    status (*pin)(context *ctx, const char *path, error *err);
    /* Gives the file at `from` the name `to` as well, without copying, or returns false. `from`
     * is on this machine. */
    bool (*link)(context *ctx, const char *from, const char *to);
} storage;

extern const storage LOCAL_STORAGE;

typedef struct location {
    const storage *store;
    const char *path;
    const char *name; /* For messages and records: relative to the workspace, if it is inside. */
} location;

status location_find(context *ctx, text path, location *out, error *err);
