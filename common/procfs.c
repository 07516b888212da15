#include "common/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *procfs_path(char path[PROCFS_PATH_SIZE], long pid, long tid, const char *entry)
{
    if (tid < 0)
        snprintf(path, PROCFS_PATH_SIZE, "/proc/%ld/%s", pid, entry);
    else
        snprintf(path, PROCFS_PATH_SIZE, "/proc/%ld/task/%ld/%s", pid, tid, entry);
    return path;
}

/* Our pid may be another in the namespace of /proc. */
const char *procfs_own_thread_path(char path[PROCFS_PATH_SIZE], int tid, const char *entry)
{
    snprintf(path, PROCFS_PATH_SIZE, "/proc/self/task/%d/%s", tid, entry);
    return path;
}

const char *procfs_descriptor_path(char path[PROCFS_PATH_SIZE], int descriptor)
{
    snprintf(path, PROCFS_PATH_SIZE, "/proc/self/fd/%d", descriptor);
    return path;
}

size_t procfs_read(const char *path, char *buffer, size_t capacity)
{
    size_t length = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        ssize_t count;
        while (length < capacity - 1 &&
               (count = read(descriptor, buffer + length, capacity - 1 - length)) > 0)
            length += (size_t)count;
        close(descriptor);
    }
    buffer[length] = '\0';
    return length;
}

uint64_t procfs_stat_field(const char *line, int number)
{
    /* The second field is the name, which may itself hold blanks and brackets. */
    const char *field = strrchr(line, ')');
    for (int passed = 2; field && passed < number; passed++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

uint64_t procfs_start_ticks(const char *stat_path)
{
    char line[1024];
    procfs_read(stat_path, line, sizeof line);
    return procfs_stat_field(line, 22);
}

void procfs_boot_id(char boot_id[BOOT_ID_SIZE])
{
    memset(boot_id, 0, BOOT_ID_SIZE);
    procfs_read("/proc/sys/kernel/random/boot_id", boot_id, BOOT_ID_SIZE);
    boot_id[strcspn(boot_id, "\n")] = '\0';
}
