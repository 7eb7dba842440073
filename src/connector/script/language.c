/* language.c: the table of languages. The build turns each file in runners/ into a string. */
#include "connector/script/language.h"

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

extern const char EMBEDDED_runner_cjs[], EMBEDDED_runner_py[], EMBEDDED_runner_rb[];

const char *const LANGUAGE_NAMES[] = {"javascript", "python", "ruby", NULL};

static const language LANGUAGES[] = {
    {.name = "javascript",
     .program = "node",
     .extensions = STRINGS(".js", ".cjs"),
     .options = STRINGS("-e"),
     .heap_option = "--max-old-space-size=",
     .overhead_mb = 192,
     .runner = EMBEDDED_runner_cjs,
     .locator = "console.log(process.execPath + '\\n' + path.join(process.execPath, '../../lib'))"},
    {.name = "python",
     .program = "python3",
     .extensions = STRINGS(".py"),
     .options = STRINGS("-I", "-B", "-X", "utf8", "-c"),
     .overhead_mb = 16,
     .runner = EMBEDDED_runner_py,
     .locator = "import os, sys; lib = sys.base_prefix + '/lib'; "
                "print(os.path.realpath(sys.executable), lib, lib + '64', sep='\\n')"},
    {.name = "ruby",
     .program = "ruby",
     .extensions = STRINGS(".rb"),
     .options = STRINGS("-Ku", "-EUTF-8", "-e"),
     .overhead_mb = 96,
     .runner = EMBEDDED_runner_rb,
     .locator = "puts RbConfig.ruby, RbConfig::CONFIG.values_at('libdir', 'rubylibprefix')"},
};

const language *language_named(text name)
{
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (text_is(name, LANGUAGES[i].name))
            return &LANGUAGES[i];
    return NULL;
}

const language *language_of_file(text path)
{
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        for (const char *const *extension = LANGUAGES[i].extensions; *extension; extension++)
            if (text_ends_with(path, text_of(*extension)))
                return &LANGUAGES[i];
    return NULL;
}
