/* locks.c: recognises row locks, and waits them out. */
#include "connector/salesforce/locks.h"

#include <sodium.h>

#define ATTEMPTS 6
#define WAIT_US (200 * MILLISECOND_US)
#define WAIT_US_MAX (30 * SECOND_US)

bool sf_is_row_lock(text code, text message)
{
    /* A trigger that meets the lock reports it inside an error of its own. */
    return text_is(code, "UNABLE_TO_LOCK_ROW") ||
           text_find(message, TEXT("UNABLE_TO_LOCK_ROW")) != TEXT_ABSENT;
}

int sf_lock_attempts(const context *ctx)
{
    return ctx->retry.given ? ctx->retry.attempts : ATTEMPTS;
}

status sf_lock_wait(const context *ctx, int attempt, error *err)
{
    int64_t wait_us = ctx->retry.wait_us ? ctx->retry.wait_us : WAIT_US;
    for (int i = 1; i < attempt && wait_us < WAIT_US_MAX; i++)
        wait_us *= 2;
    wait_us = wait_us * (50 + randombytes_uniform(51)) / 100;
    return clock_sleep(wait_us, ctx->stop) ? STATUS_OK
                                           : error_set(err, STATUS_CANCELLED, "interrupted");
}
