/* The collector holds a lock on a file for as long as it lives. The lock tells its pid, which thus
 * cannot be stale, and `stop` waits for it. */
#include "tools/perfcollect/background.h"

#include "tools/base/cleanup_guard.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the locked file holds. It is empty when there is nothing to stop. */
enum {
    STATE_RUNNING = 'r',
    STATE_SUCCEEDED = '0',
    STATE_FAILED = '1',
};

struct background {
    int state;
    int messages; /* the collector's stderr */
    int wish;     /* the path that `stop` wants the archive at */
    int starter;  /* a pipe to `start` */
};

static int open_in(const char *directory, const char *name, int flags, struct error *error)
{
    char *path = path_join(directory, name);
    int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, 0600);
    if (file < 0)
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    free(path);
    return file;
}

/* The files stay open until the process ends. */
static bool open_files(struct background *background, struct error *error)
{
    char *directory = format_string("%s/jitagent-perfcollect-%u", temporary_directory(), geteuid());
    struct stat status;
    mkdir(directory, 0700);
    bool is_own = lstat(directory, &status) == 0 && S_ISDIR(status.st_mode) &&
                  status.st_uid == geteuid() && !(status.st_mode & 077);
    if (!is_own)
        error_set(error, "%s is not a private directory of yours; TMPDIR chooses another place",
                  directory);
    bool are_open = is_own && (background->state = open_in(directory, "state", 0, error)) >= 0 &&
                    (background->messages = open_in(directory, "messages", O_APPEND, error)) >= 0 &&
                    (background->wish = open_in(directory, "archive", 0, error)) >= 0;
    free(directory);
    return are_open;
}

static bool replace_contents(int file, const char *bytes, size_t size)
{
    return ftruncate(file, 0) == 0 && (!size || pwrite(file, bytes, size, 0) == (ssize_t)size);
}

static void set_state(const struct background *background, char state)
{
    replace_contents(background->state, &state, state ? 1 : 0);
}

static void pass_on_messages(const struct background *background)
{
    char chunk[4096];
    off_t offset = 0;
    for (ssize_t size; (size = pread(background->messages, chunk, sizeof chunk, offset)) > 0;
         offset += size)
        fwrite(chunk, 1, (size_t)size, stderr);
    replace_contents(background->messages, NULL, 0);
}

static struct flock whole_file(void)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET};
}

static bool leave_terminal(struct background *background, struct error *error)
{
    struct flock lock = whole_file();
    if (fcntl(background->state, F_SETLK, &lock) != 0)
        return error_set(
            error, "a collection is running already; end it with 'jitagent-perfcollect stop NAME'");
    set_state(background, STATE_RUNNING);
    replace_contents(background->wish, NULL, 0);
    replace_contents(background->messages, NULL, 0);
    setsid();
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nowhere, STDIN_FILENO);
    dup2(nowhere, STDOUT_FILENO);
    dup2(background->messages, STDERR_FILENO);
    close(nowhere);
    return true;
}

int background_start(int (*collect)(void *context, struct background *background), void *context,
                     struct error *error)
{
    enum {
        IS_BUSY = 3
    };
    struct background background;
    int ends[2];
    if (!open_files(&background, error))
        return 1;
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return !error_set(error, "cannot start a process: %s", strerror(errno));
    if (child == 0) {
        close(ends[0]);
        background.starter = ends[1];
        if (!leave_terminal(&background, error))
            _exit(IS_BUSY);
        int status = collect(context, &background);
        set_state(&background, status == 0 ? STATE_SUCCEEDED : STATE_FAILED);
        _exit(status);
    }
    close(ends[1]);
    char byte;
    int status = 0;
    bool has_started = read(ends[0], &byte, 1) == 1;
    if (!has_started)
        waitpid(child, &status, 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == IS_BUSY)
        return 1;
    pass_on_messages(&background);
    if (!has_started)
        set_state(&background, 0);
    return !has_started;
}

void background_has_started(struct background *background)
{
    if (write(background->starter, "", 1) != 1)
        add_to_log("nobody waits for the start any more");
    close(background->starter);
}

char *background_wanted_archive(const struct background *background)
{
    char path[PATH_MAX] = "";
    return pread(background->wish, path, sizeof path - 1, 0) > 0 ? copy_string(path) : NULL;
}

int background_stop(const char *archive, struct error *error)
{
    struct background background;
    if (!open_files(&background, error))
        return 1;
    struct flock lock = whole_file();
    if (fcntl(background.state, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) {
        replace_contents(background.wish, archive, strlen(archive));
        if (lock.l_pid <= 0 || kill(lock.l_pid, SIGTERM) != 0)
            return !error_set(error,
                              "the collection is out of reach; stop it where it was started");
    }
    lock = whole_file();
    while (fcntl(background.state, F_SETLKW, &lock) != 0 && errno == EINTR) {
    }
    char state = 0;
    if (pread(background.state, &state, 1, 0) != 1)
        return !error_set(
            error, "no collection is running; begin one with 'jitagent-perfcollect start NAME'");
    pass_on_messages(&background);
    set_state(&background, 0);
    if (state == STATE_RUNNING)
        error_set(error, "the collection was killed; what it had recorded goes into the archive "
                         "that 'start' named");
    return state != STATE_SUCCEEDED;
}
