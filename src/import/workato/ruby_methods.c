/* ruby_methods.c: the Ruby and Workato methods that have a counterpart, and what that is. */
#include "import/workato/translation.h"

typedef struct counterpart {
    const char *names; /* With a space before and after each. */
    /* @ is the receiver, ^ the same without the check for nil, * the arguments and ~ the name
     * without its question mark. */
    const char *form;
    known_kind kind;
    size_t args_max;
} counterpart;

static const counterpart COUNTERPARTS[] = {
    {" present? blank? ", "^.~()", KIND_BOOL, 0},
    {" nil? ", "(^ == null)", KIND_BOOL, 0},
    {" presence ", "^.presence()", KIND_NOT_FALSE, 0},
    {" to_s ", "(^.to_s() ?? \"\")", KIND_TEXT, 0},
    {" to_i ", "ruby_to_i(^)", KIND_NUMBER, 0},
    {" to_f ", "ruby_to_f(^)", KIND_NUMBER, 0},
    {" to_json ", "(^.to_json() ?? \"null\")", KIND_TEXT, 0},
    {" is_true? is_not_true? ", "@.~()", KIND_BOOL, 0},
    {" include? exclude? starts_with? ends_with? match? ", "@.~(*)", KIND_BOOL, 1},
    {" downcase upcase capitalize titleize strip lstrip rstrip encode_base64 encode_url "
     "strip_tags ",
     "@.~()", KIND_TEXT, 0},
    {" gsub sub strftime join smart_join ljust rjust format_map ", "@.~(*)", KIND_TEXT, 2},
    {" length size ", "@.length()", KIND_NUMBER, 0},
    {" floor ceil round ", "@.~(*)", KIND_NUMBER, 1},
    {" abs sum ", "@.~()", KIND_NUMBER, 0},
    {" split ", "@.split(*).ruby_drop_trailing()", KIND_OTHER, 1},
    {" compact flatten uniq reverse keys values utc end_of_month beginning_of_day "
     "beginning_of_month beginning_of_year ",
     "@.~()", KIND_OTHER, 0},
    {" seconds minutes hours days months years ago from_now wday ", "@.~()", KIND_OTHER, 0},
    {" pluck except ", "@.~(*)", KIND_OTHER, SIZE_MAX},
    {" scan take in_time_zone to_date to_time ", "@.~(*)", KIND_OTHER, 1},
    {" concat ", "(@ + *)", KIND_OTHER, 1},
    {" first last ", "@.~(*)", KIND_UNKNOWN, 1},
    {" min max ", "@.~()", KIND_UNKNOWN, 0},
    {" slice ", "@.slice(*)", KIND_NOT_FALSE, 2},
    {" [] ", "@[*]", KIND_UNKNOWN, 1},
};

/* A method on nil fails in Ruby, unless it is called with &. */
static const char *receiver_code(translation *t, const ruby_call *call, bool checked)
{
    expression self = call->receiver;
    if (checked && !call->is_safe && self.kind < KIND_BOOL)
        return string_format(t->mem, "ruby_not_nil(%s)", self.code);
    return operand(t, self, BINDS_FULLY);
}

static expression fill(translation *t, const ruby_call *call, const counterpart *known)
{
    expression made = {.code = ""};
    bool has_data = call->receiver.has_data;
    const char *args = "";
    for (size_t i = 0; i < call->count; i++) {
        if (call->names[i] && strcmp(call->names[i], "\"format\"") != 0)
            return give_up(t, "`%.*s` is given %s", TEXT_ARGS(call->name), call->names[i]);
        args = string_format(t->mem, "%s%s%s", args, i ? ", " : "", call->args[i].code);
        has_data = has_data || call->args[i].has_data;
    }
    text name = call->name;
    name = text_cut(&name, '?');
    for (const char *c = known->form; *c; c++) {
        text part = *c == '~' ? name : (text){c, 1};
        if (*c == '@' || *c == '^' || *c == '*')
            part = text_of(*c == '*' ? args : receiver_code(t, call, *c == '@'));
        made = expression_of(t, BINDS_FULLY, known->kind, "%s%.*s", made.code, TEXT_ARGS(part));
    }
    made.has_data = has_data && known->kind != KIND_BOOL;
    if (!call->is_safe)
        return made;
    if (strchr(known->form, '^'))
        return expression_of(t, BINDS_FULLY, KIND_UNKNOWN, "if(%s == null, null, %s)",
                             receiver_code(t, call, false), made.code);
    made.kind = KIND_UNKNOWN;
    return made;
}

/* Only ranges of plain numbers, whose length can be written down. */
static expression range(translation *t, const ruby_call *call)
{
    int64_t from = 0;
    int64_t to = 0;
    if (!text_to_int(text_of(call->args[0].code), &from) ||
        !text_to_int(text_of(call->args[1].code), &to) || from < 0 || from > INT32_MAX ||
        to > INT32_MAX || to < INT32_MIN)
        return give_up(t, "a range is not made of plain numbers");
    const char *self = receiver_code(t, call, true);
    long long len = to - from + text_is(call->name, "[..]");
    if (to >= 0)
        return expression_of(t, BINDS_FULLY, KIND_NOT_FALSE, "%s.slice(%lld, %lld)", self,
                             (long long)from, len < 0 ? 0 : len);
    return expression_of(t, BINDS_FULLY, KIND_NOT_FALSE,
                         "%s.slice(%lld, [%s.length() - %lld, 0].max())", self, (long long)from,
                         self, -len);
}

static expression where(translation *t, const ruby_call *call)
{
    const char *pairs = "";
    for (size_t i = 0; i < call->count; i++) {
        if (!call->names[i] || call->args[i].code[0] == '/')
            return give_up(t, "`where` is given a pattern, or a value with no field");
        pairs = string_format(t->mem, "%s%s%s: %s", pairs, i ? ", " : "", call->names[i],
                              call->args[i].code);
    }
    return expression_of(t, BINDS_FULLY, call->is_safe ? KIND_NOT_FALSE : KIND_OTHER,
                         "%s.where({%s})", receiver_code(t, call, true), pairs);
}

expression ruby_method(translation *t, const ruby_call *call)
{
    if (text_starts_with(call->name, TEXT("[..")))
        return range(t, call);
    if (text_is(call->name, "where"))
        return where(t, call);
    bool is_sliced = text_is(call->name, "[]") || text_is(call->name, "slice");
    if (is_sliced && (call->count == 0 || call->args[0].code[0] == '/' ||
                      (call->name.ptr[0] == 's' && call->count == 1)))
        return give_up(t, "a text is cut by a pattern or at a single place");
    const char *spaced = string_format(t->mem, " %.*s ", TEXT_ARGS(call->name));
    /* On a number these are durations; on a date, parts of it. */
    if (strstr(" second minute hour day month year ", spaced) && call->count == 0)
        return expression_of(t, BINDS_FULLY, KIND_OTHER, "%s.%.*s%s()",
                             receiver_code(t, call, true), TEXT_ARGS(call->name),
                             call->receiver.kind == KIND_NUMBER ? "s" : "");
    for (size_t i = 0; i < COUNT_OF(COUNTERPARTS); i++)
        if (strstr(COUNTERPARTS[i].names, spaced) && call->count <= COUNTERPARTS[i].args_max)
            return fill(t, call, &COUNTERPARTS[i]);
    return give_up(t, "Galley has no counterpart of the method `%.*s` with these arguments",
                   TEXT_ARGS(call->name));
}
