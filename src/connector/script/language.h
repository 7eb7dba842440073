/* language.h: the languages that scripts are written in, and how each one's interpreter is run. */
#pragma once

#include "base/text.h"

typedef struct language {
    const char *name, *program;
    const char *const *extensions; /* NULL-terminated, as are the options. */
    const char *const *options;    /* The last is the one that source text follows. */
    const char *heap_option;       /* Takes megabytes; NULL if the system's limit is enough. */
    int64_t overhead_mb;           /* What the interpreter reserves before any script runs. */
    const char *runner;
    /* Prints the interpreter's real path, then the folders it needs, one a line. What PATH holds
     * may be only a version manager's wrapper. */
    const char *locator;
} language;

extern const char *const LANGUAGE_NAMES[];

/* NULL if there is none. */
const language *language_named(text name);
const language *language_of_file(text path);
