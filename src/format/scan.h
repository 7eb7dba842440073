/* scan.h: tests on 16 bytes at once, each giving one bit per byte. SSE2 where the processor has
 * it, and plain loops elsewhere. */
#pragma once

#include <stdint.h>
#include <string.h>

enum {
    SCAN_BYTES = 16
};

#ifdef __SSE2__
#include <emmintrin.h>

typedef __m128i scan_block;

static inline scan_block scan_halves(uint64_t first, uint64_t second)
{
    return _mm_set_epi64x((long long)second, (long long)first);
}

static inline uint32_t scan_equal(scan_block block, char byte)
{
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_set1_epi8(byte)));
}

static inline uint32_t scan_not_ascii(scan_block block)
{
    return (uint32_t)_mm_movemask_epi8(block);
}

/* What a JSON string cannot hold as it is: quotes, backslashes and control characters. */
static inline uint32_t scan_json_special(scan_block block)
{
    __m128i control = _mm_cmpeq_epi8(_mm_min_epu8(block, _mm_set1_epi8(' ' - 1)), block);
    __m128i quote = _mm_cmpeq_epi8(block, _mm_set1_epi8('"'));
    __m128i backslash = _mm_cmpeq_epi8(block, _mm_set1_epi8('\\'));
    return (uint32_t)_mm_movemask_epi8(_mm_or_si128(control, _mm_or_si128(quote, backslash)));
}

#else

typedef struct scan_block {
    unsigned char bytes[SCAN_BYTES];
} scan_block;

static inline scan_block scan_halves(uint64_t first, uint64_t second)
{
    scan_block block;
    memcpy(block.bytes, &first, sizeof first);
    memcpy(block.bytes + sizeof first, &second, sizeof second);
    return block;
}

static inline uint32_t scan_between(scan_block block, unsigned char low, unsigned char high)
{
    uint32_t found = 0;
    for (int i = 0; i < SCAN_BYTES; i++)
        found |= (uint32_t)(block.bytes[i] >= low && block.bytes[i] <= high) << i;
    return found;
}

static inline uint32_t scan_equal(scan_block block, char byte)
{
    return scan_between(block, (unsigned char)byte, (unsigned char)byte);
}

static inline uint32_t scan_not_ascii(scan_block block)
{
    return scan_between(block, 0x80, 0xff);
}

static inline uint32_t scan_json_special(scan_block block)
{
    return scan_between(block, 0, ' ' - 1) | scan_equal(block, '"') | scan_equal(block, '\\');
}

#endif

static inline scan_block scan_load(const char *bytes)
{
    scan_block block;
    memcpy(&block, bytes, sizeof block);
    return block;
}

/* Never reads at or past `end`: what is missing is filled with a letter. */
static inline scan_block scan_load_before(const char *bytes, const char *end)
{
    if (__builtin_expect(end - bytes >= SCAN_BYTES, 1))
        return scan_load(bytes);
    char padded[SCAN_BYTES];
    memset(padded, 'x', sizeof padded);
    memcpy(padded, bytes, (size_t)(end - bytes));
    return scan_load(padded);
}
