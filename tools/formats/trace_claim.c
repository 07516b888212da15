/* Taking a name for a new trace, so that an earlier one is never lost; see trace.h. */
#include "tools/formats/trace.h"

#include "tools/base/files.h"
#include "tools/base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREVIOUS_NAME "%s.%u.previous"

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static bool is_empty_directory(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    int entries = 0;
    while (entries < 3 && readdir(directory))
        entries++;
    closedir(directory);
    return entries <= 2;
}

static bool has_file(const char *trace, const char *name)
{
    char *path = path_join(trace, name);
    bool has = path_exists(path);
    free(path);
    return has;
}

/* The manifest goes last, so that whenever we are killed, what is left is known to be ours. */
static bool remove_trace(const char *trace, struct error *error)
{
    DIR *entries = opendir(trace);
    bool is_removed = true;
    for (struct dirent *entry; is_removed && entries && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, TRACE_MANIFEST) == 0)
            continue;
        char *path = path_join(trace, name);
        is_removed = remove_tree(path, error);
        free(path);
    }
    if (entries)
        closedir(entries);
    return is_removed && remove_tree(trace, error);
}

static bool move_earlier_trace_aside(struct trace_claim *claim, struct error *error)
{
    if (is_link(claim->path) || !trace_is_one(claim->path))
        return error_set(error, "%s exists and is not a trace; choose another name with -o",
                         claim->path);
    char *old = format_string("%s.old", claim->path);
    bool old_is_ours = !path_exists(old) ||
                       (!is_link(old) && (trace_is_one(old) || is_empty_directory(old))) ||
                       error_set(error,
                                 "%s exists and is not a trace, so %s cannot be kept there; choose "
                                 "another name with -o",
                                 old, claim->path);
    free(old);
    if (!old_is_ours)
        return false;
    char *previous = NULL;
    for (unsigned number = 1; !previous || path_exists(previous); number++) {
        free(previous);
        previous = format_string(PREVIOUS_NAME, claim->path, number);
    }
    if (rename(claim->path, previous) != 0) {
        error_set(error, "cannot move %s aside: %s", claim->path, strerror(errno));
        free(previous);
        return false;
    }
    claim->previous = previous;
    return true;
}

static void unlock(struct trace_claim *claim)
{
    if (claim->lock >= 0)
        close(claim->lock);
    claim->lock = -1;
}

/* Of whatever directory is at the path now. Not every file system has locks. A recorder that has
 * just been killed keeps its lock until the kernel has freed its buffers. */
static bool lock(struct trace_claim *claim, struct error *error)
{
    const int patience_milliseconds = 1000;
    const int step = 10;
    for (int waited = 0; waited < patience_milliseconds; waited += step) {
        unlock(claim);
        claim->lock = open(claim->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (claim->lock < 0 || flock(claim->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        poll(NULL, 0, step);
    }
    return error_set(error, "another jitagent is writing %s; choose another name with -o",
                     claim->path);
}

static void release(struct trace_claim *claim)
{
    unlock(claim);
    free(claim->previous);
    claim->previous = NULL;
}

static void put_earlier_trace_back(struct trace_claim *claim)
{
    if (claim->previous && rename(claim->previous, claim->path) != 0)
        warn("the earlier trace stays in %s: %s", claim->previous, strerror(errno));
    release(claim);
    free(claim->path);
    claim->path = NULL;
}

/* One that was killed before it began to record has left the earlier trace aside. */
static bool undo_killed_claim(struct trace_claim *claim, struct error *error)
{
    char *previous = format_string(PREVIOUS_NAME, claim->path, 1);
    bool has_nothing = !has_file(claim->path, TRACE_SAMPLES) &&
                       !has_file(claim->path, TRACE_PROFILE) &&
                       !has_file(claim->path, TRACE_WINDOW_PREFIX "000001");
    bool is_left =
        has_nothing && !is_link(claim->path) && !is_link(previous) && trace_is_one(previous);
    if (is_left && trace_is_one(claim->path))
        remove_trace(claim->path, error);
    bool is_back = is_left && rename(previous, claim->path) == 0;
    free(previous);
    return !is_back || lock(claim, error);
}

static bool holds_windows(const char *path)
{
    char *profile = path_join(path, TRACE_PROFILE);
    bool holds = !is_link(path) && trace_is_one(path) && !has_file(path, TRACE_SAMPLES) &&
                 (!path_exists(profile) || is_link(profile));
    free(profile);
    return holds;
}

static bool make_directory(struct trace_claim *claim, const char *as_given, bool is_for_windows,
                           struct error *error)
{
    if (!lock(claim, error) || !undo_killed_claim(claim, error))
        return false;
    claim->is_continued = is_for_windows && holds_windows(claim->path);
    if (claim->is_continued)
        return trace_check_version(claim->path, error);
    claim->was_empty_directory = is_empty_directory(claim->path);
    if (claim->was_empty_directory)
        return true;
    if (path_exists(claim->path) && !move_earlier_trace_aside(claim, error))
        return false;
    /* A trace holds the program's code and the kernel's addresses, so it is private. */
    if (mkdir(claim->path, 0700) != 0)
        return error_set(error, "cannot make %s: %s; choose another place with -o", as_given,
                         strerror(errno));
    return lock(claim, error);
}

static bool take_place(struct trace_claim *claim, const char *path, bool is_for_windows,
                       struct error *error)
{
    *claim = (struct trace_claim){.path = path_absolute(path), .lock = -1};
    if (!make_directory(claim, path, is_for_windows, error)) {
        put_earlier_trace_back(claim);
        return false;
    }
    if (claim->is_continued)
        return true;
    static const char first_line[] = MANIFEST_VERSION " " TRACE_VERSION "\n";
    char *manifest = path_join(claim->path, TRACE_MANIFEST);
    bool written = write_whole_file(manifest, first_line, sizeof first_line - 1, error);
    free(manifest);
    if (!written)
        trace_claim_undo(claim, error);
    return written;
}

bool trace_claim(struct trace_claim *claim, const char *path, struct error *error)
{
    return take_place(claim, path, false, error);
}

bool trace_claim_for_windows(struct trace_claim *claim, const char *path, struct error *error)
{
    return take_place(claim, path, true, error);
}

static int lasting_lock = -1; /* a handler for forks takes no argument */

/* A fork that outlives a killed recorder would keep the name blocked. */
static void drop_lasting_lock(void)
{
    if (lasting_lock >= 0)
        close(lasting_lock);
    lasting_lock = -1;
}

void trace_claim_prolong(const struct trace_claim *claim)
{
    lasting_lock = fcntl(claim->lock, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    pthread_atfork(NULL, NULL, drop_lasting_lock);
}

void trace_claim_keep(struct trace_claim *claim, struct error *error)
{
    char *old = format_string("%s.old", claim->path);
    if (claim->previous &&
        ((path_exists(old) && !remove_trace(old, error)) || rename(claim->previous, old) != 0))
        warn("the earlier trace stays in %s", claim->previous);
    free(old);
    release(claim);
}

void trace_claim_undo(struct trace_claim *claim, struct error *error)
{
    static const char *const own_files[] = {TRACE_SAMPLES, TRACE_LOGS,           TRACE_VDSO,
                                            TRACE_GLUE,    TRACE_KERNEL_SYMBOLS, TRACE_PROFILE,
                                            TRACE_MANIFEST};
    for (size_t i = 0; !claim->is_continued && i < COUNT_OF(own_files); i++) {
        char *path = path_join(claim->path, own_files[i]);
        if (path_exists(path))
            remove_tree(path, error);
        free(path);
    }
    if (!claim->was_empty_directory && !claim->is_continued)
        rmdir(claim->path);
    put_earlier_trace_back(claim);
}
