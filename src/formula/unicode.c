/* unicode.c: ASCII is handled here and the rest by ICU, always in the root locale. */
#include "formula/unicode.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#include <unicode/utf8.h>

enum {
    ASCII_END = 0x80,
    UTF8_BYTES_PER_UNIT_MAX = 3
};

bool unicode_is_ascii(text utf8)
{
    unsigned bits = 0;
    for (size_t i = 0; i < utf8.len; i++)
        bits |= (unsigned char)utf8.ptr[i];
    return bits < ASCII_END;
}

size_t unicode_length(text utf8)
{
    size_t count = 0;
    for (size_t i = 0; i < utf8.len; i++)
        count += !U8_IS_TRAIL(utf8.ptr[i]);
    return count;
}

size_t unicode_offset(text utf8, size_t index)
{
    for (size_t i = 0; i < utf8.len; i++)
        if (!U8_IS_TRAIL(utf8.ptr[i]) && index-- == 0)
            return i;
    return utf8.len;
}

int32_t unicode_next(text utf8, size_t *at)
{
    UChar32 point = 0;
    U8_NEXT_OR_FFFD((const uint8_t *)utf8.ptr, *at, utf8.len, point);
    return point;
}

bool unicode_is_space(int32_t point)
{
    if (point < ASCII_END)
        return point == ' ' || (point >= '\t' && point <= '\r');
    return u_isUWhiteSpace(point) || point == 0x200B || point == 0xFEFF;
}

static bool is_visible_ascii(char byte)
{
    return (signed char)byte > ' ';
}

text unicode_trim_start(text utf8)
{
    while (utf8.len && !is_visible_ascii(utf8.ptr[0])) {
        size_t at = 0;
        if (!unicode_is_space(unicode_next(utf8, &at)))
            break;
        utf8 = text_slice(utf8, at, utf8.len);
    }
    return utf8;
}

text unicode_trim_end(text utf8)
{
    while (utf8.len && !is_visible_ascii(utf8.ptr[utf8.len - 1])) {
        size_t last = utf8.len - 1;
        while (last > 0 && U8_IS_TRAIL(utf8.ptr[last]))
            last--;
        size_t at = last;
        if (!unicode_is_space(unicode_next(utf8, &at)))
            break;
        utf8.len = last;
    }
    return utf8;
}

text unicode_trim(text utf8)
{
    return unicode_trim_end(unicode_trim_start(utf8));
}

const uint16_t *unicode_widen(arena *mem, text utf8, int32_t *count)
{
    UErrorCode outcome = U_ZERO_ERROR;
    UChar *units = arena_alloc(mem, (utf8.len + 1) * sizeof *units);
    u_strFromUTF8WithSub(units, (int32_t)utf8.len + 1, count, utf8.ptr, (int32_t)utf8.len, 0xFFFD,
                         NULL, &outcome);
    return units;
}

text unicode_narrow(arena *mem, const uint16_t *units, int32_t count)
{
    UErrorCode outcome = U_ZERO_ERROR;
    int32_t room = count * UTF8_BYTES_PER_UNIT_MAX + 1;
    int32_t len = 0;
    char *bytes = arena_alloc(mem, (size_t)room);
    u_strToUTF8WithSub(bytes, room, &len, units, count, 0xFFFD, NULL, &outcome);
    return (text){bytes, (size_t)len};
}

static text change_case_by_icu(arena *mem, text utf8, bool to_upper)
{
    int32_t count = 0;
    const UChar *units = unicode_widen(mem, utf8, &count);
    int32_t room = 3 * count; /* One character becomes at most three. */
    UChar *changed = arena_alloc(mem, (size_t)room * sizeof *changed);
    UErrorCode outcome = U_ZERO_ERROR;
    count = (to_upper ? u_strToUpper : u_strToLower)(changed, room, units, count, "", &outcome);
    return unicode_narrow(mem, changed, count);
}

/* Flips the case of the ASCII letters from `first`, eight bytes at a time. */
static inline uint64_t flip_letters(uint64_t word, unsigned first)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t from_first = word + ones * (ASCII_END - first);
    uint64_t past_last = word + ones * (ASCII_END - first - 26);
    return word ^ ((from_first & ~past_last & ones * ASCII_END) >> 2);
}

static inline text change_case(arena *mem, text utf8, unsigned first)
{
    char *changed = arena_alloc(mem, utf8.len);
    uint64_t bits = 0;
    uint64_t word = 0;
    for (size_t i = 0; utf8.len < sizeof word && i < utf8.len; i++) {
        bits |= (unsigned char)utf8.ptr[i];
        changed[i] = (char)flip_letters((unsigned char)utf8.ptr[i], first);
    }
    for (size_t i = 0; utf8.len >= sizeof word && i < utf8.len; i += sizeof word) {
        size_t at =
            i + sizeof word <= utf8.len ? i : utf8.len - sizeof word; /* The last overlaps. */
        memcpy(&word, utf8.ptr + at, sizeof word);
        bits |= word;
        word = flip_letters(word, first);
        memcpy(changed + at, &word, sizeof word);
    }
    if (bits & UINT64_MAX / 0xFF * ASCII_END)
        return change_case_by_icu(mem, utf8, first == 'a');
    return (text){changed, utf8.len};
}

text unicode_lower(arena *mem, text utf8)
{
    return change_case(mem, utf8, 'A');
}

text unicode_upper(arena *mem, text utf8)
{
    return change_case(mem, utf8, 'a');
}

text unicode_without_accents(arena *mem, text utf8)
{
    if (unicode_is_ascii(utf8))
        return utf8;
    UErrorCode outcome = U_ZERO_ERROR;
    int32_t count = 0;
    const UChar *units = unicode_widen(mem, utf8, &count);
    int32_t room = 4 * count; /* One character comes apart into at most four. */
    UChar *apart = arena_alloc(mem, 2 * (size_t)room * sizeof *apart);
    count = unorm2_normalize(unorm2_getNFDInstance(&outcome), units, count, apart, room, &outcome);
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++)
        if (ublock_getCode(apart[i]) != UBLOCK_COMBINING_DIACRITICAL_MARKS)
            apart[kept++] = apart[i];
    UChar *joined = apart + room;
    count = unorm2_normalize(unorm2_getNFCInstance(&outcome), apart, kept, joined, room, &outcome);
    return unicode_narrow(mem, joined, count);
}
