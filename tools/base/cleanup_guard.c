#include "tools/base/cleanup_guard.h"

#include "tools/base/files.h"
#include "tools/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Whoever reads our output must see its end when we end, so the cleanup guard keeps none of it
 * open. */
static _Noreturn void stand_by(int line, void (*tidy)(const void *context), const void *context)
{
    setsid();
    dup2(line, STDIN_FILENO);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    char byte;
    while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR) {
    }
    tidy(context);
    _exit(0);
}

bool cleanup_guard_start(struct cleanup_guard *cleanup_guard, void (*tidy)(const void *context),
                         const void *context, struct error *error)
{
    int ends[2];
    *cleanup_guard = (struct cleanup_guard){0};
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot make a pipe: %s", strerror(errno));
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        stand_by(ends[0], tidy, context);
    int cause = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[0]);
    if (pid < 0) {
        close(ends[1]);
        return error_set(error, "cannot start a process: %s", strerror(cause));
    }
    *cleanup_guard = (struct cleanup_guard){pid, ends[1]};
    return true;
}

void cleanup_guard_cancel(struct cleanup_guard *cleanup_guard)
{
    if (!cleanup_guard->pid)
        return;
    kill(cleanup_guard->pid, SIGKILL);
    while (waitpid(cleanup_guard->pid, NULL, 0) < 0 && errno == EINTR) {
    }
    close(cleanup_guard->line);
    *cleanup_guard = (struct cleanup_guard){0};
}

const char *temporary_directory(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static void remove_scratch(const void *path)
{
    remove_tree(path, &(struct error){0});
}

bool scratch_make(struct scratch *scratch, struct error *error)
{
    char *parent = path_absolute(temporary_directory());
    *scratch = (struct scratch){.path = path_join(parent, "jitagent-XXXXXX")};
    free(parent);
    if (mkdtemp(scratch->path))
        return cleanup_guard_start(&scratch->cleanup_guard, remove_scratch, scratch->path, error);
    error_set(error, "cannot make a directory in %s: %s; TMPDIR chooses another place",
              temporary_directory(), strerror(errno));
    free(scratch->path);
    scratch->path = NULL;
    return false;
}

void scratch_remove(struct scratch *scratch, struct error *error)
{
    if (scratch->path)
        remove_tree(scratch->path, error);
    cleanup_guard_cancel(&scratch->cleanup_guard);
    free(scratch->path);
    scratch->path = NULL;
}
