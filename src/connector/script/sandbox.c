/* sandbox.c: bubblewrap gives a script namespaces of its own, the system's programs and libraries
 * to read, and an empty /tmp; prlimit bounds its memory. */
#include "connector/script/sandbox.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "os/file.h"
#include "os/process.h"

/* It is set by whoever runs Galley, and not in a recipe, whose author is the one being contained.
 */
#define OPT_OUT_VARIABLE "GALLEY_SCRIPT_SANDBOX"

#define LOCATE_TIMEOUT_US (60 * SECOND_US)
#define OWN_FOLDER_BYTES (64 * MIB)

static const char *const SYSTEM_PATHS[] = {
    "/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives",
};

typedef struct words {
    arena *mem;
    const char **items;
    size_t count;
} words;

#define ADD(list, ...) add_all((list), (const char *const[]){__VA_ARGS__, NULL})

static void add_all(words *list, const char *const *added)
{
    for (; *added; added++)
        arena_push(list->mem, list->items, list->count, *added);
}

static bool is_opted_out(void)
{
    return text_is(text_of(getenv(OPT_OUT_VARIABLE)), "off");
}

status sandbox_advise(error *err)
{
    if (is_opted_out())
        return err->status;
    return error_append(
        err,
        "; scripts need bubblewrap 0.7 or later and the right to make user "
        "namespaces. To run them unconfined, with your files and network, set %s=off",
        OPT_OUT_VARIABLE);
}

static status find_program(arena *mem, const char *name, const char **out, error *err)
{
    *out = process_find(mem, name);
    if (*out)
        return STATUS_OK;
    return error_set(err, STATUS_IO, "the script cannot run: `%s` is not on the PATH; install it",
                     name);
}

/* Gives the interpreter's own path, then its folders. */
static status locate(context *ctx, const language *spoken, words *paths, error *err)
{
    const char *program = NULL;
    TRY(find_program(ctx->mem, spoken->program, &program, err));
    words command = {.mem = ctx->mem};
    ADD(&command, program);
    add_all(&command, spoken->options);
    ADD(&command, spoken->locator);
    arena_push(ctx->mem, command.items, command.count, NULL);

    process_options options = {.arguments = command.items,
                               .environment = (const char *const *)environ,
                               .folder = ctx->services->workspace};
    buf printed = buf_make(64 * KIB);
    status ran = process_run(&options, TEXT(""), &printed, LOCATE_TIMEOUT_US, ctx->stop, err);
    for (text rest = buf_text(&printed); rest.len > 0;) {
        text line = text_cut(&rest, '\n');
        if (text_starts_with(line, TEXT("/")))
            ADD(paths, text_string(ctx->mem, line));
    }
    buf_free(&printed);
    if (ran == STATUS_CANCELLED || (ran == STATUS_OK && paths->count > 0))
        return ran;
    const char *why = ran == STATUS_OK ? "no path" : text_string(ctx->mem, text_of(err->message));
    return error_set(err, STATUS_IO, "%s does not say where it is installed (%s); repair it",
                     program, why);
}

/* Gives whether that exposes the workspace. */
static bool share(words *command, const char *path, const char *workspace)
{
    ADD(command, "--ro-bind-try", path, path);
    return path_within(path, workspace) != workspace;
}

static status confine(context *ctx, const words *needed, words *command, error *err)
{
    const char *bubblewrap = NULL;
    if (find_program(ctx->mem, "bwrap", &bubblewrap, err) != STATUS_OK)
        return sandbox_advise(err);
    ADD(command, bubblewrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop",
        "ALL", "--hostname", "sandbox", "--dev", "/dev", "--size",
        string_format(ctx->mem, "%zu", OWN_FOLDER_BYTES), "--tmpfs", "/tmp", "--chdir", "/tmp");

    const char *workspace = ctx->services->workspace;
    bool exposes = false;
    for (size_t i = 0; i < COUNT_OF(SYSTEM_PATHS); i++)
        exposes = share(command, SYSTEM_PATHS[i], workspace) || exposes;
    for (size_t i = 0; i < needed->count; i++)
        if (!text_starts_with(text_of(needed->items[i]), TEXT("/usr/")))
            exposes = share(command, needed->items[i], workspace) || exposes;
    if (exposes) /* As /usr/src/app would be. */
        ADD(command, "--tmpfs", workspace, "--remount-ro", workspace);
    ADD(command, "--remount-ro", "/dev", "--remount-ro", "/", "--");
    return STATUS_OK;
}

status sandbox_command(context *ctx, const language *spoken, int64_t memory_mb,
                       const char *const **out, error *err)
{
    arena *mem = ctx->mem;
    const char *limiter = NULL;
    words needed = {.mem = mem};
    TRY(locate(ctx, spoken, &needed, err));
    TRY(find_program(mem, "prlimit", &limiter, err));
    ADD(&needed, limiter);

    words command = {.mem = mem};
    if (!is_opted_out())
        TRY(confine(ctx, &needed, &command, err));
    ADD(&command, limiter, "--core=0",
        string_format(mem, "--data=%zu", (size_t)(memory_mb + spoken->overhead_mb) * MIB));
    if (!is_opted_out()) /* Outside its own namespace this would count all the user's threads. */
        ADD(&command, "--nproc=256");
    ADD(&command, needed.items[0]);
    if (spoken->heap_option)
        ADD(&command, string_format(mem, "%s%" PRId64, spoken->heap_option, memory_mb));
    add_all(&command, spoken->options);
    ADD(&command, spoken->runner);
    arena_push(mem, command.items, command.count, NULL);
    *out = command.items;
    return STATUS_OK;
}
