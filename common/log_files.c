#include "common/log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

void log_name(char name[LOG_NAME_SIZE], const struct jitagent_log_header *header)
{
    const struct jitagent_log_identity *process = &header->process;
    int length = snprintf(name, LOG_NAME_SIZE, "jit-%u-%llu-%u", process->pid,
                          (unsigned long long)process->start_ticks, process->exec_count);
    if (header->version > 1)
        length += snprintf(name + length, LOG_NAME_SIZE - (size_t)length, ".%u-%u",
                           (uint32_t)header->pid_namespace, header->segment);
    snprintf(name + length, LOG_NAME_SIZE - (size_t)length, ".log");
}

void log_parent_name(char name[LOG_NAME_SIZE], const struct jitagent_log_header *header)
{
    log_name(name, &(struct jitagent_log_header){.version = header->version,
                                                 .process = header->parent,
                                                 .pid_namespace = header->parent_pid_namespace,
                                                 .segment = header->parent_segment});
}

void directory_lock(int directory, uint64_t start, uint64_t size)
{
    fcntl(directory, F_OFD_SETLK,
          &(struct flock){.l_type = F_RDLCK, .l_start = (off_t)start, .l_len = (off_t)size});
    if (start)
        fcntl(directory, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_len = (off_t)start});
}

bool directory_is_locked(int directory, uint64_t start, uint64_t size)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)start, .l_len = (off_t)size};
    return fcntl(directory, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool log_remove_segment(int directory, const char *name)
{
    int file = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT;
    struct jitagent_log_header header = {0};
    bool has_header = read(file, &header, sizeof header) == sizeof header;
    /* A segment without an end may speak for any time. */
    bool is_held =
        has_header && directory_is_locked(directory, 0, header.ended ? header.ended + 1 : 0);
    if (!is_held && (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK))
        unlinkat(directory, name, 0);
    close(file);
    return !is_held;
}
