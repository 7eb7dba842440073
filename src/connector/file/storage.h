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
    /* Replaces `to` in one step, or returns false. */
    bool (*rename)(context *ctx, const char *from, const char *to);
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

/* Names one state of one file. */
const char *stored_file_version(arena *mem, const stored_file *file);

/* Before a job moves or deletes a file: keeps it in the job's folder, where a stream that the job
 * made of it will find it. */
status storage_keep_for_job(context *ctx, const location *at, const stored_file *file, error *err);

/* Before a job replaces a file: if the job has read it, keeps it in the same way. */
status storage_keep_input(context *ctx, const location *at, error *err);

/* Opens the job's kept copy of this version, if it has one, and otherwise the file. */
status storage_open_version(context *ctx, const location *at, text version, byte_reader **out,
                            error *err);

status storage_copy(context *ctx, const location *from, const location *to, error *err);
