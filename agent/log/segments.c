#include "agent/log/segments.h"

#include "common/basics.h"
#include "common/log_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_TRIES = 10000,
    MOST_KEPT = 256,
    PATH_SIZE = PATH_MAX + LOG_NAME_SIZE,
    NAME_CHECK_INTERVAL = 10000000, /* nanoseconds */
};

/* An earlier image of the process, or an earlier log of this one, may have left files. */
static int choose_path(const struct segments *log, struct jitagent_log_header *header,
                       char path[PATH_SIZE])
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        char name[LOG_NAME_SIZE];
        struct stat status;
        log_name(name, header);
        if (snprintf(path, PATH_SIZE, "%s/%s", log->place.directory, name) >=
            PATH_MAX - (int)sizeof JITAGENT_LOG_DRAFT_SUFFIX)
            return -ENAMETOOLONG;
        if (lstat(path, &status) != 0)
            return 0;
        if (header->segment)
            header->segment++;
        else
            header->process.exec_count++;
    }
    return -EEXIST;
}

static int append_to(void *file, const void *records, size_t size)
{
    return owned_file_append(file, records, size);
}

/* It gets its name only when it is whole, so that no reader takes a part for all that is alive. */
static int write_start(const struct segments *log, struct jitagent_log_header *header,
                       struct owned_file *file)
{
    static char path[PATH_SIZE];
    static char draft[PATH_SIZE + sizeof JITAGENT_LOG_DRAFT_SUFFIX];
    uint64_t carried = header->parent.pid ? 0 : journal_size();
    header->committed = header->carried_end = sizeof *header + carried;
    int result = carried > owned_file_room() / 4 * 3 ? OWNED_FILE_AT_LIMIT
                                                     : config_prepare_directory(&log->place);
    if (result != 0 || (result = choose_path(log, header, path)) != 0)
        return result;
    snprintf(draft, sizeof draft, "%s" JITAGENT_LOG_DRAFT_SUFFIX, path);
    unlink(draft);
    if ((result = owned_file_create(file, draft, 0600)) != 0)
        return result;
    flock(file->descriptor, LOCK_SH | LOCK_NB);
    result = owned_file_append(file, header, sizeof *header);
    if (result == 0 && !header->parent.pid)
        result = journal_copy(append_to, file);
    if (result == 0 && rename(draft, path) != 0)
        result = -errno;
    if (result == 0) {
        memcpy(file->path, path, strlen(path) + 1);
        return 0;
    }
    unlink(draft);
    owned_file_close(file);
    return result;
}

static void leave_segment(struct segments *log, uint64_t now)
{
    if (!log->marker)
        return;
    log->header.ended = now;
    segments_store_header(log);
    /* What was written after an emptying has no header, and would only puzzle a reader. */
    struct stat status;
    if (owned_file_has_name(&log->file, &status) && (uint64_t)status.st_size < log->file.size)
        unlink(log->file.path);
    munmap(log->marker, 1);
    log->marker = NULL;
    owned_file_close(&log->file);
    owned_file_close(&log->inherited);
}

static int begin_segment(struct segments *log, struct jitagent_log_header header, uint64_t now)
{
    static struct owned_file file;
    int result = write_start(log, &header, &file);
    if (result == -EACCES && log->place.may_fall_back && !header.parent.pid) {
        config_use_default_directory(&log->place);
        result = write_start(log, &header, &file);
    }
    if (result != 0)
        return result;
    /* It also keeps the lock if the host closes the descriptor. */
    void *marker = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file.descriptor, 0);
    if (marker == MAP_FAILED) {
        result = -errno;
        unlink(file.path);
        owned_file_close(&file);
        return result;
    }
    madvise(marker, 1, MADV_DONTFORK);
    /* An exchange, so that none of the stores below is made before it. */
    (void)__atomic_exchange_n(&log->is_changing, true, __ATOMIC_SEQ_CST);
    leave_segment(log, now);
    log->header = header;
    log->file = file;
    log->marker = marker;
    log->named_at = now;
    __atomic_store_n(&log->is_changing, false, __ATOMIC_RELEASE);
    return 0;
}

int segments_turn(struct segments *log, uint64_t now, uint64_t gap_start, uint64_t dropped)
{
    struct jitagent_log_header header = log->header;
    header.segment += log->marker != NULL;
    header.created = gap_start ? gap_start : now;
    header.resumed = gap_start ? now : 0;
    header.dropped = dropped;
    header.parent = (struct jitagent_log_identity){0};
    header.parent_committed = header.parent_pid_namespace = header.parent_segment = 0;
    header.stopped = header.lost_start = header.lost_end = 0;
    return begin_segment(log, header, now);
}

/* A daemon has closed the descriptor that it inherited, and with it let go of the lock. */
static bool hold(struct owned_file *file)
{
    if (!owned_file_is_open(file))
        owned_file_check(file);
    return owned_file_is_open(file) && flock(file->descriptor, LOCK_SH | LOCK_NB) == 0;
}

int segments_inherit(struct segments *log, struct segments *parent, uint64_t now)
{
    struct stat status;
    const struct jitagent_log_header *theirs = &parent->header;
    bool is_usable = parent->marker && !parent->is_changing && !theirs->parent.pid &&
                     !theirs->stopped && owned_file_has_name(&parent->file, &status) &&
                     (uint64_t)status.st_size >= parent->file.size && hold(&parent->file);
    if (!is_usable)
        return segments_turn(log, now, 0, log->header.dropped);
    struct jitagent_log_header header = log->header;
    header.created = now;
    header.parent = theirs->process;
    header.parent_committed = parent->file.size;
    header.parent_pid_namespace = (uint32_t)theirs->pid_namespace;
    header.parent_segment = theirs->segment;
    int result = begin_segment(log, header, now);
    if (result == 0) {
        log->inherited = parent->file;
        parent->file.descriptor = 0;
    }
    return result;
}

/* Log rotation renames files. If the whole directory is out of sight, there is no better place. */
static bool was_renamed(const struct segments *log)
{
    struct stat status;
    return !owned_file_has_name(&log->file, &status) && access(log->place.directory, W_OK) == 0;
}

int segments_check(struct segments *log)
{
    log->file.checked_at = 0;
    return was_renamed(log) ? -ESTALE : owned_file_check(&log->file);
}

bool segments_look_untouched(const struct segments *log)
{
    struct stat status;
    return owned_file_has_name(&log->file, &status) && (uint64_t)status.st_size == log->file.size;
}

int segments_append(struct segments *log, const struct jitagent_log_record *record)
{
    if (record->time - log->named_at > NAME_CHECK_INTERVAL) {
        log->named_at = record->time;
        if (was_renamed(log))
            return -ESTALE;
    }
    return owned_file_append(&log->file, record, record->size);
}

void segments_store_header(struct segments *log)
{
    log->header.committed = log->file.size;
    if (log->marker)
        owned_file_overwrite(&log->file, 0, &log->header, sizeof log->header);
}

static void name_segment(const struct segments *log, uint32_t segment, char name[LOG_NAME_SIZE])
{
    struct jitagent_log_header header = log->header;
    header.segment = segment;
    log_name(name, &header);
}

void segments_prune(struct segments *log, uint64_t room)
{
    uint32_t kept = log->header.segment;
    int directory =
        log->oldest < kept ? open(log->place.directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory < 0)
        return;
    char name[LOG_NAME_SIZE];
    for (uint64_t size = 0; kept > log->oldest && log->header.segment - kept < MOST_KEPT; kept--) {
        struct stat status;
        name_segment(log, kept - 1, name);
        if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            (size += (uint64_t)status.st_size) > room)
            break;
    }
    for (; log->oldest < kept; log->oldest++) {
        name_segment(log, log->oldest, name);
        if (!log_remove_segment(directory, name))
            break;
    }
    close(directory);
}

void segments_close(struct segments *log)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    /* The process goes on, and any of its addresses may come to hold other code. */
    if (!log->header.stopped)
        log->header.stopped = now;
    log->header.lost_start = 0;
    log->header.lost_end = UINT64_MAX;
    leave_segment(log, now);
}
