/* method.c: finds methods in their tables, and describes them. */
#include "formula/method.h"

const method_family *const *method_families(void)
{
    static const method_family *const ALL[] = {
        &FUNCTIONS,        &GENERAL_METHODS,   &TEXT_METHODS,   &SEQUENCE_METHODS, &PATTERN_METHODS,
        &NUMBER_METHODS,   &ITERATION_METHODS, &LIST_METHODS,   &MAP_METHODS,      &TIME_METHODS,
        &ENCODING_METHODS, &CLEANING_METHODS,  &RELTIO_METHODS, &WORKATO_METHODS,  NULL,
    };
    return ALL;
}

const method *method_find(text name, bool has_receiver)
{
    for (const method_family *const *family = method_families(); *family; family++)
        for (const method *m = (*family)->methods; m < (*family)->methods + (*family)->count; m++)
            if ((m->receivers != 0) == has_receiver &&
                (text_is(name, m->name) || (m->alias && text_is(name, m->alias))))
                return m;
    return NULL;
}

text method_suggest(text name, bool has_receiver)
{
    /* What other languages call them. */
    static const char *const SYNONYMS[][2] = {
        {"lower", "downcase"},     {"toLowerCase", "downcase"},
        {"lowercase", "downcase"}, {"upper", "upcase"},
        {"toUpperCase", "upcase"}, {"uppercase", "upcase"},
        {"trim", "strip"},         {"replace", "gsub"},
        {"substring", "slice"},    {"toString", "to_s"},
        {"len", "length"},         {"distinct", "uniq"},
        {"includes", "include"},   {"each", "map"},
        {"empty", "blank"},
    };
    for (size_t i = 0; has_receiver && i < COUNT_OF(SYNONYMS); i++)
        if (text_is(name, SYNONYMS[i][0]))
            return text_of(SYNONYMS[i][1]);
    suggestion search = {.typed = name};
    for (const method_family *const *family = method_families(); *family; family++)
        for (const method *m = (*family)->methods; m < (*family)->methods + (*family)->count; m++)
            if ((m->receivers != 0) == has_receiver)
                suggestion_offer(&search, text_of(m->name));
    return search.best;
}

size_t method_parameter_count(const method *m)
{
    size_t count = 0;
    while (count < PARAMETERS_MAX && m->parameters[count].name)
        count++;
    return count;
}

const char *method_signature(arena *mem, const method *m)
{
    const char *listed = "";
    for (size_t i = 0; i < method_parameter_count(m); i++) {
        const parameter *p = &m->parameters[i];
        listed = string_format(mem, "%s%s%s%s%s", listed, i ? ", " : "", p->name,
                               p->is_optional ? "?" : "", p->repeats ? "…" : "");
    }
    return string_format(mem, "%s(%s)", m->name, listed);
}

const char *method_kinds_name(arena *mem, unsigned kinds)
{
    static const struct {
        unsigned kinds;
        const char *name;
    } NAMES[] = {
        {IS_VALUE, "any value"},     {IS_FUNCTION, "a function"}, {IS_TEXT, "text"},
        {IS_PATTERN, "a /pattern/"}, {IS_NUMBER, "a number"},     {IS_INTEGER, "a whole number"},
        {IS_BOOL, "true or false"},  {IS_BYTES, "bytes"},         {IS_TIME, "a date or time"},
        {IS_LIST, "a list"},         {IS_MAP, "a map"},
    };
    const char *listed = NULL;
    kinds &= ~(unsigned)IS_NULL;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if ((kinds & NAMES[i].kinds) != NAMES[i].kinds)
            continue;
        kinds &= ~NAMES[i].kinds;
        listed = listed ? string_format(mem, "%s%s%s", listed, kinds ? ", " : " or ", NAMES[i].name)
                        : NAMES[i].name;
    }
    return listed ? listed : "nothing";
}
