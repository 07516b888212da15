#include "agent/host/owned_file.h"

#include "agent/host/high_descriptor.h"
#include "common/basics.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static uint64_t size_limit = UINT64_MAX;
static struct rlimit host_limit;
static bool knows_host_limit;

void owned_file_forget_host_limit(void)
{
    knows_host_limit = false;
}

/* A write past RLIMIT_FSIZE raises SIGXFSZ in the host, even inside the file. */
static uint64_t host_room(void)
{
    if (!knows_host_limit && getrlimit(RLIMIT_FSIZE, &host_limit) != 0)
        host_limit.rlim_cur = RLIM_INFINITY;
    knows_host_limit = true;
    return host_limit.rlim_cur;
}

uint64_t owned_file_room(void)
{
    return SMALLER(size_limit, host_room());
}

void owned_file_limit_size(uint64_t size)
{
    size_limit = size;
}

const char *owned_file_error(int result)
{
    return result == OWNED_FILE_AT_LIMIT ? "it has reached its size limit (JITAGENT_MAX_SIZE)"
           : result == -ESTALE           ? "it was removed or changed"
                                         : strerror(-result);
}

static bool is_open_as(const char *path, int descriptor)
{
    struct stat named;
    struct stat opened;
    return lstat(path, &named) != 0 ||
           (fstat(descriptor, &opened) == 0 && named.st_dev == opened.st_dev &&
            named.st_ino == opened.st_ino);
}

static int open_above_standard_streams(const char *path, int flags, mode_t mode)
{
    int descriptor = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, mode);
    if (descriptor < 0)
        return -errno;
    int moved = copy_to_high_descriptor(descriptor);
    int result = moved < 0 ? -errno : moved;
    if (result == -EMFILE && descriptor > STDERR_FILENO)
        return descriptor;
    /* The host may have closed the low number meanwhile, and have a file of its own there. */
    if (!is_open_as(path, descriptor)) {
        if (moved >= 0)
            close(moved);
        return -EBUSY;
    }
    close(descriptor);
    return result;
}

/* Files are opened to append, so that a write to one that was emptied just now leaves no hole and
 * shows in its size. `pwrite` then appends too, and so the descriptor's position is free to hold a
 * mark. Asking for it is the cheapest way to know that the descriptor is still ours. */
static off_t mark_of(const struct owned_file *file)
{
    return (off_t)(0x6a170001 + (file->inode & 0xfffff) * 2);
}

static bool has_own_descriptor(const struct owned_file *file)
{
    return file->descriptor > 0 && lseek(file->descriptor, 0, SEEK_CUR) == mark_of(file);
}

static bool is_file(const struct owned_file *file, int descriptor, struct stat *status)
{
    return descriptor > 0 && fstat(descriptor, status) == 0 && status->st_dev == file->device &&
           status->st_ino == file->inode;
}

static int reopen(const struct owned_file *file, int flags, struct stat *status)
{
    int descriptor = open_above_standard_streams(file->path, flags, 0);
    if (descriptor < 0 || is_file(file, descriptor, status))
        return descriptor;
    close(descriptor);
    return -ESTALE;
}

int owned_file_create(struct owned_file *file, const char *path, mode_t mode)
{
    size_t length = strlen(path);
    if (length >= sizeof file->path)
        return -ENAMETOOLONG;
    int descriptor = open_above_standard_streams(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL, mode);
    if (descriptor < 0)
        return descriptor;
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return -errno;
    memcpy(file->path, path, length + 1);
    file->descriptor = descriptor;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->size = 0;
    lseek(descriptor, mark_of(file), SEEK_SET);
    return 0;
}

bool owned_file_is_open(const struct owned_file *file)
{
    struct stat status;
    return has_own_descriptor(file) && is_file(file, file->descriptor, &status);
}

bool owned_file_has_name(const struct owned_file *file, struct stat *status)
{
    return lstat(file->path, status) == 0 && status->st_dev == file->device &&
           status->st_ino == file->inode;
}

void owned_file_close(struct owned_file *file)
{
    if (owned_file_is_open(file))
        close(file->descriptor);
    file->descriptor = 0;
}

/* FIONREAD gives the size less the position, so one call tells both that the descriptor is ours and
 * that nobody else has written to the file. */
static bool is_as_we_left_it(const struct owned_file *file)
{
    int ahead = 0;
    return file->descriptor > 0 && ioctl(file->descriptor, FIONREAD, &ahead) == 0 && ahead < 0 &&
           ahead == (off_t)file->size - mark_of(file);
}

int owned_file_check(struct owned_file *file)
{
    /* On some file systems, looking at a file makes the next write to it twice as dear. */
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (now - file->checked_at < 4 * NANOSECONDS_PER_MILLISECOND && is_as_we_left_it(file))
        return 0;
    struct stat status = {0};
    if (!has_own_descriptor(file) || !is_file(file, file->descriptor, &status)) {
        int descriptor = reopen(file, O_RDWR | O_APPEND, &status);
        file->descriptor = LARGER(descriptor, 0);
        if (descriptor < 0)
            return descriptor;
        lseek(descriptor, mark_of(file), SEEK_SET);
    }
    if (status.st_nlink == 0 || (uint64_t)status.st_size != file->size)
        return -ESTALE;
    file->checked_at = now;
    return 0;
}

static int check_growth(struct owned_file *file, uint64_t size)
{
    if (size > size_limit)
        return OWNED_FILE_AT_LIMIT;
    return size <= host_room() ? owned_file_check(file) : -EFBIG;
}

int owned_file_append(struct owned_file *file, const void *data, size_t size)
{
    int result = check_growth(file, file->size + size);
    if (result != 0)
        return result;
    ssize_t written = pwrite(file->descriptor, data, size, (off_t)file->size);
    if (written == (ssize_t)size) {
        file->size += size;
        return 0;
    }
    result = written < 0 ? -errno : -ENOSPC;
    if (written > 0 && ftruncate(file->descriptor, (off_t)file->size) != 0)
        return -errno;
    return result;
}

int owned_file_overwrite(struct owned_file *file, uint64_t offset, const void *data, size_t size)
{
    int result = check_growth(file, offset + size);
    if (result != 0)
        return result;
    if (fcntl(file->descriptor, F_SETFL, 0) != 0)
        return -errno;
    result = pwrite(file->descriptor, data, size, (off_t)offset) == (ssize_t)size ? 0 : -EIO;
    fcntl(file->descriptor, F_SETFL, O_APPEND);
    return result;
}

int owned_file_reserve(struct owned_file *file, uint64_t size)
{
    static char zeros[4096];
    int result = 0;
    while (result == 0 && file->size < size)
        result = owned_file_append(file, zeros, SMALLER(sizeof zeros, size - file->size));
    return result;
}

int owned_file_append_file(struct owned_file *file, const struct owned_file *source)
{
    struct stat status;
    int descriptor = reopen(source, O_RDONLY, &status);
    if (descriptor < 0)
        return descriptor;
    int result = 0;
    char buffer[4096];
    for (uint64_t left = source->size; left && result == 0;) {
        ssize_t count = read(descriptor, buffer, SMALLER(sizeof buffer, left));
        if (count <= 0) {
            result = -EIO;
            break;
        }
        result = owned_file_append(file, buffer, (size_t)count);
        left -= (uint64_t)count;
    }
    close(descriptor);
    return result;
}

bool owned_file_back_memory(const char *directory, void *memory, size_t size)
{
    int descriptor =
        size <= host_room() ? open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0) : -1;
    if (descriptor < 0)
        return false;
    void *copy = write(descriptor, memory, size) == (ssize_t)size
                     ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                     : MAP_FAILED;
    close(descriptor);
    if (copy == MAP_FAILED)
        return false;
    /* In one step, since another thread may be reading. */
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, memory) != MAP_FAILED)
        return true;
    munmap(copy, size);
    return false;
}

static bool is_open_in_host(const struct stat *wanted)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return false;
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(descriptors));) {
        struct stat status;
        found = fstatat(dirfd(descriptors), entry->d_name, &status, 0) == 0 &&
                status.st_dev == wanted->st_dev && status.st_ino == wanted->st_ino;
    }
    closedir(descriptors);
    return found;
}

bool is_plain_own_file(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() && status->st_nlink == 1;
}

bool owned_file_is_leftover(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && is_plain_own_file(&status) && !is_open_in_host(&status);
}
