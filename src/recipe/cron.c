/* cron.c: the classic five fields, with seconds in front if there are six. */
#include "recipe/cron.h"

#include "formula/calendar.h"

enum {
    DAY_S = 86400,
    NAME_BYTES_MIN = 3,
    /* Within this, every date falls on every weekday. */
    SEARCH_DAYS = 41 * 366
};

static const struct {
    const char *name;
    int low, high;
    const char *const *names;
    int name_count;
} FIELDS[] = {
    [CRON_SECOND] = {"second", 0, 59, NULL, 0},
    [CRON_MINUTE] = {"minute", 0, 59, NULL, 0},
    [CRON_HOUR] = {"hour", 0, 23, NULL, 0},
    [CRON_DAY] = {"day of the month", 1, 31, NULL, 0},
    [CRON_MONTH] = {"month", 1, 12, MONTH_NAMES, 12},
    [CRON_WEEKDAY] = {"weekday", 0, 7, WEEKDAY_NAMES, 7},
};

static const char *const SHORTHANDS[][2] = {
    {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
};

static bool has(uint64_t set, int64_t number)
{
    return set >> number & 1;
}

static status read_number(cron_field field, text written, int64_t *out, error *err)
{
    written = text_trim(written);
    for (int i = 0; i < FIELDS[field].name_count && written.len >= NAME_BYTES_MIN; i++) {
        *out = FIELDS[field].low + i;
        if (text_equal_nocase(written, text_clip(text_of(FIELDS[field].names[i]), written.len)))
            return STATUS_OK;
    }
    if (text_to_int(written, out) && *out >= FIELDS[field].low && *out <= FIELDS[field].high)
        return STATUS_OK;
    return error_set(err, STATUS_INVALID, "\"%.*s\" is no %s; use %d to %d%s", TEXT_ARGS(written),
                     FIELDS[field].name, FIELDS[field].low, FIELDS[field].high,
                     FIELDS[field].names ? ", or a name's first three letters" : "");
}

/* One of `*`, `5` and `1-5`, with or without a step. A range may wrap around, as fri-mon does. */
static status read_range(cron_field field, text written, uint64_t *set, error *err)
{
    text rest = written;
    text range = text_cut(&rest, '/');
    bool has_step = range.len < written.len;
    int64_t low = FIELDS[field].low;
    int64_t size = field == CRON_WEEKDAY ? 7 : FIELDS[field].high - low + 1;
    int64_t step = 1;
    if (has_step && (!text_to_int(rest, &step) || step < 1 || step > size))
        return error_set(err, STATUS_INVALID,
                         "in \"%.*s\", the step of a %s must be 1 to %d; for a longer one use "
                         "`every:`",
                         TEXT_ARGS(written), FIELDS[field].name, (int)size);
    int64_t from = low;
    int64_t to = FIELDS[field].high;
    if (!text_is(range, "*") && !text_is(range, "?")) {
        rest = range;
        text first = text_cut(&rest, '-');
        TRY(read_number(field, first, &from, err));
        if (first.len < range.len)
            TRY(read_number(field, rest, &to, err));
        else if (!has_step)
            to = from;
    }
    for (int64_t n = from; n <= (to < from ? to + size : to); n += step)
        *set |= UINT64_C(1) << (low + (n - low) % size);
    return STATUS_OK;
}

status cron_parse_field(cron_field field, text written, uint64_t *set, error *err)
{
    do {
        text part = text_trim(text_cut(&written, ','));
        if (field == CRON_DAY && text_equal_nocase(part, TEXT("L")))
            *set |= 1;
        else
            TRY(read_range(field, part, set, err));
    } while (written.len > 0);
    return STATUS_OK;
}

static text cut_word(text *rest)
{
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != ' ' && rest->ptr[len] != '\t')
        len++;
    text word = text_slice(*rest, 0, len);
    *rest = text_trim(text_slice(*rest, len, rest->len));
    return word;
}

static bool is_open(text word)
{
    return text_starts_with(word, TEXT("*")) || text_is(word, "?");
}

status cron_parse(text written, cron *out, error *err)
{
    text rest = text_trim(written);
    for (size_t i = 0; i < COUNT_OF(SHORTHANDS); i++)
        if (text_equal_nocase(rest, text_of(SHORTHANDS[i][0])))
            rest = text_of(SHORTHANDS[i][1]);
    text all[CRON_FIELD_COUNT + 1] = {TEXT("0")};
    size_t count = 0;
    while (rest.len > 0 && count < CRON_FIELD_COUNT)
        all[++count] = cut_word(&rest);
    if (rest.len > 0 || count < CRON_FIELD_COUNT - 1)
        return error_set(err, STATUS_INVALID,
                         "`cron` needs five fields (minute, hour, day, month, weekday), or six "
                         "with the second first; write one like \"30 6 * * mon-fri\"");

    const text *words = all + (count == CRON_FIELD_COUNT);
    cron parsed = {.either_day = !is_open(words[CRON_DAY]) && !is_open(words[CRON_WEEKDAY])};
    for (cron_field field = 0; field < CRON_FIELD_COUNT; field++)
        TRY(cron_parse_field(field, words[field], &parsed.sets[field], err));
    parsed.every_hour = parsed.sets[CRON_HOUR] == (UINT64_C(1) << 24) - 1;
    if (cron_next(&parsed, 0) == CRON_NEVER)
        return error_set(err, STATUS_INVALID,
                         "\"%.*s\" names a date that never comes; for a month's last day write L",
                         TEXT_ARGS(written));
    *out = parsed;
    return STATUS_OK;
}

static bool matches_day(const cron *c, int64_t day)
{
    civil date = civil_of(value_time(day * DAY_US, 0));
    bool by_date = has(c->sets[CRON_DAY], date.day) ||
                   (has(c->sets[CRON_DAY], 0) && date.day == days_in_month(date.year, date.month));
    bool by_weekday = has(c->sets[CRON_WEEKDAY], civil_weekday(date));
    return has(c->sets[CRON_MONTH], date.month) &&
           (c->either_day ? by_date || by_weekday : by_date && by_weekday);
}

/* DAY_S if there is no match left in the day. */
static int64_t next_in_day(const cron *c, int64_t second)
{
    while (second < DAY_S) {
        if (!has(c->sets[CRON_HOUR], second / 3600))
            second += 3600 - second % 3600;
        else if (!has(c->sets[CRON_MINUTE], second / 60 % 60))
            second += 60 - second % 60;
        else if (!has(c->sets[CRON_SECOND], second % 60))
            second++;
        else
            break;
    }
    return second;
}

int64_t cron_next(const cron *c, int64_t local_s)
{
    int64_t today = local_s / DAY_S;
    for (int64_t day = today; day < today + SEARCH_DAYS; day++) {
        int64_t second =
            matches_day(c, day) ? next_in_day(c, day == today ? local_s % DAY_S : 0) : DAY_S;
        if (second < DAY_S)
            return day * DAY_S + second;
    }
    return CRON_NEVER;
}
