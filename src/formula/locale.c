/* locale.c: asks ICU once about each locale, and remembers the answer. */
#include "formula/locale.h"

#include <pthread.h>
#include <unicode/uchar.h>
#include <unicode/udat.h>
#include <unicode/uloc.h>
#include <unicode/unum.h>
#include <unicode/ustring.h>

#include "base/dict.h"
#include "formula/unicode.h"
#include "value/decimal.h"

enum {
    SYMBOL_UNITS = 64,
    NAME_BYTES_MAX = 32
};

static text number_symbol(arena *mem, const UNumberFormat *numbers, UNumberFormatSymbol which)
{
    UErrorCode outcome = U_ZERO_ERROR;
    UChar units[SYMBOL_UNITS];
    int32_t count = unum_getSymbol(numbers, which, units, SYMBOL_UNITS, &outcome);
    return U_SUCCESS(outcome) ? unicode_narrow(mem, units, count) : TEXT("");
}

static void describe_numbers(arena *mem, const char *id, locale *style)
{
    UErrorCode outcome = U_ZERO_ERROR;
    const char *latin = string_format(mem, "%s@numbers=latn", id);
    UNumberFormat *numbers = unum_open(UNUM_DECIMAL, NULL, 0, latin, NULL, &outcome);
    style->decimal_mark = number_symbol(mem, numbers, UNUM_DECIMAL_SEPARATOR_SYMBOL);
    style->group_mark = number_symbol(mem, numbers, UNUM_GROUPING_SEPARATOR_SYMBOL);
    style->minus_sign = number_symbol(mem, numbers, UNUM_MINUS_SIGN_SYMBOL);
    unum_close(numbers);
}

static void describe_dates(arena *mem, const char *id, locale *style)
{
    static const UDateFormatSymbolType FORMS[] = {
        UDAT_MONTHS, UDAT_SHORT_MONTHS, UDAT_STANDALONE_MONTHS, UDAT_STANDALONE_SHORT_MONTHS};
    UErrorCode outcome = U_ZERO_ERROR;
    const char *gregorian = string_format(mem, "%s@calendar=gregorian", id);
    UDateFormat *dates = udat_open(UDAT_NONE, UDAT_SHORT, gregorian, u"UTC", -1, NULL, 0, &outcome);
    UChar units[SYMBOL_UNITS] = {0};
    udat_toPattern(dates, false, units, SYMBOL_UNITS - 1, &outcome);
    UChar first_field = units[u_strcspn(units, u"dMy")];
    style->is_day_first = first_field == 'd';
    style->is_month_first = first_field == 'M';
    for (size_t form = 0; form < COUNT_OF(FORMS); form++) {
        for (int32_t month = 0; month < 12; month++) {
            int32_t count =
                udat_getSymbols(dates, FORMS[form], month, units, SYMBOL_UNITS, &outcome);
            text name = unicode_narrow(mem, units, U_SUCCESS(outcome) ? count : 0);
            name.len -= text_ends_with(name, TEXT("."));
            style->month_names[form][month] = unicode_lower(mem, name);
        }
    }
    udat_close(dates);
}

/* ICU's own spelling, or NULL: given any other, it would fall back on the machine's locale. */
static const char *find_id(text wanted)
{
    for (int32_t i = 0; i < uloc_countAvailable(); i++)
        if (text_equal_nocase(wanted, text_of(uloc_getAvailable(i))))
            return uloc_getAvailable(i);
    return NULL;
}

status locale_get(text name, const locale **out, error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static arena mem;
    static dict known;
    char spelled[NAME_BYTES_MAX];
    text wanted = {spelled, name.len < sizeof spelled ? name.len : sizeof spelled};
    for (size_t i = 0; i < wanted.len; i++)
        spelled[i] = (char)(name.ptr[i] == '-' ? '_' : name.ptr[i]);

    pthread_mutex_lock(&lock);
    locale *style = dict_get(&known, wanted);
    const char *id = style ? NULL : find_id(wanted);
    if (id) {
        style = arena_new(&mem, locale);
        describe_numbers(&mem, id, style);
        describe_dates(&mem, id, style);
        *dict_slot(&known, &mem, wanted) = style;
    }
    pthread_mutex_unlock(&lock);
    if (!style)
        return error_set(err, STATUS_INVALID,
                         "\"%.*s\" is not a locale; write one like \"de\" or \"en-GB\"",
                         TEXT_ARGS(text_clip(name, NAME_BYTES_MAX)));
    *out = style;
    return STATUS_OK;
}

static bool take(text *rest, text prefix)
{
    bool found = prefix.len && text_starts_with(*rest, prefix);
    if (found)
        *rest = text_slice(*rest, prefix.len, rest->len);
    return found;
}

/* People type any space, or a plain apostrophe, for the one that their locale prefers. */
static bool take_group_mark(const locale *style, text *rest)
{
    size_t at = 0;
    size_t next = 0;
    int32_t mark = style->group_mark.len ? unicode_next(style->group_mark, &at) : 0;
    if (unicode_is_space(mark) && rest->len && unicode_is_space(unicode_next(*rest, &next)))
        return take(rest, text_slice(*rest, 0, next));
    return take(rest, style->group_mark) || (mark == 0x2019 && take(rest, TEXT("'")));
}

static size_t take_digits(text *rest, char *into, size_t *len)
{
    size_t count = 0;
    while (count < rest->len && rest->ptr[count] >= '0' && rest->ptr[count] <= '9')
        into[(*len)++] = rest->ptr[count++];
    *rest = text_slice(*rest, count, rest->len);
    return count;
}

static void skip_currency(text *rest)
{
    size_t at = 0;
    *rest = unicode_trim_start(*rest);
    if (rest->len && u_charType(unicode_next(*rest, &at)) == U_CURRENCY_SYMBOL)
        *rest = unicode_trim_start(text_slice(*rest, at, rest->len));
}

static bool take_minus(const locale *style, text *rest)
{
    return take(rest, TEXT("-")) || take(rest, style->minus_sign);
}

/* The last group has three digits; those before it may have two, as in India. */
static bool take_whole_part(const locale *style, text *rest, char *into, size_t *len)
{
    size_t start = *len;
    size_t count = take_digits(rest, into, len);
    bool may_group = count >= 1 && count <= 3 && into[start] != '0';
    for (text after = *rest; take_group_mark(style, &after);) {
        size_t more = take_digits(&after, into, len);
        if (more == 0)
            break;
        if (!may_group || more < 2 || more > 3)
            return false;
        count = more;
        *rest = after;
    }
    return count == 3 || count == *len - start;
}

bool locale_read_number(arena *mem, const locale *style, text written, text *out)
{
    text rest = unicode_trim(written);
    char *plain = arena_alloc(mem, rest.len + 1);
    size_t len = 0;
    bool is_bracketed = take(&rest, TEXT("("));
    int minus_count = is_bracketed + take_minus(style, &rest);
    skip_currency(&rest);
    minus_count += take_minus(style, &rest);
    if (minus_count)
        plain[len++] = '-';
    else
        take(&rest, TEXT("+"));
    if (minus_count > 1 || !take_whole_part(style, &rest, plain, &len))
        return false;
    if (take(&rest, style->decimal_mark)) {
        plain[len++] = '.';
        take_digits(&rest, plain, &len);
    }
    skip_currency(&rest);
    if (is_bracketed && !take(&rest, TEXT(")")))
        return false;
    return rest.len == 0 && decimal_parse(mem, (text){plain, len}, out);
}
