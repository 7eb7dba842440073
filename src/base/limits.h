/* limits.h: the bounds that several modules share. The manual states each beside its topic. */
#pragma once

#include <stddef.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* One row, line or element of a file, and any one text that a formula builds. */
#define LIMIT_RECORD_BYTES (64 * MIB)

/* A reply or a stream that is held whole. */
#define LIMIT_DOCUMENT_BYTES (256 * MIB)

/* Lists and maps inside one another. Values are walked by recursion, so this bounds the stack. */
#define LIMIT_NESTING 256

/* What a reader hands over at once: large enough to pay for the hand-over, small enough that a
 * page and all that is made from it stay in a core's cache. */
#define PAGE_BYTES (256 * KIB)
