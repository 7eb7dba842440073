/* decimal.c: numbers of up to 18 digits use the machine's integers, and the rest OpenSSL's. */
#include "value/decimal.h"

#include <assert.h>
#include <openssl/bn.h>
#include <stdio.h>
#include <stdlib.h>

#include "value/value.h"

enum {
    SMALL_DIGITS_MAX = 18
};

/* Far past any real number, and small enough that sums of exponents cannot overflow. */
#define EXPONENT_MAX INT64_C(100000000000000000)

__extension__ typedef __int128 wide;

/* A number is its digits, read as an integer, times 10^exponent. */
typedef struct parts {
    const char *first; /* The first digit that is not 0. A point may stand among the rest. */
    const char *end;   /* Of the digits. */
    int64_t count;     /* 0 for zero. */
    int64_t exponent;
    int64_t small; /* With its sign, if `count` is at most SMALL_DIGITS_MAX. */
    bool negative;
} parts;

static int64_t read_exponent(const char *at, const char *end)
{
    bool negative = *at == '-';
    int64_t exponent = 0;
    for (at += *at == '-' || *at == '+'; at < end && exponent < EXPONENT_MAX; at++)
        exponent = exponent * 10 + (*at - '0');
    return negative ? -exponent : exponent;
}

static parts take_apart(text number)
{
    const char *at = number.ptr;
    const char *end = at + number.len;
    parts p = {.negative = *at == '-'};
    bool in_fraction = false;
    for (at += p.negative; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        p.exponent -= in_fraction;
        if (p.count == 0 && *at == '0')
            continue;
        if (p.count++ == 0)
            p.first = at;
        if (p.count <= SMALL_DIGITS_MAX)
            p.small = p.small * 10 + (*at - '0');
    }
    p.end = at;
    if (p.count == 0)
        p.first = at;
    if (at < end)
        p.exponent += read_exponent(at + 1, end);
    if (p.negative)
        p.small = -p.small;
    return p;
}

/* Zeros follow the last one. */
static char next_digit(parts *p)
{
    p->first += p->first < p->end && *p->first == '.';
    return (char)(p->first < p->end ? *p->first++ : '0');
}

static int sign_of(const parts *p)
{
    if (p->count == 0)
        return 0;
    return p->negative ? -1 : 1;
}

static bool fits(int64_t count, int64_t exponent)
{
    return count + llabs(exponent) <= DECIMAL_DIGITS_MAX ||
           (exponent < 0 && count <= DECIMAL_DIGITS_MAX && -exponent <= DECIMAL_DIGITS_MAX);
}

/* `digits` has no leading zeros, so zero has none at all. */
static bool write_out(arena *mem, bool negative, text digits, int64_t exponent, text *out)
{
    if (digits.len == 0 && exponent > 0)
        exponent = 0;
    if (!fits((int64_t)digits.len, exponent))
        return false;
    char *start = arena_alloc(mem, digits.len + (size_t)llabs(exponent) + sizeof "-0.");
    char *at = start;
    if (negative && digits.len)
        *at++ = '-';
    int64_t whole_count = (int64_t)digits.len + exponent;
    if (whole_count <= 0)
        *at++ = '0';
    for (int64_t i = whole_count < 0 ? whole_count : 0; i < (int64_t)digits.len || i < whole_count;
         i++) {
        if (i == whole_count)
            *at++ = '.';
        *at++ = (char)(i >= 0 && i < (int64_t)digits.len ? digits.ptr[i] : '0');
    }
    *out = (text){start, (size_t)(at - start)};
    return true;
}

static bool write_wide(arena *mem, wide units, int64_t exponent, text *out)
{
    char digits[40];
    size_t at = sizeof digits;
    wide left = units < 0 ? -units : units;
    for (; left > INT64_MAX; left /= 10)
        digits[--at] = (char)('0' + (int)(left % 10));
    for (uint64_t rest = (uint64_t)left; rest > 0; rest /= 10)
        digits[--at] = (char)('0' + rest % 10);
    return write_out(mem, units < 0, (text){digits + at, sizeof digits - at}, exponent, out);
}

static int64_t power_of_ten(int64_t exponent)
{
    int64_t power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* With malloc failing, as with an arena, there is nothing better to do than stop. */
static void must(bool succeeded)
{
    if (!succeeded)
        abort();
}

/* The digits followed by `zeros` zeros. */
static BIGNUM *big_of(arena *mem, parts p, int64_t zeros)
{
    size_t count = (size_t)(p.count + zeros);
    char *digits = arena_alloc(mem, count + sizeof "0");
    digits[0] = '0';
    for (size_t i = 1; i <= count; i++)
        digits[i] = next_digit(&p);
    digits[count + 1] = '\0';
    BIGNUM *big = NULL;
    must(BN_dec2bn(&big, digits) != 0);
    BN_set_negative(big, p.negative);
    return big;
}

static text big_digits(arena *mem, const BIGNUM *big)
{
    char *written = BN_bn2dec(big);
    must(written != NULL);
    text digits = text_copy(mem, text_of(BN_is_zero(big) ? "" : written + BN_is_negative(big)));
    OPENSSL_free(written);
    return digits;
}

/* `operation` is one of + * % and /, which gives the whole part. Frees the operands. */
static text big_operate(arena *mem, char operation, BIGNUM *x, BIGNUM *y, bool *negative)
{
    BN_CTX *scratch = BN_CTX_new();
    must(scratch != NULL);
    if (operation == '+')
        must(BN_add(x, x, y));
    else if (operation == '*')
        must(BN_mul(x, x, y, scratch));
    else if (operation == '/')
        must(BN_div(x, NULL, x, y, scratch));
    else
        must(BN_div(NULL, x, x, y, scratch));
    if (operation == '%' && !BN_is_zero(x) && BN_is_negative(x) != BN_is_negative(y))
        must(BN_add(x, x, y));
    *negative = BN_is_negative(x);
    text digits = big_digits(mem, x);
    BN_free(x);
    BN_free(y);
    BN_CTX_free(scratch);
    return digits;
}

static bool both_fit(const parts *a, const parts *b)
{
    return fits(a->count, a->exponent) && fits(b->count, b->exponent);
}

static bool both_small(const parts *a, const parts *b)
{
    return a->count <= SMALL_DIGITS_MAX && b->count <= SMALL_DIGITS_MAX;
}

/* A sum or a remainder: both first line the points up. */
static bool operate_aligned(arena *mem, char operation, parts a, parts b, text *out)
{
    if (!both_fit(&a, &b))
        return false;
    int64_t exponent = a.exponent < b.exponent ? a.exponent : b.exponent;
    if (both_small(&a, &b) && llabs(a.exponent - b.exponent) <= SMALL_DIGITS_MAX) {
        wide x = (wide)a.small * power_of_ten(a.exponent - exponent);
        wide y = (wide)b.small * power_of_ten(b.exponent - exponent);
        if (operation == '+')
            return write_wide(mem, x + y, exponent, out);
        assert(y != 0);
        wide rest = x % y;
        return write_wide(mem, rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest, exponent, out);
    }
    bool negative = false;
    text digits = big_operate(mem, operation, big_of(mem, a, a.exponent - exponent),
                              big_of(mem, b, b.exponent - exponent), &negative);
    return write_out(mem, negative, digits, exponent, out);
}

bool decimal_add(arena *mem, text a, text b, text *out)
{
    return operate_aligned(mem, '+', take_apart(a), take_apart(b), out);
}

bool decimal_subtract(arena *mem, text a, text b, text *out)
{
    parts negated = take_apart(b);
    negated.negative = !negated.negative;
    negated.small = -negated.small;
    return operate_aligned(mem, '+', take_apart(a), negated, out);
}

bool decimal_modulo(arena *mem, text a, text b, text *out)
{
    return operate_aligned(mem, '%', take_apart(a), take_apart(b), out);
}

bool decimal_multiply(arena *mem, text a, text b, text *out)
{
    parts x = take_apart(a);
    parts y = take_apart(b);
    if (!both_fit(&x, &y))
        return false;
    if (both_small(&x, &y))
        return write_wide(mem, (wide)x.small * y.small, x.exponent + y.exponent, out);
    bool negative = false;
    text digits = big_operate(mem, '*', big_of(mem, x, 0), big_of(mem, y, 0), &negative);
    return write_out(mem, negative, digits, x.exponent + y.exponent, out);
}

/* The first `count` digits, plus one in the last place if `goes_up`. */
static text keep_digits(arena *mem, parts *p, int64_t count, bool goes_up)
{
    char *digits = arena_alloc(mem, (size_t)count + 1);
    digits[0] = '0';
    for (int64_t i = 1; i <= count; i++)
        digits[i] = next_digit(p);
    for (int64_t i = count; goes_up && i >= 0; i--) {
        goes_up = digits[i] == '9';
        digits[i] = (char)(goes_up ? '0' : digits[i] + 1);
    }
    return text_slice((text){digits, 0}, digits[0] == '0', (size_t)count + 1);
}

static bool rounds_up(parts p, int64_t kept_count, rounding mode)
{
    char first_dropped = '0';
    bool drops_something = false;
    for (int64_t i = 0; i < p.count; i++) {
        char digit = next_digit(&p);
        if (i == kept_count)
            first_dropped = digit;
        drops_something |= i >= kept_count && digit != '0';
    }
    if (mode == ROUND_NEAREST)
        return first_dropped >= '5';
    return drops_something && mode == (p.negative ? ROUND_FLOOR : ROUND_CEILING);
}

bool decimal_round(arena *mem, text number, int places, rounding mode, text *out)
{
    parts p = take_apart(number);
    if (!fits(p.count, p.exponent))
        return false;
    int64_t exponent = p.exponent > -(int64_t)places ? p.exponent : -(int64_t)places;
    int64_t kept_count = p.count - (exponent - p.exponent);
    bool goes_up = rounds_up(p, kept_count, mode);
    text digits = keep_digits(mem, &p, kept_count > 0 ? kept_count : 0, goes_up);
    return write_out(mem, p.negative, digits, exponent, out);
}

/* Most quotients of small numbers end within a few places. */
static bool divide_evenly(const parts *x, const parts *y, int64_t *units, int64_t *exponent)
{
    assert(y->small != 0);
    int64_t dividend = x->small;
    *exponent = x->exponent - y->exponent;
    for (; dividend % y->small != 0; --*exponent)
        if (__builtin_mul_overflow(dividend, 10, &dividend))
            return false;
    for (*units = dividend / y->small; *exponent < 0 && *units % 10 == 0; ++*exponent)
        *units /= 10;
    return true;
}

bool decimal_divide(arena *mem, text a, text b, text *out)
{
    parts x = take_apart(a);
    parts y = take_apart(b);
    if (!both_fit(&x, &y))
        return false;
    int64_t units = 0;
    int64_t exponent = 0;
    if (both_small(&x, &y) && divide_evenly(&x, &y, &units, &exponent))
        return write_wide(mem, units, exponent, out);

    /* A long dividend keeps its precision, so that dividing by 1 or 100 loses nothing. */
    int64_t precision = x.count > DECIMAL_QUOTIENT_DIGITS ? x.count : DECIMAL_QUOTIENT_DIGITS;
    int64_t zeros = precision + 1 + y.count - x.count;
    bool negative = false;
    text digits = big_operate(mem, '/', big_of(mem, x, zeros), big_of(mem, y, 0), &negative);
    if (digits.len == 0)
        return write_out(mem, false, digits, 0, out);
    parts quotient = take_apart(digits);
    exponent = x.exponent - y.exponent - zeros + quotient.count - precision;
    digits = keep_digits(mem, &quotient, precision, digits.ptr[precision] >= '5');
    for (; exponent < 0 && digits.ptr[digits.len - 1] == '0'; exponent++)
        digits.len--;
    return write_out(mem, negative, digits, exponent, out);
}

int decimal_sign(text number)
{
    parts p = take_apart(number);
    return sign_of(&p);
}

int decimal_compare(text a, text b)
{
    parts x = take_apart(a);
    parts y = take_apart(b);
    int sign = sign_of(&x);
    if (sign != sign_of(&y))
        return sign < sign_of(&y) ? -1 : 1;
    if (x.count + x.exponent != y.count + y.exponent)
        return x.count + x.exponent < y.count + y.exponent ? -sign : sign;
    for (int64_t i = 0; i < x.count || i < y.count; i++) {
        int difference = next_digit(&x) - next_digit(&y);
        if (difference != 0)
            return difference < 0 ? -sign : sign;
    }
    return 0;
}

text decimal_key(arena *mem, text number)
{
    parts p = take_apart(number);
    if (p.count == 0)
        return TEXT("0");
    int64_t magnitude = p.count + p.exponent;
    char *key = arena_alloc(mem, (size_t)p.count + 1 + sizeof magnitude);
    size_t len = 0;
    key[len++] = p.negative ? '-' : '+';
    for (int64_t i = 0; i < p.count; i++)
        key[len++] = next_digit(&p);
    while (key[len - 1] == '0')
        len--;
    memcpy(key + len, &magnitude, sizeof magnitude);
    return (text){key, len + sizeof magnitude};
}

bool decimal_to_int(text number, int64_t *out)
{
    parts p = take_apart(number);
    int64_t whole_count = p.count ? p.count + p.exponent : 0;
    if (whole_count > SMALL_DIGITS_MAX)
        return false;
    int64_t whole = 0;
    for (int64_t i = 0; i < whole_count || i < p.count; i++) {
        int digit = next_digit(&p) - '0';
        if (i < whole_count)
            whole = whole * 10 + digit;
        else if (digit != 0)
            return false;
    }
    *out = p.negative ? -whole : whole;
    return true;
}

text decimal_of_scaled(arena *mem, int64_t units, int places)
{
    for (; places > 0 && units % 10 == 0; places--)
        units /= 10;
    text number = TEXT("0");
    write_wide(mem, units, -places, &number);
    return number;
}

text decimal_negate(arena *mem, text number)
{
    if (number.ptr[0] == '-')
        return text_slice(number, 1, number.len);
    if (decimal_sign(number) == 0)
        return number;
    char *negated = arena_alloc(mem, number.len + 1);
    negated[0] = '-';
    memcpy(negated + 1, number.ptr, number.len);
    return (text){negated, number.len + 1};
}

static bool is_digit_at(text written, size_t at)
{
    return at < written.len && written.ptr[at] >= '0' && written.ptr[at] <= '9';
}

bool decimal_parse(arena *mem, text written, text *out)
{
    written = text_trim(written);
    if (number_is_valid(written)) {
        *out = written;
        return true;
    }
    if (written.len == 0)
        return false;
    char *number = arena_alloc(mem, written.len + 1);
    size_t len = 0;
    size_t at = written.ptr[0] == '+' || written.ptr[0] == '-';
    if (written.ptr[0] == '-')
        number[len++] = '-';
    while (is_digit_at(written, at + 1) && written.ptr[at] == '0')
        at++;
    if (!is_digit_at(written, at)) {
        if (!is_digit_at(written, at + 1) || written.ptr[at] != '.')
            return false;
        number[len++] = '0';
    }
    while (is_digit_at(written, at))
        number[len++] = written.ptr[at++];
    if (at + 1 == written.len && written.ptr[at] == '.')
        at++;
    memcpy(number + len, written.ptr + at, written.len - at);
    text tidy = {number, len + written.len - at};
    if (!number_is_valid(tidy))
        return false;
    *out = tidy;
    return true;
}
