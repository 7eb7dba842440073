/* parse.c: reads a command line against the commands' declarations. */
#include "cli/command.h"

#include <inttypes.h>
#include <stdlib.h>

#include "value/map.h"

const command_option COMMON_OPTIONS[] = {
    {.name = "env", .placeholder = "NAME", .help = "Use this environment (also GALLEY_ENV)"},
    {.name = "json", .help = "Print the result, or the error, as JSON"},
    {.name = "help", .help = "Show how to use a command"},
    {.name = "version", .help = "Show the version"},
    {0},
};

typedef struct parser {
    invocation *call;
    char *const *words;
    size_t count, next;
} parser;

static status add_advice(const invocation *call, error *err)
{
    const command *named = call->command;
    return error_append(err, "\nSee `galley %s%s--help`.", named ? named->name : "",
                        named ? " " : "");
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0';
}

static const command_option *find_option(const command_option *options, suggestion *name)
{
    for (const command_option *option = options; option && option->name; option++) {
        if (text_is(name->typed, option->name))
            return option;
        suggestion_offer(name, text_of(option->name));
    }
    return NULL;
}

static status check_choice(const command_option *option, const char *given, error *err)
{
    for (text rest = text_of(option->choices); rest.len;)
        if (text_is(text_cut(&rest, '|'), given))
            return STATUS_OK;
    return error_set(err, STATUS_INVALID, "--%s takes %s, not \"%s\"", option->name,
                     option->choices, given);
}

/* `attached` is what followed "=" in the option's own word, or NULL. */
static status read_value(parser *in, const command_option *option, const char *attached,
                         const char **out, error *err)
{
    const char *wanted = option->choices ? option->choices : option->placeholder;
    if (!wanted) {
        *out = "";
        return attached ? error_set(err, STATUS_INVALID, "--%s takes no value", option->name)
                        : STATUS_OK;
    }
    if (!attached && (in->next == in->count || strncmp(in->words[in->next], "--", 2) == 0))
        return error_set(err, STATUS_INVALID, "--%s needs a value: --%s %s", option->name,
                         option->name, wanted);
    *out = attached ? attached : in->words[in->next++];
    return option->choices ? check_choice(option, *out, err) : STATUS_OK;
}

static status read_option(parser *in, error *err)
{
    invocation *call = in->call;
    const char *word = in->words[in->next++];
    if (strcmp(word, "-h") == 0)
        word = "--help";

    text rest = text_of(word + (word[1] == '-' ? 2 : 1));
    suggestion name = {.typed = text_cut(&rest, '=')};
    const command_option *option = find_option(COMMON_OPTIONS, &name);
    if (!option && call->command)
        option = find_option(call->command->options, &name);
    if (!option) {
        error_format(err, STATUS_INVALID, "there is no option %.*s", (int)strcspn(word, "="), word);
        if (name.best.len)
            error_append(err, "; did you mean --%.*s?", TEXT_ARGS(name.best));
        return STATUS_INVALID;
    }

    const char *equals = strchr(word, '='), *given;
    TRY(read_value(in, option, equals ? equals + 1 : NULL, &given, err));
    const char *earlier = cli_option(call, option->name);
    if (earlier && !option->repeats && strcmp(earlier, given) != 0)
        return error_set(err, STATUS_INVALID, "--%s is given twice; keep one", option->name);
    arena_push(call->mem, call->options, call->option_count, (given_option){option, given});
    return STATUS_OK;
}

static status read_options(parser *in, error *err)
{
    while (in->next < in->count && is_option(in->words[in->next]) &&
           strcmp(in->words[in->next], "--") != 0)
        TRY(read_option(in, err));
    return STATUS_OK;
}

static const command *find_command(const char *name)
{
    for (const command *const *each = COMMANDS; *each; each++)
        if (strcmp((*each)->name, name) == 0)
            return *each;
    return NULL;
}

/* The second words that may follow `first`, as "list, set"; also offers each to `second`. */
static const char *list_second_words(arena *mem, const char *first, suggestion *second)
{
    const char *list = "";
    for (const command *const *each = COMMANDS; *each; each++) {
        text rest = text_of((*each)->name);
        if (!text_is(text_cut(&rest, ' '), first) || rest.len == 0)
            continue;
        suggestion_offer(second, rest);
        list = string_format(mem, "%s%s%.*s", list, *list ? ", " : "", TEXT_ARGS(rest));
    }
    return list;
}

static status refuse_command(const char *typed, error *err)
{
    suggestion name = {.typed = text_of(typed)};
    for (const command *const *each = COMMANDS; *each; each++) {
        text rest = text_of((*each)->name);
        suggestion_offer(&name, text_cut(&rest, ' '));
    }
    error_format(err, STATUS_INVALID, "there is no command \"%s\"", typed);
    if (name.best.len)
        error_append(err, "; did you mean %.*s?", TEXT_ARGS(name.best));
    return STATUS_INVALID;
}

static status read_command(parser *in, error *err)
{
    invocation *call = in->call;
    const char *first = in->words[in->next++];
    call->command = find_command(first);
    TRY(read_options(in, err));

    const char *second = in->next < in->count ? in->words[in->next] : "";
    const command *longer = find_command(string_format(call->mem, "%s %s", first, second));
    if (longer) {
        call->command = longer;
        in->next++;
        return STATUS_OK;
    }

    suggestion near = {.typed = text_of(second)};
    const char *others = list_second_words(call->mem, first, &near);
    if (call->command && (!*others || !*second || call->command->arguments))
        return STATUS_OK;
    if (!*others)
        return refuse_command(first, err);
    if (cli_flag(call, "help"))
        return STATUS_OK;
    if (*second && near.best.len)
        return error_set(err, STATUS_INVALID,
                         "there is no command \"%s %s\"; did you mean %s %.*s?", first, second,
                         first, TEXT_ARGS(near.best));
    return error_set(err, STATUS_INVALID, "after \"%s\" comes one of: %s", first, others);
}

static status check_complete(const invocation *call, error *err)
{
    const command *named = call->command;
    size_t most = 0;
    for (text rest = text_of(named->arguments); rest.len;) {
        text name = text_cut(&rest, ' ');
        if (name.ptr[0] != '[' && call->argument_count <= most)
            return error_set(err, STATUS_INVALID, "%.*s is missing: galley %s %s", TEXT_ARGS(name),
                             named->name, named->arguments);
        most = text_find(name, TEXT("...")) == TEXT_ABSENT ? most + 1 : SIZE_MAX;
    }
    if (call->argument_count > most)
        return error_set(err, STATUS_INVALID, "galley %s did not expect \"%s\"", named->name,
                         call->arguments[most]);

    for (const command_option *option = named->options; option && option->name; option++)
        if (option->required && !cli_flag(call, option->name))
            return error_set(err, STATUS_INVALID, "galley %s needs --%s %s", named->name,
                             option->name, option->choices ? option->choices : option->placeholder);
    return STATUS_OK;
}

static status read_line(parser *in, error *err)
{
    invocation *call = in->call;
    TRY(read_options(in, err));
    if (in->next < in->count && strcmp(in->words[in->next], "help") == 0) {
        in->next++;
        given_option help = {find_option(COMMON_OPTIONS, &(suggestion){.typed = TEXT("help")}), ""};
        arena_push(call->mem, call->options, call->option_count, help);
        TRY(read_options(in, err));
    }
    if (in->next == in->count)
        return STATUS_OK;
    TRY(read_command(in, err));

    for (bool options_ended = false; in->next < in->count;) {
        const char *word = in->words[in->next];
        if (options_ended || !is_option(word)) {
            arena_push(call->mem, call->arguments, call->argument_count, word);
            in->next++;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
            in->next++;
        } else {
            TRY(read_option(in, err));
        }
    }
    bool will_run = call->command && !cli_flag(call, "help") && !cli_flag(call, "version");
    return will_run ? check_complete(call, err) : STATUS_OK;
}

status cli_parse(invocation *call, char *const *words, size_t count, error *err)
{
    /* Found first, so that a mistake before it is reported as JSON too. */
    for (size_t i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        call->json |= strcmp(words[i], "--json") == 0;

    if (read_line(&(parser){.call = call, .words = words, .count = count}, err) != STATUS_OK) {
        error_code(err, "usage");
        return add_advice(call, err);
    }
    const char *environment =
        cli_flag(call, "env") ? cli_option(call, "env") : getenv("GALLEY_ENV");
    call->environment = environment && *environment ? environment : NULL;
    return STATUS_OK;
}

const char *cli_option(const invocation *call, const char *name)
{
    for (size_t i = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].option->name, name) == 0)
            return call->options[i].value;
    return NULL;
}

bool cli_flag(const invocation *call, const char *name)
{
    return cli_option(call, name) != NULL;
}

const char **cli_option_values(const invocation *call, const char *name)
{
    const char **values = arena_array(call->mem, const char *, call->option_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].option->name, name) == 0)
            values[count++] = call->options[i].value;
    return values;
}

status cli_option_int(const invocation *call, const char *name, int64_t low, int64_t high,
                      int64_t *out, error *err)
{
    const char *given = cli_option(call, name);
    if (!given)
        return STATUS_OK;
    int64_t number;
    if (!text_to_int(text_of(given), &number) || number < low || number > high)
        return error_set(err, STATUS_INVALID,
                         "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                         name, low, high, given);
    *out = number;
    return STATUS_OK;
}

status cli_option_pairs(const invocation *call, const char *name, value *out, error *err)
{
    map_builder pairs = {.mem = call->mem};
    for (const char **each = cli_option_values(call, name); *each; each++) {
        text rest = text_of(*each);
        if (text_utf8_prefix(rest) < rest.len)
            return error_set(err, STATUS_INVALID, "--%s %s is not UTF-8", name, *each);
        text key = text_cut(&rest, '=');
        if (key.len == 0 || !strchr(*each, '='))
            return error_set(err, STATUS_INVALID, "--%s takes NAME=VALUE, not \"%s\"", name, *each);
        size_t count_before = pairs.count;
        map_put(&pairs, key, value_text(rest));
        if (pairs.count == count_before)
            return error_set(err, STATUS_INVALID, "--%s %.*s is given twice; keep one", name,
                             TEXT_ARGS(key));
    }
    *out = map_finish(&pairs);
    return STATUS_OK;
}
