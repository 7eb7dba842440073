/* error.c: builds error messages in place, so that failing never allocates. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const char *const DEFAULT_CODES[] = {
    [STATUS_OK] = "",
    [STATUS_INVALID] = "invalid",
    [STATUS_NOT_FOUND] = "not_found",
    [STATUS_TOO_LARGE] = "too_large",
    [STATUS_CONFLICT] = "conflict",
    [STATUS_IO] = "io",
    [STATUS_CONNECTION] = "connection",
    [STATUS_IN_DOUBT] = "in_doubt",
    [STATUS_CANCELLED] = "cancelled",
};

/* Goes through a copy, because the arguments may point into `err` itself. */
static void write_message(error *err, size_t at, const char *format, va_list args)
{
    char added[ERROR_MESSAGE_BYTES + 4];
    (void)vsnprintf(added, sizeof added, format, args);
    text kept = text_clip(text_of(added), ERROR_MESSAGE_BYTES - 1 - at);
    memcpy(err->message + at, kept.ptr, kept.len);
    err->message[at + kept.len] = '\0';
}

static void set_kind(error *err, status kind)
{
    err->status = kind;
    error_code(err, DEFAULT_CODES[kind]);
}

void error_format(error *err, status kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(err, 0, format, args);
    va_end(args);
    set_kind(err, kind);
}

void error_format_system(error *err, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    write_message(err, 0, format, args);
    va_end(args);
    set_kind(err, cause == ENOENT ? STATUS_NOT_FOUND : STATUS_IO);
    error_append(err, ": %s", strerror(cause));
}

status error_prefix(error *err, const char *format, ...)
{
    error before = *err;
    va_list args;
    va_start(args, format);
    write_message(err, 0, format, args);
    va_end(args);
    return error_append(err, "%s", before.message);
}

status error_append(error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(err, strlen(err->message), format, args);
    va_end(args);
    return err->status;
}

status error_code(error *err, const char *code)
{
    text kept = text_clip(text_of(code), ERROR_CODE_BYTES - 1);
    memmove(err->code, kept.ptr, kept.len);
    err->code[kept.len] = '\0';
    return err->status;
}
