/* error.h: how a function says that it failed, and what it tells the user. */
#pragma once

typedef enum status {
    STATUS_OK,
    STATUS_INVALID,    /* The input is wrong; the same input will fail again. */
    STATUS_NOT_FOUND,  /* The thing named does not exist. */
    STATUS_TOO_LARGE,  /* A stated limit was passed. */
    STATUS_CONFLICT,   /* Somebody else holds or has changed it. */
    STATUS_IO,         /* This machine failed us: a full disk, a missing permission. */
    STATUS_CONNECTION, /* The outside system did: credentials, quota, outage. Nothing was written.
                        */
    STATUS_IN_DOUBT,   /* A write went out and its outcome is unknown. */
    STATUS_CANCELLED,  /* We were asked to stop. */
} status;

enum {
    ERROR_CODE_BYTES = 64,
    ERROR_MESSAGE_BYTES = 2048
};

typedef struct error {
    status status;
    char code[ERROR_CODE_BYTES];       /* What `error.code` gives a recipe, e.g. "not_found". */
    char message[ERROR_MESSAGE_BYTES]; /* Where, why and what to do. Cut short if need be. */
} error;

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Passes a failure up. Only for functions with nothing to release. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        status tried = (call);                                                                     \
        if (tried != STATUS_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

void error_format(error *err, status kind, const char *format, ...) PRINTF_LIKE(3);
void error_format_system(error *err, const char *format, ...) PRINTF_LIKE(2);

/* Fills `err` and gives `kind`. A macro, so that static analysis sees the result. */
#define error_set(err, kind, ...) (error_format((err), (kind), __VA_ARGS__), (kind))

/* Adds the text of errno. Gives STATUS_NOT_FOUND for a missing file, else STATUS_IO. */
#define error_system(err, ...)                                                                     \
    (error_format_system((err), __VA_ARGS__),                                                      \
     (err)->status == STATUS_NOT_FOUND ? STATUS_NOT_FOUND : STATUS_IO)

/* These amend an error that is already set, and give its status. */
status error_prefix(error *err, const char *format, ...) PRINTF_LIKE(2);
status error_append(error *err, const char *format, ...) PRINTF_LIKE(2);
status error_code(error *err, const char *code);
