#include "tools/base/roots.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAME_START "/[container "

static VECTOR(struct root *) roots;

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

static struct root *find_by_name(const char *name, size_t length)
{
    vector_each (root, &roots) {
        if (strncmp((*root)->name, name, length) == 0 && !(*root)->name[length])
            return *root;
    }
    return NULL;
}

static const struct root *keep(const struct root *root)
{
    vector_each (known, &roots) {
        if ((*known)->is_released) {
            **known = *root;
            return *known;
        }
    }
    struct root *kept = copy_bytes(root, sizeof *root);
    vector_push(&roots, kept);
    return kept;
}

bool root_of_process(pid_t pid, const struct root **root)
{
    static struct root own;
    if (!own.pid && hold(&own, getpid()))
        let_go(&own);
    struct root found = {0};
    if (!hold(&found, pid))
        return false;
    *root = NULL;
    vector_each (known, &roots) {
        if ((*known)->directory >= 0 &&
            memcmp((*known)->identity, found.identity, sizeof found.identity) == 0)
            *root = *known;
    }
    if (*root || memcmp(own.identity, found.identity, sizeof found.identity) == 0) {
        let_go(&found);
        return true;
    }
    snprintf(found.name, sizeof found.name, NAME_START "%d]", pid);
    for (unsigned count = 2; find_by_name(found.name, strlen(found.name)); count++)
        snprintf(found.name, sizeof found.name, NAME_START "%d.%u]", pid, count);
    *root = keep(&found);
    return true;
}

const struct root *root_named(const char *name, pid_t pid, uint64_t start_ticks)
{
    struct root root = {.directory = -1, .mounts = -1};
    snprintf(root.name, sizeof root.name, "%s", name);
    const struct root *known = find_by_name(root.name, strlen(root.name));
    if (known)
        return known;
    if (pid && hold(&root, pid) && root.start_ticks != start_ticks)
        let_go(&root);
    return keep(&root);
}

void roots_release(bool (*is_needed)(void *context, const struct root *root), void *context)
{
    vector_each (root, &roots) {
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

const struct root *path_root(const char *path)
{
    size_t length = starts_with(path, NAME_START) ? strcspn(path + 1, "/") + 1 : 0;
    return length && length < sizeof(roots.items[0]->name) ? find_by_name(path, length) : NULL;
}

const char *path_inside(const char *path)
{
    const struct root *root = path_root(path);
    return root ? path + strlen(root->name) : path;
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
    int located = (int)syscall(SYS_openat2, root->directory, *path ? path : "/", &how, sizeof how);
    /* EAGAIN means that something was renamed or mounted while a ".." was followed. */
    bool is_unsupported = located < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN);
    return is_unsupported ? walk_without_links(root->directory, path) : located;
}

int path_open(const char *path, int flags)
{
    const struct root *root = path_root(path);
    if (!root)
        return open(path, flags | O_CLOEXEC);
    int located = locate(root, path + strlen(root->name));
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

bool path_status(const char *path, struct stat *status)
{
    if (!path_root(path))
        return stat(path, status) == 0;
    int located = path_open(path, O_PATH);
    bool found = located >= 0 && fstat(located, status) == 0;
    if (located >= 0)
        close(located);
    return found;
}
