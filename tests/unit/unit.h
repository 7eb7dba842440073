/* unit.h: cmocka, with the headers it needs and assertions for our own types. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

static inline void assert_text(text actual, const char *expected)
{
    if (!text_is(actual, expected))
        fail_msg("got \"%.*s\", expected \"%s\"", TEXT_ARGS(actual), expected);
}

static inline void assert_ok(status outcome, const error *err)
{
    if (outcome != STATUS_OK)
        fail_msg("failed: %s", err->message);
}

static inline void assert_says(const error *err, const char *part)
{
    if (!strstr(err->message, part))
        fail_msg("\"%s\" does not say \"%s\"", err->message, part);
}
