/* check_advice.h: the part of `galley check` that gives advice and applies its fixes. */
#pragma once

#include "cli/command.h"
#include "plan/check.h"

/* Start with `{.call = call}`. */
typedef struct advising {
    invocation *call;
    bool applies[RULE_COUNT]; /* Named by --apply. */
    value *fixed;             /* {file, rule} for each fix that was applied. */
    size_t fixed_count;
} advising;

status advising_begin(advising *work, error *err);

/* Applies the fixes that were asked for, and adds the advice that is left. A recipe that does not
 * load gets none. */
status advising_add_recipe(advising *work, const char *name, findings *all, error *err);

void advice_print(arena *mem, const finding *found); /* What follows its message. */
