/* time_read.c: reads dates and times, by a stated format or in a form that has only one meaning. */
#include "formula/calendar.h"
#include "formula/locale.h"
#include "formula/unicode.h"

enum {
    WRITTEN_BYTES_MAX = 200,
    CENTURY_PIVOT = 69, /* As in POSIX, 68 is 2068 and 69 is 1969. */
};

/* Stands in our own formats for whatever people put between the parts of a date. */
#define GAP "\1"

typedef struct reader {
    text rest; /* In lower case. */
    const locale *style;
    civil wall;
    bool has_year, has_clock, has_offset;
    int32_t offset_s;
    int meridiem_hours; /* 12 for AM, 24 for PM. */
} reader;

static bool take(reader *in, text word)
{
    bool found = word.len && word.len <= in->rest.len &&
                 text_equal_nocase(text_slice(in->rest, 0, word.len), word);
    if (found)
        in->rest = text_slice(in->rest, word.len, in->rest.len);
    return found;
}

static bool take_gap(reader *in)
{
    const char *start = in->rest.ptr;
    do
        in->rest = unicode_trim_start(in->rest);
    while (take(in, TEXT("-")) || take(in, TEXT("/")) || take(in, TEXT(".")) ||
           take(in, TEXT(",")));
    return in->rest.ptr != start;
}

static size_t count_digits(text rest)
{
    size_t count = 0;
    while (count < rest.len && rest.ptr[count] >= '0' && rest.ptr[count] <= '9')
        count++;
    return count;
}

static bool take_int(reader *in, size_t least, size_t most, int *out)
{
    size_t count = count_digits(in->rest);
    text digits = text_slice(in->rest, 0, count < most ? count : most);
    int64_t number = 0;
    if (count < least || !text_to_int(digits, &number))
        return false;
    *out = (int)number;
    return take(in, digits);
}

static bool take_fraction(reader *in)
{
    size_t count = count_digits(in->rest);
    in->wall.microsecond = 0;
    for (size_t i = 0; i < 6; i++)
        in->wall.microsecond = in->wall.microsecond * 10 + (i < count ? in->rest.ptr[i] - '0' : 0);
    return take(in, text_slice(in->rest, 0, count));
}

static bool take_day(reader *in)
{
    in->rest = unicode_trim_start(in->rest);
    if (!take_int(in, 1, 2, &in->wall.day))
        return false;
    static const char *const ENDINGS[] = {"st", "nd", "rd", "th"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        take(in, text_of(ENDINGS[i]));
    return true;
}

/* The longest name wins, so that "march" is not read as "mar". */
static bool take_month_name(reader *in)
{
    text best = {0};
    for (int month = 0; month < 12; month++) {
        text names[7] = {text_of(MONTH_NAMES[month]),
                         {MONTH_NAMES[month], 3},
                         month == 8 ? TEXT("sept") : TEXT("")};
        for (size_t form = 0; in->style && form < COUNT_OF(in->style->month_names); form++)
            names[3 + form] = in->style->month_names[form][month];
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (names[i].len > best.len && take(&(reader){.rest = in->rest}, names[i])) {
                best = names[i];
                in->wall.month = month + 1;
            }
        }
    }
    return take(in, best);
}

static bool take_weekday(reader *in)
{
    for (size_t i = 0; i < COUNT_OF(WEEKDAY_NAMES); i++)
        if (take(in, text_of(WEEKDAY_NAMES[i])) || take(in, (text){WEEKDAY_NAMES[i], 3}))
            return true;
    return false;
}

static bool take_meridiem(reader *in)
{
    if (take(in, TEXT("am")) || take(in, TEXT("a.m.")))
        in->meridiem_hours = 12;
    else if (take(in, TEXT("pm")) || take(in, TEXT("p.m.")))
        in->meridiem_hours = 24;
    return in->meridiem_hours != 0;
}

static bool take_offset(reader *in)
{
    in->has_offset = take(in, TEXT("z")) || take(in, TEXT("utc")) || take(in, TEXT("gmt"));
    bool is_west = take(in, TEXT("-"));
    if (!is_west && !take(in, TEXT("+")))
        return in->has_offset;
    int hours = 0;
    int minutes = 0;
    if (!take_int(in, 1, 2, &hours) ||
        ((take(in, TEXT(":")) || count_digits(in->rest)) && !take_int(in, 2, 2, &minutes)))
        return false;
    in->offset_s = (hours * 3600 + minutes * 60) * (is_west ? -1 : 1);
    in->has_offset = true;
    return hours < 24 && minutes < 60;
}

static bool take_epoch(reader *in, int64_t unit_us)
{
    text digits = text_slice(in->rest, 0, count_digits(in->rest));
    int64_t count = 0;
    if (!text_to_int(digits, &count) || count > INT64_MAX / 2 / unit_us)
        return false;
    in->wall = civil_of(value_time(count * unit_us, 0));
    in->has_year = in->has_clock = in->has_offset = true;
    return take(in, digits);
}

static bool take_year(reader *in, size_t digit_count)
{
    in->has_year = take_int(in, digit_count, digit_count, &in->wall.year);
    if (digit_count == 2)
        in->wall.year += in->wall.year < CENTURY_PIVOT ? 2000 : 1900;
    return in->has_year;
}

static bool take_part(reader *in, char letter)
{
    switch (letter) {
    case 'Y':
    case 'y':
        return take_year(in, letter == 'Y' ? 4 : 2);
    case 'm':
        return take_int(in, 1, 2, &in->wall.month);
    case 'B':
    case 'b':
        return take_month_name(in);
    case 'd':
    case 'e':
        return take_day(in);
    case 'A':
    case 'a':
        return take_weekday(in);
    case 'H':
    case 'k':
    case 'I':
    case 'l':
        in->has_clock = true;
        return take_int(in, 1, 2, &in->wall.hour);
    case 'M':
        return take_int(in, 2, 2, &in->wall.minute);
    case 'S':
        return take_int(in, 2, 2, &in->wall.second);
    case 'L':
    case 'f':
    case 'N':
        return take_fraction(in);
    case 'p':
    case 'P':
        return take_meridiem(in);
    case 'z':
    case 'Z':
        return take_offset(in);
    case 's':
    case 'Q':
        return take_epoch(in, letter == 's' ? SECOND_US : MILLISECOND_US);
    default:
        return letter == '%' && take(in, TEXT("%"));
    }
}

static bool take_format(reader *in, text codes)
{
    while (codes.len) {
        text next = text_slice(codes, 0, 1);
        if (text_is(next, "%")) {
            char letter = time_take_code(&codes).letter;
            const char *expansion = time_code_expansion(letter);
            if (!(expansion ? take_format(in, text_of(expansion)) : take_part(in, letter)))
                return false;
            continue;
        }
        codes = text_slice(codes, 1, codes.len);
        if (text_is(next, " "))
            in->rest = unicode_trim_start(in->rest);
        else if (!(text_is(next, GAP) ? take_gap(in) : take(in, next)))
            return false;
    }
    return true;
}

/* Whatever follows a date: nothing, or a time of day and perhaps its offset. */
static bool take_clock(reader *in, bool is_compact)
{
    if (in->rest.len == 0)
        return true;
    if (!take(in, TEXT("t")) && !take_gap(in))
        return false;
    take(in, TEXT("at "));
    if (!take_format(in, is_compact ? TEXT("%H%M%S") : TEXT("%H:%M")) ||
        (take(in, TEXT(":")) && !take_part(in, 'S')))
        return false;
    if (take(in, TEXT(".")) || take(in, TEXT(",")))
        take_fraction(in);
    in->rest = unicode_trim_start(in->rest);
    take_meridiem(in);
    in->rest = unicode_trim_start(in->rest);
    return in->rest.len == 0 || (take_offset(in) && in->rest.len == 0);
}

static bool try_form(reader *in, const char *form)
{
    reader tried = *in;
    if (!take_format(&tried, text_of(form)) || !take_clock(&tried, !strchr(form, GAP[0])))
        return false;
    *in = tried;
    return true;
}

typedef enum reading {
    READ_NOTHING,
    READ_SURELY,
    READ_AMBIGUOUSLY
} reading;

static reading take_any_form(reader *in)
{
    static const char *const FORMS[] = {"%Y" GAP "%m" GAP "%d", "%d" GAP "%b" GAP "%Y",
                                        "%b" GAP "%d" GAP "%Y", "%Y" GAP "%b" GAP "%d"};
    reader after_weekday = *in;
    if (take_weekday(&after_weekday) && take_gap(&after_weekday))
        *in = after_weekday;
    if (count_digits(in->rest) == strlen("YYYYMMDD"))
        return try_form(in, "%Y%m%d") ? READ_SURELY : READ_NOTHING;
    for (size_t i = 0; i < COUNT_OF(FORMS); i++)
        if (try_form(in, FORMS[i]))
            return READ_SURELY;
    bool has_order = in->style && (in->style->is_day_first || in->style->is_month_first);
    if (has_order && try_form(in, "%d" GAP "%b" GAP "%y"))
        return READ_SURELY;
    if (!try_form(in, "%d" GAP "%m" GAP "%Y") &&
        !(has_order && try_form(in, "%d" GAP "%m" GAP "%y")))
        return READ_NOTHING;
    civil read = in->wall;
    if (has_order ? in->style->is_month_first : read.month > 12) {
        in->wall.day = read.month;
        in->wall.month = read.day;
    }
    bool could_swap =
        read.day != read.month && read.day <= 12 && read.month <= 12 && read.day && read.month;
    return could_swap && !has_order ? READ_AMBIGUOUSLY : READ_SURELY;
}

static bool settle(reader *in)
{
    civil *c = &in->wall;
    if (in->meridiem_hours && (c->hour < 1 || c->hour > 12))
        return false;
    if (in->meridiem_hours)
        c->hour = c->hour % 12 + in->meridiem_hours - 12;
    return c->year >= 1 && c->year <= 9999 && c->month >= 1 && c->month <= 12 && c->day >= 1 &&
           c->day <= days_in_month(c->year, c->month) && c->hour < 24 && c->minute < 60 &&
           c->second < 60;
}

static status read_parts(arena *mem, text written, text format, reader *in, error *err)
{
    if (format.len) {
        if (!take_format(in, time_codes(mem, format)) || in->rest.len)
            return error_set(err, STATUS_INVALID, "\"%.*s\" does not fit the format \"%.*s\"",
                             TEXT_ARGS(written), TEXT_ARGS(text_clip(format, WRITTEN_BYTES_MAX)));
        return in->has_year ? STATUS_OK
                            : error_set(err, STATUS_INVALID, "the format \"%.*s\" has no year",
                                        TEXT_ARGS(text_clip(format, WRITTEN_BYTES_MAX)));
    }
    reading outcome = take_any_form(in);
    if (outcome == READ_NOTHING)
        return error_set(err, STATUS_INVALID,
                         "\"%.*s\" is not a date in a form that has one meaning, such as "
                         "2024-03-09; give its format, as in \"DD/MM/YY hh:mm\"",
                         TEXT_ARGS(written));
    if (outcome == READ_AMBIGUOUSLY)
        return error_set(err, STATUS_INVALID,
                         "\"%.*s\" is ambiguous: it could be %d %s or %d %s; give its format, "
                         "\"DD/MM/YYYY\" or \"MM/DD/YYYY\", or a locale",
                         TEXT_ARGS(written), in->wall.day, MONTH_NAMES[in->wall.month - 1],
                         in->wall.month, MONTH_NAMES[in->wall.day - 1]);
    return STATUS_OK;
}

status time_read(arena *mem, text written, time_reading how, value *out, error *err)
{
    written = unicode_trim(written);
    if (written.len == 0 || written.len > WRITTEN_BYTES_MAX)
        return error_set(
            err, STATUS_INVALID, "%s",
            written.len ? "this text is too long to be a date"
                        : "an empty text is not a date; to get null for it, use presence() first");
    reader in = {.rest = unicode_lower(mem, written), .wall = {.month = 1, .day = 1}};
    if (how.locale.len)
        TRY(locale_get(how.locale, &in.style, err));
    TRY(read_parts(mem, written, how.format, &in, err));
    if (!settle(&in))
        return error_set(err, STATUS_INVALID, "\"%.*s\" is not a real date or time",
                         TEXT_ARGS(written));
    if (!in.has_clock)
        *out = date_of(in.wall);
    else if (in.has_offset || how.zone.len == 0)
        *out = value_time(civil_local_us(in.wall) - in.offset_s * SECOND_US, in.offset_s);
    else if (!zone_time_of(how.zone, in.wall, out))
        return zone_error(how.zone, err);
    return STATUS_OK;
}
