/* reference.c: writes the page of methods from their tables. */
#include "formula/method.h"

static void write_method(buf *out, arena *mem, const method *m)
{
    buf_format(out, "\n### %s\n\n", method_signature(mem, m));
    if (m->receivers)
        buf_format(out, "On %s. ", method_kinds_name(mem, m->receivers));
    buf_add_string(out, m->help);
    if (m->alias)
        buf_format(out, " Also called `%s`.", m->alias);
    buf_format(out, "\n\n```\n%s%s%s\n```\n", m->example, m->result ? "  →  " : "",
               m->result ? m->result : "");
}

void method_write_reference(buf *out)
{
    arena mem = {0};
    buf_add_string(out,
                   "<!-- Generated from the tables in src/formula. After changing one, run\n"
                   "     GALLEY_UPDATE=1 build/methods_test -->\n\n"
                   "# Methods and functions\n\n"
                   "[Formulas](formulas.md) describes the language. An argument marked `?` may "
                   "be left out, and one marked `…` may be repeated. Results are shown as JSON.\n\n"
                   "| Family | Names |\n|---|---|\n");
    for (const method_family *const *family = method_families(); *family; family++) {
        buf_format(out, "| %s |", (*family)->title);
        for (size_t i = 0; i < (*family)->count; i++)
            buf_format(out, " `%s`", (*family)->methods[i].name);
        buf_add_string(out, " |\n");
    }
    for (const method_family *const *family = method_families(); *family; family++) {
        buf_format(out, "\n## %s\n", (*family)->title);
        for (size_t i = 0; i < (*family)->count; i++)
            write_method(out, &mem, &(*family)->methods[i]);
    }
    arena_free(&mem);
}
