/* process.c: posix_spawn, and poll over the child's pipes so that neither side can block the other.
 */
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/limits.h"
#include "os/file.h"

#define COMPLAINTS_KEPT_BYTES (4 * KIB)
#define READ_BYTES (64 * KIB)
#define STOP_CHECK_US (100 * MILLISECOND_US)

enum {
    PIPE_COUNT = 3,
    SIGNAL_STATUS_BASE = 128
};

const char *process_find(arena *mem, const char *name)
{
    for (text rest = text_of(getenv("PATH")); rest.len > 0;) {
        const char *path = path_join(mem, text_string(mem, text_cut(&rest, ':')), name);
        if (path[0] == '/' && access(path, X_OK) == 0 && !path_is_folder(path))
            return path;
    }
    return NULL;
}

static void shut(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Gives 0 or an errno. */
static int spawn(const process_options *options, const int theirs[PIPE_COUNT], pid_t *id)
{
    static const char *const NO_ENVIRONMENT[] = {NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int fd = 0; fd < PIPE_COUNT; fd++)
        posix_spawn_file_actions_adddup2(&files, theirs[fd], fd);
    posix_spawn_file_actions_addclosefrom_np(&files, PIPE_COUNT);
    if (options->folder)
        posix_spawn_file_actions_addchdir_np(&files, options->folder);

    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawn(
        id, options->arguments[0], &files, &attributes, (char *const *)options->arguments,
        (char *const *)(options->environment ? options->environment : NO_ENVIRONMENT));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

status process_start(const process_options *options, process *out, error *err)
{
    int ours[PIPE_COUNT] = {-1, -1, -1};
    int theirs[PIPE_COUNT] = {-1, -1, -1};
    int failure = 0;
    for (int fd = 0; fd < PIPE_COUNT && !failure; fd++) {
        int ends[2] = {-1, -1};
        failure = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
        ours[fd] = ends[fd == STDIN_FILENO];
        theirs[fd] = ends[fd != STDIN_FILENO];
        (void)fcntl(ours[fd], F_SETFL, O_NONBLOCK);
    }
    pid_t id = 0;
    failure = failure ? failure : spawn(options, theirs, &id);
    for (int fd = 0; fd < PIPE_COUNT; fd++) {
        shut(&theirs[fd]);
        if (failure)
            shut(&ours[fd]);
    }
    errno = failure;
    if (failure)
        return error_system(err, "cannot start %s", options->arguments[0]);
    *out = (process){.id = id,
                     .input = ours[STDIN_FILENO],
                     .output = ours[STDOUT_FILENO],
                     .errors = ours[STDERR_FILENO],
                     .complaints = buf_make(COMPLAINTS_KEPT_BYTES + READ_BYTES + 1)};
    return STATUS_OK;
}

/* Gives whether anything came. Closes `*fd` at its end. */
static bool receive(int *fd, buf *into)
{
    char bytes[READ_BYTES];
    ssize_t count = *fd < 0 ? 0 : read(*fd, bytes, sizeof bytes);
    if (count > 0)
        buf_add(into, (text){bytes, (size_t)count});
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
        shut(fd);
    return count > 0;
}

static bool receive_complaints(process *child)
{
    buf *kept = &child->complaints;
    bool came = receive(&child->errors, kept);
    if (kept->len > COMPLAINTS_KEPT_BYTES) {
        memmove(kept->bytes, kept->bytes + kept->len - COMPLAINTS_KEPT_BYTES,
                COMPLAINTS_KEPT_BYTES);
        buf_truncate(kept, COMPLAINTS_KEPT_BYTES);
    }
    return came;
}

/* SIGPIPE is ignored throughout the program, so a child that has gone is just an error here. */
static void send_some(process *child, text *unsent)
{
    ssize_t count = write(child->input, unsent->ptr, unsent->len);
    if (count >= 0)
        *unsent = text_slice(*unsent, (size_t)count, unsent->len);
    else if (errno != EAGAIN && errno != EINTR)
        shut(&child->input);
}

status process_pump(process *child, text *unsent, buf *received, int64_t timeout_us, error *err)
{
    if (unsent && child->input < 0)
        unsent->len = 0;
    bool sends = unsent && unsent->len > 0;
    struct pollfd pipes[PIPE_COUNT] = {{.fd = sends ? child->input : -1, .events = POLLOUT},
                                       {.fd = child->output, .events = POLLIN},
                                       {.fd = child->errors, .events = POLLIN}};
    if (poll(pipes, PIPE_COUNT, (int)((timeout_us + MILLISECOND_US - 1) / MILLISECOND_US)) < 0)
        return errno == EINTR ? STATUS_OK : error_system(err, "cannot wait for a child program");
    if (sends && pipes[STDIN_FILENO].revents)
        send_some(child, unsent);
    if (pipes[STDERR_FILENO].revents)
        receive_complaints(child);
    if (pipes[STDOUT_FILENO].revents)
        receive(&child->output, received);
    if (buf_failed(received))
        return error_set(err, STATUS_TOO_LARGE, "its output is larger than %zu MiB",
                         received->limit_bytes / MIB);
    return STATUS_OK;
}

void process_close_input(process *child)
{
    shut(&child->input);
}

/* Leaves it unreaped, so that its id cannot pass to another before its group is killed. */
static bool has_exited(const process *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

int process_end(process *child, int64_t grace_us)
{
    if (child->id == 0)
        return 0;
    shut(&child->input);
    shut(&child->output);
    for (int64_t until_us = clock_steady_us() + grace_us;
         clock_steady_us() < until_us && !has_exited(child);)
        if (!receive_complaints(child))
            clock_sleep(MILLISECOND_US, NULL);
    kill(-child->id, SIGKILL);
    int how = 0;
    while (waitpid(child->id, &how, 0) < 0 && errno == EINTR)
        continue;
    receive_complaints(child);
    shut(&child->errors);
    child->id = 0;
    return WIFSIGNALED(how) ? SIGNAL_STATUS_BASE + WTERMSIG(how) : WEXITSTATUS(how);
}

status process_run(const process_options *options, text input, buf *received, int64_t timeout_us,
                   const cancel *stop, error *err)
{
    process child = {0};
    TRY(process_start(options, &child, err));
    const char *name = path_name(options->arguments[0]);
    int64_t until_us = clock_steady_us() + timeout_us;
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && child.output >= 0) {
        if (input.len == 0)
            process_close_input(&child);
        if (cancel_requested(stop))
            outcome = error_set(err, STATUS_CANCELLED, "interrupted");
        else if (clock_steady_us() > until_us)
            outcome = error_set(err, STATUS_TOO_LARGE, "%s did not end within %" PRId64 " s", name,
                                timeout_us / SECOND_US);
        else
            outcome = process_pump(&child, &input, received, STOP_CHECK_US, err);
    }
    int code = process_end(&child, outcome == STATUS_OK ? until_us - clock_steady_us() : 0);
    text said = text_trim(buf_text(&child.complaints));
    if (outcome == STATUS_OK && code != 0)
        outcome = said.len ? error_set(err, STATUS_INVALID, "%.*s", TEXT_ARGS(said))
                           : error_set(err, STATUS_INVALID, "%s ended with status %d", name, code);
    buf_free(&child.complaints);
    return outcome;
}
