/* contact.c: e-mail addresses, and phone numbers by each country's dialling prefixes. */
#include "formula/contact.h"

#include "formula/pattern.h"
#include "formula/unicode.h"

enum {
    EMAIL_BYTES_MAX = 254,
    WRITTEN_BYTES_MAX = 1000,
    PHONE_DIGITS_MIN = 7, /* With the country's code. */
    PHONE_DIGITS_MAX = 15,
};

static bool matches(const char *source, text subject, pattern **p)
{
    error ignored;
    bool found = false;
    return subject.len <= WRITTEN_BYTES_MAX &&
           pattern_get(text_of(source), p, &ignored) == STATUS_OK &&
           pattern_search(*p, subject, 0, &found, &ignored) == STATUS_OK && found;
}

#define ATOM "[\\w!#$%&'*+/=?^`{|}~-]++"
#define LABEL "[\\pL\\pN](?:[\\pL\\pM\\pN-]*[\\pL\\pM\\pN])?"
#define ADDRESS "(" ATOM "(?:\\." ATOM ")*+@(?:" LABEL "\\.)+(?=\\pL)" LABEL ")"

bool email_normalize(arena *mem, text written, text *out)
{
    pattern *p = NULL;
    if (!matches("(?i)^(?|(?:mailto:)?" ADDRESS "|(?:\"[^\"]*\"\\s*|[^<>@]*)<" ADDRESS ">)$",
                 unicode_trim(written), &p) ||
        pattern_group(p, 1).len > EMAIL_BYTES_MAX)
        return false;
    *out = unicode_lower(mem, pattern_group(p, 1));
    return true;
}

typedef struct dialling {
    const char *countries; /* Each followed by its calling code. */
    const char *trunk;     /* What is dialled first within the country, and left out from abroad. */
    const char *exit;      /* What is dialled first to leave it. */
} dialling;

static const dialling DIALLINGS[] = {
    {"US1 CA1 PR1 DO1 JM1 TT1 BS1 BB1", "1", "011"},
    {"GB44 IE353 DE49 FR33 NL31 BE32 CH41 AT43 SE46 FI358 RO40 BG359 HR385 SI386 SK421 RS381 UA380 "
     "TR90 IL972 AE971 SA966 EG20 MA212 ZA27 NG234 KE254 GH233 IN91 PK92 BD880 LK94 CN86 TW886 "
     "KR82 TH66 VN84 MY60 ID62 PH63 NZ64 BR55 AR54 PE51",
     "0", "00"},
    {"IT39 ES34 PT351 DK45 NO47 IS354 PL48 CZ420 GR30 LU352 MT356 CY357 EE372 LV371 SG65 HK852 "
     "QA974 KW965 BH973 MX52 CL56 CO57 CR506",
     "", "00"},
    {"AU61", "0", "0011"},
    {"JP81", "0", "010"},
    {"HU36", "06", "00"},
    {"RU7 KZ7", "8", "810"},
};

static const dialling *find_country(arena *mem, text country, text *code)
{
    text wanted = text_equal_nocase(country, TEXT("UK")) ? TEXT("GB") : unicode_upper(mem, country);
    for (size_t i = 0; wanted.len == 2 && i < COUNT_OF(DIALLINGS); i++) {
        for (text rest = text_of(DIALLINGS[i].countries); rest.len;) {
            text entry = text_cut(&rest, ' ');
            *code = text_slice(entry, 2, entry.len);
            if (text_starts_with(entry, wanted))
                return &DIALLINGS[i];
        }
    }
    return NULL;
}

static bool drop_prefix(text *digits, const char *prefix)
{
    bool found = text_starts_with(*digits, text_of(prefix));
    if (found)
        *digits = text_slice(*digits, strlen(prefix), digits->len);
    return found;
}

/* "+44 (0)20" shows a zero that is not dialled from abroad. */
static text digits_of(arena *mem, text written)
{
    char *digits = arena_alloc(mem, written.len);
    size_t len = 0;
    for (size_t i = 0; i < written.len; i++) {
        if (len > 0 && text_starts_with(text_slice(written, i, written.len), TEXT("(0)")))
            i += 2;
        else if (written.ptr[i] >= '0' && written.ptr[i] <= '9')
            digits[len++] = written.ptr[i];
    }
    return (text){digits, len};
}

static bool is_possible(text number)
{
    if (number.len < PHONE_DIGITS_MIN || number.len > PHONE_DIGITS_MAX || number.ptr[0] == '0')
        return false;
    return (number.ptr[0] != '1' && number.ptr[0] != '7') || number.len == 11;
}

status phone_normalize(arena *mem, text written, text country, text *out, error *err)
{
    text code = TEXT("");
    const dialling *home = country.len ? find_country(mem, country, &code) : NULL;
    if (country.len && !home)
        return error_set(err, STATUS_NOT_FOUND,
                         "the dialling rules of \"%.*s\" are not known; give a country like \"US\" "
                         "or \"DE\", or put + and the country's code before the number",
                         TEXT_ARGS(text_clip(country, EMAIL_BYTES_MAX)));
    pattern *p = NULL;
    text shown = text_clip(written, EMAIL_BYTES_MAX);
    if (!matches("(?i)^(?:tel:)?\\s*\\(?(\\+)?([0-9\\s()./\\p{Pd}]++)"
                 "(?:[,;]?\\s*(?:x|ext\\.?|extension|ext=|#)\\s*([0-9]+))?$",
                 unicode_trim(written), &p))
        return error_set(err, STATUS_INVALID, "\"%.*s\" is not a phone number", TEXT_ARGS(shown));
    text digits = digits_of(mem, pattern_group(p, 2));
    text extension = pattern_group(p, 3);
    if (pattern_group(p, 1).ptr || drop_prefix(&digits, home ? home->exit : "00"))
        code = TEXT("");
    else if (!home)
        return error_set(
            err, STATUS_INVALID,
            "\"%.*s\" has no country code; say where it is from, as in normalize_phone(\"US\")",
            TEXT_ARGS(shown));
    else if (!text_is(code, "7") || digits.len == 11) /* There, area codes begin with 8 as well. */
        drop_prefix(&digits, home->trunk);
    text number = text_of(string_format(mem, "%.*s%.*s", TEXT_ARGS(code), TEXT_ARGS(digits)));
    if (!is_possible(number))
        return error_set(err, STATUS_INVALID,
                         "\"%.*s\" has too few or too many digits for a phone number",
                         TEXT_ARGS(shown));
    *out = text_of(string_format(mem, "+%.*s%s%.*s", TEXT_ARGS(number),
                                 extension.len ? ";ext=" : "", TEXT_ARGS(extension)));
    return STATUS_OK;
}
