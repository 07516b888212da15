#include "tools/perfcollect/program.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_OUTPUT = 1 << 16,
    POLL_MILLISECONDS = 2,
};

bool program_is_installed(const char *name)
{
    const char *rest = getenv("PATH");
    if (!rest)
        rest = "/bin:/usr/bin";
    bool found = false;
    for (size_t length; !found && *rest; rest += length + (rest[length] == ':')) {
        length = strcspn(rest, ":");
        char *path = format_string("%.*s%s%s", (int)length, rest, length ? "/" : "", name);
        found = access(path, X_OK) == 0 && !path_is_directory(path);
        free(path);
    }
    return found;
}

/* `output` is a descriptor, or -1 for our own streams. Returns 0 with errno set on failure. */
static pid_t spawn(const char *const words[], int output, bool is_shielded)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (output >= 0) {
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(
        &attributes, (short)(POSIX_SPAWN_SETSIGMASK | (is_shielded ? POSIX_SPAWN_SETSID : 0)));
    pid_t pid = 0;
    int result = posix_spawnp(&pid, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = result;
    return result == 0 ? pid : 0;
}

static int wait_for(pid_t pid, unsigned seconds)
{
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + seconds * NANOSECONDS_PER_SECOND;
    int status = 0;
    for (pid_t ended; (ended = waitpid(pid, &status, seconds ? WNOHANG : 0)) != pid;) {
        if (ended < 0 && errno != EINTR)
            return PROGRAM_FAILED;
        if (seconds && clock_now(CLOCK_MONOTONIC) > deadline) {
            kill(pid, SIGKILL);
            waitpid(pid, NULL, 0);
            return PROGRAM_TIMED_OUT;
        }
        usleep(POLL_MILLISECONDS * 1000);
    }
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGPIPE ? 128 + SIGPIPE : PROGRAM_FAILED;
    return WEXITSTATUS(status);
}

static void note_command(const char *const words[])
{
    char buffer[8000];
    struct text line = text_over(buffer, sizeof buffer);
    for (; *words; words++) {
        text_add_char(&line, ' ');
        text_add(&line, *words);
    }
    add_to_log("$%s", line.data);
}

/* A file and no pipe, because a daemon that the program starts may keep it open. */
int program_run_quietly(const char *const words[], unsigned seconds, char **output)
{
    note_command(words);
    *output = allocate(LONGEST_OUTPUT, 1);
    int file = memfd_create("output", MFD_CLOEXEC);
    pid_t pid = file >= 0 ? spawn(words, file, true) : 0;
    if (!pid)
        snprintf(*output, LONGEST_OUTPUT, "cannot run %s: %s", words[0], strerror(errno));
    int status = pid ? wait_for(pid, seconds) : PROGRAM_FAILED;
    if (pid && pread(file, *output, LONGEST_OUTPUT - 1, 0) < 0)
        **output = '\0';
    if (file >= 0)
        close(file);
    for (const char *line = *output; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        add_to_log("  %.*s", length, line);
        line += length;
    }
    return status;
}

static void keep_waiting(int number)
{
    (void)number;
}

int program_run(const char *const words[], bool is_shielded, struct error *error)
{
    /* Ctrl-C is for the program, and a pager would be left with a terminal that is not its own. */
    struct sigaction before;
    if (!is_shielded)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = keep_waiting}, &before);
    fflush(stdout);
    pid_t pid = spawn(words, -1, is_shielded);
    if (!pid)
        error_set(error, "cannot run %s: %s", words[0], strerror(errno));
    int status = pid ? wait_for(pid, 0) : PROGRAM_FAILED;
    if (!is_shielded)
        sigaction(SIGINT, &before, NULL);
    return status;
}
