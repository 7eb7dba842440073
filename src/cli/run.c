/* run.c: `galley run`, which runs a recipe now as one job. */
#include "cli/attempt.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "os/file.h"

static status copy_all(int from, const char *from_name, int to, const char *to_path, error *err)
{
    char bytes[64 * KIB];
    for (;;) {
        ssize_t len = read(from, bytes, sizeof bytes);
        if (len < 0)
            return error_system(err, "cannot read events from %s", from_name);
        if (len == 0)
            return fsync(to) == 0 ? STATUS_OK : error_system(err, "cannot write %s", to_path);
        TRY(file_write_all(to, to_path, (text){bytes, (size_t)len}, err));
    }
}

/* A pipe can be read only once, so its events are kept in a file that a retry can read again. */
static status keep_events(arena *mem, int from, const char *from_name, const char *folder,
                          const char **out, error *err)
{
    TRY(folder_make(folder, err));
    char *path = (char *)path_join(mem, folder, "events-XXXXXX.jsonl");
    int to = mkostemps(path, sizeof ".jsonl" - 1, O_CLOEXEC);
    if (to < 0)
        return error_system(err, "cannot keep the events in %s", folder);

    status kept = copy_all(from, from_name, to, path, err);
    close(to);
    if (kept == STATUS_OK)
        kept = folder_sync(folder, err);
    if (kept == STATUS_OK)
        *out = path;
    else
        unlink(path);
    return kept;
}

/* Sets `options->events_path`, and `*is_copy` if that is a file of our own making. */
static status find_events(invocation *call, const workspace *space, run_options *options,
                          bool *is_copy, error *err)
{
    const char *given = cli_option(call, "events");
    bool is_stdin = strcmp(given, "-") == 0;
    struct stat about;
    if (!is_stdin && stat(given, &about) != 0)
        return error_system(err, "cannot read events from %s", given);
    if (!is_stdin && S_ISREG(about.st_mode)) {
        options->events_path = path_resolve(call->mem, given);
        return STATUS_OK;
    }

    int from = is_stdin ? STDIN_FILENO : open(given, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return error_system(err, "cannot read events from %s", given);
    const char *folder = options->dry_run ? P_tmpdir : attempt_events_folder(call->mem, space);
    status kept = keep_events(call->mem, from, is_stdin ? "standard input" : given, folder,
                              &options->events_path, err);
    if (!is_stdin)
        close(from);
    *is_copy = kept == STATUS_OK;
    return kept;
}

static status run_recipe(invocation *call, error *err)
{
    workspace *space;
    recipe *loaded;
    value given;
    run_options options = {.no_batch = cli_flag(call, "no-batch"),
                           .dry_run = cli_flag(call, "dry-run")};
    options.fresh = cli_flag(call, "fresh");
    TRY(cli_option_pairs(call, "input", &given, err));
    TRY(cli_workspace(call, &space, err));
    TRY(recipe_load(call->mem, space, call->arguments[0], VALUE_NIL, &loaded, err));
    TRY(recipe_bind_inputs(call->mem, loaded, given, &options.inputs, err));

    bool is_copy = false;
    if (cli_flag(call, "events")) {
        if (!loaded->has_events)
            return error_set(err, STATUS_INVALID,
                             "%s has no trigger that takes events; leave out --events, or add "
                             "`trigger: { events: {} }` to it",
                             loaded->path);
        TRY(find_events(call, space, &options, &is_copy, err));
    } else if (loaded->has_events && !loaded->trigger.spec->open_stream) {
        return error_set(err, STATUS_INVALID,
                         "%s runs on events that are handed to it; give them with --events FILE",
                         loaded->path);
    }

    attempt first;
    bool may_resume = false;
    status ran = attempt_begin(call, options.dry_run, &first, err);
    if (ran == STATUS_OK) {
        first.profiled = loaded;
        if (cli_flag(call, "profile"))
            first.profile = options.profile = profile_make(call->mem, loaded->step_count);
        ran = attempt_limit(&first,
                            (hub_work){.recipe = loaded->name,
                                       .project = loaded->project,
                                       .priority = loaded->serving.group.priority},
                            err);
        if (ran == STATUS_OK)
            ran = engine_run(&first.host, loaded, &options, &first.result, err);
        may_resume = ran == STATUS_OK && !options.dry_run && first.result.status != JOB_SUCCEEDED;
        ran = attempt_end(&first, ran, err);
    }
    if (is_copy && !may_resume)
        unlink(options.events_path);
    return ran;
}

const command COMMAND_RUN = {
    .name = "run",
    .arguments = "RECIPE",
    .summary = "Run a recipe now and show what it cost",
    .details =
        "RECIPE is a file, or the name of a recipe in the workspace. Ctrl-C pauses the job.\n"
        "Exit status: 0 succeeded, 1 a record or the job did not, 2 nothing ran, 3 paused.",
    .options =
        (const command_option[]){
            {.name = "input",
             .placeholder = "NAME=VALUE",
             .repeats = true,
             .help = "Set one of the recipe's inputs; may be repeated"},
            {.name = "events",
             .placeholder = "FILE",
             .help = "Feed the trigger from JSON lines; - is standard input"},
            {.name = "no-batch", .help = "Run one record at a time"},
            {.name = "dry-run", .help = "Read, but only show the writes"},
            {.name = "fresh", .help = "Use nothing that `cache:` kept from earlier jobs"},
            {.name = "profile", .help = "Show where the time went, step by step"},
            {0},
        },
    .run = run_recipe,
};
