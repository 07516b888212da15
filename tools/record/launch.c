#include "tools/record/launch.h"

#include "agent/plugins.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int watched_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};

char *find_library(const char *name)
{
    char *program = realpath("/proc/self/exe", NULL);
    char *directory = path_directory(program ? program : ".");
    char *expected = format_string("%s/../lib/%s", directory, name);
    char *agent = realpath(expected, NULL);
    if (!agent)
        fail("cannot find %s: %s; build or install jitagent again", expected, strerror(errno));
    free(expected);
    free(directory);
    free(program);
    return agent;
}

static void append_to_variable(const char *name, const char *entry)
{
    const char *old = getenv(name);
    char *value = old && *old ? format_string("%s:%s", old, entry) : copy_string(entry);
    setenv(name, value, 1);
    free(value);
}

static void prepend_to_variable(const char *name, const char *entry)
{
    const char *old = getenv(name);
    char *value = old && *old ? format_string("%s:%s", entry, old) : copy_string(entry);
    setenv(name, value, 1);
    free(value);
}

static void preload_agent(const char *agent, const char *log_directory)
{
    /* LD_PRELOAD has no way to quote a blank, but the search path needs none. */
    if (strchr(agent, ' ')) {
        char *directory = path_directory(agent);
        append_to_variable("LD_LIBRARY_PATH", directory);
        free(directory);
        agent = AGENT_LIBRARY;
    }
    append_to_variable("LD_PRELOAD", agent);
    /* ASan exits if a library is loaded before its own. A later option, the user's, wins. */
    prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    setenv("JITAGENT_DIR", log_directory, 1);
    /* The trace has all it needs, so nothing is left in /tmp unless the user asks for it. */
    setenv("JITAGENT_OUTPUT", "none", 0);
    setenv("JITAGENT_LINES", "1", 0);
}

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

bool launch_prepare(struct launch *launch, char *const command[], const char *log_directory)
{
    *launch = (struct launch){.name = command[0]};
    char *agent = log_directory ? find_library(AGENT_LIBRARY) : NULL;
    if (log_directory && !agent)
        return false;
    sigset_t original_mask;
    watch_signals(launch, &original_mask);
    void (*original_child_handler)(int) = signal(SIGCHLD, SIG_DFL);

    int ends[2];
    if (launch->signals < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        (launch->pid = fork()) < 0) {
        free(agent);
        return fail("cannot start %s: %s", command[0], strerror(errno));
    }
    if (launch->pid == 0) {
        close(ends[0]);
        if (agent)
            preload_agent(agent, log_directory);
        signal(SIGCHLD, original_child_handler);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        run_child(ends[1], command);
    }
    close(ends[1]);
    launch->channel = ends[0];
    free(agent);
    return true;
}

void launch_cancel(struct launch *launch)
{
    close(launch->channel);
    waitpid(launch->pid, NULL, 0);
}

bool launch_release(struct launch *launch)
{
    int cause = 0;
    send(launch->channel, "", 1, MSG_NOSIGNAL);
    if (read(launch->channel, &cause, sizeof cause) != sizeof cause) {
        close(launch->channel);
        return true;
    }
    launch_cancel(launch);
    if (cause == ENOENT && !strchr(launch->name, '/'))
        return fail("cannot run %s: command not found; check its name and PATH", launch->name);
    return fail("cannot run %s: %s", launch->name, strerror(cause));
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
    }
    int status;
    if (launch->pid && !launch->has_ended &&
        waitpid(launch->pid, &status, WNOHANG) == launch->pid) {
        launch->has_ended = true;
        launch->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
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
