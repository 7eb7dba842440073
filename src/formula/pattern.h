/* pattern.h: regular expressions, with a bound on the work of each match. */
#pragma once

#include "base/text.h"

typedef struct pattern pattern;

/* Each thread keeps the patterns it has lately used. This one lasts until its next call. */
status pattern_get(text source, pattern **out, error *err);

/* Looks for the first match in valid UTF-8, at or after the offset `from`. */
status pattern_search(pattern *p, text subject, size_t from, bool *found, error *err);

size_t pattern_group_count(const pattern *p);

/* Of the last match; group 0 is all of it. `ptr` is NULL for a group that took no part. */
text pattern_group(const pattern *p, size_t number);

/* TEXT_ABSENT if no group has that name. */
size_t pattern_group_number(const pattern *p, const char *name);
