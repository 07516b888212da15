#include "tools/perf_events/tracefs.h"

#include "tools/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <mntent.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    bool is_searched;
    int root;
    const char *problem;
} tracefs;

/* The mount point exists even when nothing is mounted on it. */
static int open_root(const char *path, bool *is_forbidden)
{
    int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root >= 0 && faccessat(root, "events/header_page", R_OK, AT_EACCESS) == 0)
        return root;
    *is_forbidden |= errno == EACCES || errno == EPERM;
    if (root >= 0)
        close(root);
    return -1;
}

static int open_mounted(bool *is_forbidden)
{
    int root = -1;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (struct mntent *mount; mounts && root < 0 && (mount = getmntent(mounts));) {
        if (strcmp(mount->mnt_type, "tracefs") == 0)
            root = open_root(mount->mnt_dir, is_forbidden);
    }
    if (mounts)
        endmntent(mounts);
    return root;
}

static int mount_detached(void)
{
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int root = -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    int cause = errno;
    close(context);
    errno = cause;
    return root;
}

static const char *describe_problem(bool is_forbidden, int mount_error)
{
    if (is_forbidden)
        return "this user has no permission to read tracefs; run as root (sudo), or join the group "
               "that owns /sys/kernel/tracing";
    if (mount_error == ENODEV)
        return "this kernel has no tracefs; it needs CONFIG_FTRACE";
    return "tracefs is not mounted, and this user has no permission to mount it; run as root "
           "(sudo), or after 'sudo mount -t tracefs nodev /sys/kernel/tracing'";
}

static int tracefs_root(void)
{
    if (tracefs.is_searched)
        return tracefs.root;
    tracefs.is_searched = true;
    bool is_forbidden = false;
    tracefs.root = open_mounted(&is_forbidden);
    if (tracefs.root < 0)
        tracefs.root = mount_detached();
    int mount_error = errno;
    bool ignored = false;
    if (tracefs.root < 0) /* debugfs mounts it there on first use */
        tracefs.root = open_root("/sys/kernel/debug/tracing/.", &ignored);
    if (tracefs.root < 0)
        tracefs.problem = describe_problem(is_forbidden, mount_error);
    return tracefs.root;
}

const char *tracefs_problem(void)
{
    tracefs_root();
    return tracefs.problem;
}

bool tracefs_require(struct error *error)
{
    return tracefs_root() >= 0 || error_set(error, "cannot use tracepoints: %s", tracefs.problem);
}

char *tracefs_read(const char *path, size_t *size)
{
    const size_t step = 4096; /* its files all claim to be empty */
    int file = tracefs_root() < 0 ? -1 : openat(tracefs.root, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    VECTOR(char) text = {0};
    ssize_t added;
    do {
        vector_reserve(&text, step);
        added = read(file, text.items + text.count, step);
        text.count += (size_t)LARGER(added, 0);
    } while (added > 0);
    close(file);
    if (size)
        *size = text.count;
    vector_push(&text, '\0');
    if (added < 0)
        vector_free(&text);
    return text.items;
}
