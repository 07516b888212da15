#include "tools/base/roots.h"

#include "common/procfs.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAME_START "/[container "

static void let_go(struct root *root)
{
    if (root->directory >= 0)
        close(root->directory);
    if (root->mounts >= 0)
        close(root->mounts);
    root->directory = root->mounts = -1;
}

static bool hold(struct root *root, pid_t pid)
{
    root->directory = open(PROCESS_PATH(pid, "root"), O_PATH | O_CLOEXEC);
    root->mounts = open(PROCESS_PATH(pid, "ns/mnt"), O_RDONLY | O_CLOEXEC);
    root->pid = pid;
    root->start_ticks = procfs_start_ticks(PROCESS_PATH(pid, "stat"));
    struct stat directory;
    struct stat mounts;
    if (fstat(root->directory, &directory) != 0 || fstat(root->mounts, &mounts) != 0) {
        let_go(root);
        return false;
    }
    root->identity[0] = directory.st_dev;
    root->identity[1] = directory.st_ino;
    root->identity[2] = mounts.st_ino;
    return true;
}

static struct root *find_by_name(const struct roots *roots, const char *name, size_t length)
{
    vector_each (root, &roots->all) {
        if (strncmp((*root)->name, name, length) == 0 && !(*root)->name[length])
            return *root;
    }
    return NULL;
}

static const struct root *keep(struct roots *roots, const struct root *root)
{
    vector_each (known, &roots->all) {
        if ((*known)->is_released) {
            **known = *root;
            return *known;
        }
    }
    struct root *kept = copy_bytes(root, sizeof *root);
    vector_push(&roots->all, kept);
    return kept;
}

void roots_free(struct roots *roots)
{
    vector_each (root, &roots->all) {
        let_go(*root);
        free(*root);
    }
    vector_free(&roots->all);
    held_files_free(&roots->held_files);
}

bool root_of_process(struct roots *roots, pid_t pid, const struct root **root)
{
    if (!roots->own.pid && hold(&roots->own, getpid()))
        let_go(&roots->own);
    struct root found = {0};
    if (!hold(&found, pid))
        return false;
    *root = NULL;
    vector_each (known, &roots->all) {
        if ((*known)->directory >= 0 &&
            memcmp((*known)->identity, found.identity, sizeof found.identity) == 0)
            *root = *known;
    }
    if (*root || memcmp(roots->own.identity, found.identity, sizeof found.identity) == 0) {
        let_go(&found);
        return true;
    }
    snprintf(found.name, sizeof found.name, NAME_START "%d]", pid);
    for (unsigned count = 2; find_by_name(roots, found.name, strlen(found.name)); count++)
        snprintf(found.name, sizeof found.name, NAME_START "%d.%u]", pid, count);
    *root = keep(roots, &found);
    return true;
}

const struct root *root_named(struct roots *roots, const char *name, pid_t pid,
                              uint64_t start_ticks)
{
    struct root root = {.directory = -1, .mounts = -1};
    snprintf(root.name, sizeof root.name, "%s", name);
    const struct root *known = find_by_name(roots, root.name, strlen(root.name));
    if (known)
        return known;
    if (pid && hold(&root, pid) && root.start_ticks != start_ticks)
        let_go(&root);
    return keep(roots, &root);
}

void roots_release(struct roots *roots, bool (*is_needed)(void *context, const struct root *root),
                   void *context)
{
    vector_each (root, &roots->all) {
        if ((*root)->directory < 0 || is_needed(context, *root))
            continue;
        let_go(*root);
        (*root)->is_released = true;
    }
}

char *path_in_root(const struct root *root, const char *path)
{
    return format_string("%s%s", root && path[0] == '/' ? root->name : "", path);
}

struct rooted_path path_split(const struct roots *roots, const char *path)
{
    size_t length = roots && starts_with(path, NAME_START) ? strcspn(path + 1, "/") + 1 : 0;
    const struct root *root =
        length && length < sizeof root->name ? find_by_name(roots, path, length) : NULL;
    return (struct rooted_path){root, !root ? path : path[length] ? path + length : "/"};
}

/* For kernels before 5.6: no link is followed at all. */
static int walk_without_links(int directory, const char *path)
{
    char *copy = copy_string(path);
    int at = fcntl(directory, F_DUPFD_CLOEXEC, 0);
    for (char *rest = copy; rest && at >= 0;) {
        const char *name = strsep(&rest, "/");
        if (!*name)
            continue;
        errno = EXDEV;
        int next = strcmp(name, "..") == 0 ? -1 : openat(at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        int cause = errno;
        close(at);
        errno = cause;
        at = next;
    }
    free(copy);
    return at;
}

static int locate(const struct root *root, const char *path)
{
    if (root->directory < 0) {
        errno = ENOENT;
        return -1;
    }
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int located = (int)syscall(SYS_openat2, root->directory, path, &how, sizeof how);
    /* EAGAIN means that something was renamed or mounted while a ".." was followed. */
    bool is_unsupported = located < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN);
    return is_unsupported ? walk_without_links(root->directory, path) : located;
}

static bool is_in_own_root(struct rooted_path path)
{
    return !path.root || path.inside[0] != '/';
}

int path_open(struct rooted_path path, int flags)
{
    if (is_in_own_root(path))
        return open(path.inside, flags | O_CLOEXEC);
    int located = locate(path.root, path.inside);
    if (located < 0 || flags & O_PATH)
        return located;
    /* Merely opening a device can set it off. */
    struct stat status;
    bool is_plain =
        fstat(located, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    int descriptor = is_plain ? open(DESCRIPTOR_PATH(located), flags | O_CLOEXEC) : -1;
    int cause = is_plain ? errno : ENODEV;
    close(located);
    errno = cause;
    return descriptor;
}

bool path_status(struct rooted_path path, struct stat *status)
{
    if (is_in_own_root(path))
        return stat(path.inside, status) == 0;
    int located = path_open(path, O_PATH);
    bool found = located >= 0 && fstat(located, status) == 0;
    if (located >= 0)
        close(located);
    return found;
}
