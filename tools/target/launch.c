#include "tools/target/launch.h"

#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static const int watched_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};

static _Noreturn void run_child(int channel, char *const command[])
{
    char go;
    if (read(channel, &go, 1) == 1) {
        execvp(command[0], command);
        int cause = errno;
        send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(127);
}

static void watch_signals(struct launch *launch, sigset_t *original_mask)
{
    sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(watched_signals); i++)
        sigaddset(&watched, watched_signals[i]);
    sigprocmask(SIG_BLOCK, &watched, original_mask);
    launch->signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

void launch_nothing(struct launch *launch)
{
    *launch = (struct launch){0};
    watch_signals(launch, NULL);
}

bool launch_prepare(struct launch *launch, char *const command[], char *const variables[],
                    struct error *error)
{
    *launch = (struct launch){.name = command[0]};
    sigset_t original_mask;
    watch_signals(launch, &original_mask);
    void (*original_child_handler)(int) = signal(SIGCHLD, SIG_DFL);

    int ends[2];
    if (launch->signals < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        (launch->pid = fork()) < 0)
        return error_set(error, "cannot start %s: %s", command[0], strerror(errno));
    if (launch->pid == 0) {
        close(ends[0]);
        for (size_t i = 0; variables && variables[i]; i++)
            putenv(variables[i]);
        signal(SIGCHLD, original_child_handler);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        run_child(ends[1], command);
    }
    close(ends[1]);
    launch->channel = ends[0];
    return true;
}

void launch_cancel(struct launch *launch)
{
    close(launch->channel);
    waitpid(launch->pid, NULL, 0);
}

char *launch_find_program(const char *name)
{
    if (strchr(name, '/'))
        return realpath(name, NULL);
    const char *search_path = getenv("PATH");
    char *directories = copy_string(search_path ? search_path : "/bin:/usr/bin");
    char *found = NULL;
    for (char *rest = directories; rest && *name && !found;) {
        const char *directory = strsep(&rest, ":");
        char *path = path_join(*directory ? directory : ".", name);
        found = realpath(path, NULL);
        free(path);
    }
    free(directories);
    return found;
}

const char *launch_privilege(const struct launch *launch)
{
    char *path = launch_find_program(launch->name);
    struct stat file;
    struct statvfs volume;
    bool may_gain = path && stat(path, &file) == 0 && statvfs(path, &volume) == 0 &&
                    !(volume.f_flag & ST_NOSUID) && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
    bool has_capabilities =
        may_gain && geteuid() && getxattr(path, "security.capability", NULL, 0) > 0;
    free(path);
    if (may_gain && file.st_mode & S_ISUID && file.st_uid != geteuid())
        return "is set-user-ID";
    if (may_gain && file.st_mode & S_ISGID && file.st_gid != getegid())
        return "is set-group-ID";
    return has_capabilities ? "has file capabilities" : NULL;
}

bool launch_release(struct launch *launch, struct error *error)
{
    int cause = 0;
    send(launch->channel, "", 1, MSG_NOSIGNAL);
    if (read(launch->channel, &cause, sizeof cause) != sizeof cause) {
        close(launch->channel);
        return true;
    }
    launch_cancel(launch);
    char *program = launch_find_program(launch->name);
    bool is_there = program != NULL;
    free(program);
    if (cause == ENOENT && is_there)
        return error_set(
            error,
            "cannot run %s: the file is there, but the interpreter or loader that it names is not",
            launch->name);
    if (cause == ENOENT && !strchr(launch->name, '/'))
        return error_set(error, "cannot run %s: command not found; check its name and PATH",
                         launch->name);
    return error_set(error, "cannot run %s: %s", launch->name, strerror(cause));
}

bool launch_take_signals(struct launch *launch)
{
    bool stop = false;
    struct signalfd_siginfo received;
    while (read(launch->signals, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo == SIGCHLD)
            continue;
        stop = true;
        if (received.ssi_code != SI_KERNEL && launch->pid && !launch->has_ended)
            kill(launch->pid, (int)received.ssi_signo);
        launch->was_terminated |= received.ssi_signo == SIGTERM;
    }
    int status;
    struct rusage usage = {0};
    if (launch->reap ? launch->reap(launch->reap_context, launch->pid, &status)
                     : launch->pid && !launch->has_ended &&
                           wait4(launch->pid, &status, WNOHANG, &usage) == launch->pid) {
        launch->has_ended = true;
        launch->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        launch->cpu_time =
            (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NANOSECONDS_PER_SECOND +
            (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
    }
    return stop;
}

bool launch_wait(struct launch *launch, unsigned milliseconds)
{
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + milliseconds * NANOSECONDS_PER_MILLISECOND;
    for (uint64_t now; !launch->has_ended && (now = clock_now(CLOCK_MONOTONIC)) < deadline;) {
        struct pollfd ready = {.fd = launch->signals, .events = POLLIN};
        poll(&ready, 1, (int)((deadline - now) / NANOSECONDS_PER_MILLISECOND) + 1);
        launch_take_signals(launch);
    }
    return launch->has_ended;
}

void launch_ask_to_end(struct launch *launch, unsigned patience)
{
    launch_take_signals(launch);
    if (!launch->pid || launch_wait(launch, patience))
        return;
    /* When a container's first process ends, the kernel kills the others, and an init such as tini
     * ends when we do. How long a service may drain is for the container's engine to say, and many
     * take a second SIGTERM for an order to stop draining. */
    bool stays = getpid() == 1 || (launch->runs_service && launch->was_terminated);
    if (!stays || !launch->was_terminated)
        kill(launch->pid, SIGTERM);
    while (!launch_wait(launch, LAUNCH_GRACE_MILLISECONDS) && stays) {
    }
    if (!launch->has_ended)
        warn("%s (pid %d) has not ended on SIGTERM and is left running", launch->name, launch->pid);
}
