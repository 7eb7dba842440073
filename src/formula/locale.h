/* locale.h: how a country writes numbers and dates. A locale is always named by the recipe. */
#pragma once

#include "base/text.h"

typedef struct locale {
    text decimal_mark, group_mark, minus_sign;
    bool is_day_first, is_month_first; /* Neither, where the year comes first. */
    text month_names[4][12];           /* Long and short, in a date and alone; in lower case. */
} locale;

/* `name` is like "de", "en-GB" or "fr_CH". The result lasts as long as the process. */
status locale_get(text name, const locale **out, error *err);

/* Reads "1.234,50", "(12.00)" or "€ 5". Marks between groups must stand where they belong. */
bool locale_read_number(arena *mem, const locale *style, text written, text *out);
