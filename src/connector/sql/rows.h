/* rows.h: a query's result as a file in the job's folder, where a retry finds it again. */
#pragma once

#include "base/limits.h"
#include "connector/context.h"

/* A result that takes no more than this is given as a list. */
#define ROWS_LIST_BYTES_MAX (64 * KIB)

typedef struct rows_writer {
    const char *path;
    int fd;
    buf page;
    size_t width;
    uint64_t count, count_max;
} rows_writer;

/* A path in the job's folder that nothing has used. */
const char *rows_new_path(context *ctx, const char *purpose);

/* Whatever else fails, call rows_finish. */
status rows_create(const char *path, uint64_t count_max, rows_writer *out, error *err);

/* Comes first, once. With no names, each row is one cell that holds a whole record. */
status rows_name_columns(rows_writer *out, value names, error *err);
status rows_add(rows_writer *out, const value *cells, error *err);

/* Removes the file unless `outcome` is STATUS_OK. Gives the final outcome. */
status rows_finish(rows_writer *out, status outcome, error *err);

/* A finished file as a stream, made durable, or if it is small as a list, and then removed.
 * An empty result is a stream, because that can still name its columns. */
status rows_give(context *ctx, const char *path, value *out, error *err);

/* The same for a file that is needed only until the step ends. */
value rows_lend(context *ctx, const char *path);

status rows_open_stream(context *ctx, value state, value cursor, source **out, error *err);
