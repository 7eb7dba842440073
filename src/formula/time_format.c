/* time_format.c: writes times by strftime's codes, in English whatever the machine's locale. */
#include <stdio.h>
#include <stdlib.h>

#include "formula/calendar.h"

/* Longer spellings stand before those that they begin with. */
static const char *const TOKENS[][2] = {
    {"YYYY", "%Y"}, {"yyyy", "%Y"}, {"YY", "%y"}, {"yy", "%y"}, {"MMMM", "%B"}, {"mmmm", "%B"},
    {"MMM", "%b"},  {"mmm", "%b"},  {"MM", "%m"}, {"mm", "%m"}, {"M", "%-m"},   {"m", "%-m"},
    {"dddd", "%A"}, {"ddd", "%a"},  {"DD", "%d"}, {"dd", "%d"}, {"D", "%-d"},   {"d", "%-d"},
    {"HH", "%H"},   {"H", "%-H"},   {"hh", "%I"}, {"h", "%-I"}, {"SSS", "%L"},  {"ss", "%S"},
    {"SS", "%S"},   {"A", "%p"},    {"a", "%p"},  {"ZZ", "%z"}, {"Z", "%:z"},   {"XXX", "%:z"},
};

text time_codes(arena *mem, text format)
{
    if (memchr(format.ptr, '%', format.len))
        return format;
    bool has_meridiem = memchr(format.ptr, 'A', format.len) || memchr(format.ptr, 'a', format.len);
    writer codes = {.mem = mem};
    bool follows_hour = false;
    while (format.len) {
        size_t i = 0;
        while (i < COUNT_OF(TOKENS) && !text_starts_with(format, text_of(TOKENS[i][0])))
            i++;
        if (i == COUNT_OF(TOKENS)) {
            writer_add_byte(&codes, *format.ptr);
            format = text_slice(format, 1, format.len);
            continue;
        }
        /* As in a spreadsheet, MM after an hour is minutes, and hh without AM or PM runs to 23. */
        const char *code = TOKENS[i][1];
        char letter = code[strlen(code) - 1];
        if (letter == 'm' && follows_hour)
            code = "%M";
        if (letter == 'I' && !has_meridiem)
            code = "%H";
        follows_hour = letter == 'H' || letter == 'I';
        writer_add(&codes, text_of(code));
        format = text_slice(format, strlen(TOKENS[i][0]), format.len);
    }
    return codes.len ? (text){codes.bytes, codes.len} : TEXT("");
}

time_code time_take_code(text *format)
{
    time_code code = {0};
    size_t at = 1;
    if (at < format->len && format->ptr[at] && strchr("-_0^:", format->ptr[at]))
        code.flag = format->ptr[at++];
    if (at < format->len && format->ptr[at] >= '1' && format->ptr[at] <= '9')
        code.width = format->ptr[at++] - '0';
    if (at < format->len)
        code.letter = format->ptr[at++];
    *format = text_slice(*format, at, format->len);
    return code;
}

const char *time_code_expansion(char letter)
{
    static const char LETTERS[] = "FTRDxXrc";
    static const char *const MEANINGS[] = {"%Y-%m-%d", "%H:%M:%S", "%H:%M",       "%m/%d/%y",
                                           "%m/%d/%y", "%H:%M:%S", "%I:%M:%S %p", "%a %b %e %T %Y"};
    const char *found = letter ? strchr(LETTERS, letter) : NULL;
    return found ? MEANINGS[found - LETTERS] : NULL;
}

static void write_padded(writer *out, int64_t number, int width, char flag)
{
    char digits[32];
    (void)snprintf(digits, sizeof digits, flag == '_' ? "%*lld" : "%0*lld", flag == '-' ? 0 : width,
                   (long long)number);
    writer_add(out, text_of(digits));
}

static bool write_number(writer *out, value time, civil c, time_code code)
{
    int weekday = civil_weekday(c);
    int hour12 = (c.hour + 11) % 12 + 1;
    /* An ISO week belongs to the year of its Thursday. */
    value thursday = date_of(c);
    thursday.time_us += (3 - (weekday + 6) % 7) * DAY_US;
    civil week = civil_of(thursday);
    const struct {
        int64_t number;
        int width;
        char letter, flag;
    } numbers[] = {
        {c.year, 4, 'Y', 0},
        {c.year % 100, 2, 'y', 0},
        {c.year / 100, 2, 'C', 0},
        {c.month, 2, 'm', 0},
        {c.day, 2, 'd', 0},
        {c.day, 2, 'e', '_'},
        {c.hour, 2, 'H', 0},
        {c.hour, 2, 'k', '_'},
        {hour12, 2, 'I', 0},
        {hour12, 2, 'l', '_'},
        {c.minute, 2, 'M', 0},
        {c.second, 2, 'S', 0},
        {weekday, 1, 'w', 0},
        {(weekday + 6) % 7 + 1, 1, 'u', 0},
        {week.year, 4, 'G', 0},
        {(civil_day_of_year(week) + 6) / 7, 2, 'V', 0},
        {civil_day_of_year(c), 3, 'j', 0},
        {(time.time_us - c.microsecond) / SECOND_US, 1, 's', 0},
        {(time.time_us - c.microsecond % 1000) / MILLISECOND_US, 1, 'Q', 0},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (numbers[i].letter != code.letter)
            continue;
        write_padded(out, numbers[i].number, code.width ? code.width : numbers[i].width,
                     (char)(code.flag ? code.flag : numbers[i].flag));
        return true;
    }
    return false;
}

static void write_name(writer *out, const char *name, bool is_short, char flag)
{
    for (size_t i = 0; name[i] && (i < 3 || !is_short); i++)
        writer_add_byte(out, (char)(flag == '^' ? name[i] & ~0x20 : name[i]));
}

static void write_fraction(writer *out, int microsecond, int width)
{
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%06d000", microsecond);
    writer_add(out, (text){digits, (size_t)width});
}

static void write_offset(writer *out, int32_t offset_s, bool has_colon)
{
    writer_add_byte(out, offset_s < 0 ? '-' : '+');
    write_padded(out, abs(offset_s) / 3600, 2, 0);
    writer_add(out, has_colon ? TEXT(":") : TEXT(""));
    write_padded(out, abs(offset_s) / 60 % 60, 2, 0);
}

static bool write_other(writer *out, value time, civil c, time_code code)
{
    char letter = code.letter;
    if (letter == 'B' || letter == 'b' || letter == 'h')
        write_name(out, MONTH_NAMES[c.month - 1], letter != 'B', code.flag);
    else if (letter == 'A' || letter == 'a')
        write_name(out, WEEKDAY_NAMES[civil_weekday(c)], letter == 'a', code.flag);
    else if (letter == 'p' || letter == 'P')
        write_name(out, c.hour < 12 ? "am" : "pm", false, letter == 'p' ? '^' : 0);
    else if (letter == 'L' || letter == 'f' || letter == 'N')
        write_fraction(out, c.microsecond,
                       code.width ? code.width : 3 + 3 * (letter != 'L') + 3 * (letter == 'N'));
    else if (letter == 'Z' && time.offset_s == 0)
        writer_add(out, TEXT("UTC"));
    else if (letter == 'z' || letter == 'Z')
        write_offset(out, time.offset_s, code.flag == ':' || letter == 'Z');
    else if (letter == '%')
        writer_add_byte(out, '%');
    else
        return write_number(out, time, c, code);
    return true;
}

status time_write(writer *out, value time, text codes, error *err)
{
    civil c = civil_of(time);
    while (codes.len) {
        if (codes.ptr[0] != '%') {
            writer_add_byte(out, codes.ptr[0]);
            codes = text_slice(codes, 1, codes.len);
            continue;
        }
        time_code code = time_take_code(&codes);
        if (time_code_expansion(code.letter))
            TRY(time_write(out, time, text_of(time_code_expansion(code.letter)), err));
        else if (!write_other(out, time, c, code))
            return error_set(
                err, STATUS_INVALID,
                "%%%.1s is not a code for a part of a time; write %%%% for a percent sign",
                code.letter > ' ' ? (char[]){code.letter, 0} : "");
    }
    return STATUS_OK;
}
