#include "tools/clean/clean.h"

#include "common/image/image.h"
#include "common/log_files.h"
#include "common/log_reader.h"
#include "common/procfs.h"
#include "tools/base/escape.h"
#include "tools/base/files.h"
#include "tools/base/hash.h"
#include "tools/base/memory.h"
#include "tools/base/scan.h"
#include "tools/target/running_process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum kind {
    KIND_LOG,
    KIND_JITDUMP,
    KIND_IMAGE,
};

struct entry {
    char *name;
    enum kind kind;
    struct jitagent_log_identity process; /* a jitdump has only the pid */
    uint64_t began;                       /* tells the segments of one log */
    uint32_t parent_pid;
    char parent[LOG_NAME_SIZE];
    uid_t owner;
    bool is_needed;
    struct entry *next; /* with the same pid */
};

struct cleaning {
    const struct clean_options *options;
    struct clean_totals *totals;
    char *path;
    int directory;
    VECTOR(struct entry) entries;
    struct word_map by_pid;
    char boot_id[BOOT_ID_SIZE];
    uint64_t pid_namespace;
    bool failed;
};

char *agent_directory(bool *is_default)
{
    const char *chosen = getenv("JITAGENT_DIR");
    *is_default = !chosen || !*chosen;
    return *is_default ? format_string("/tmp/jitagent-%u", geteuid()) : copy_string(chosen);
}

static bool scan_part(const char **at, uint64_t *number)
{
    return *(*at)++ == '-' && scan_decimal(at, number);
}

static bool parse_name(const char *name, struct entry *entry)
{
    bool is_image = starts_with(name, "image-");
    const char *at = strchr(name, '-');
    uint64_t pid;
    uint64_t exec_count;
    if ((!is_image && !starts_with(name, "jit-")) || !scan_part(&at, &pid) || !pid ||
        pid > INT32_MAX)
        return false;
    entry->process.pid = (uint32_t)pid;
    entry->kind = is_image ? KIND_IMAGE : strcmp(at, ".dump") == 0 ? KIND_JITDUMP : KIND_LOG;
    if (entry->kind == KIND_JITDUMP)
        return true;
    if (!scan_part(&at, &entry->process.start_ticks) || !scan_part(&at, &exec_count))
        return false;
    entry->process.exec_count = (uint32_t)exec_count;
    if (is_image)
        return !*at;
    uint64_t number;
    const char *segment = at + 1;
    if (*at == '.' && scan_decimal(&segment, &number) && scan_part(&segment, &number))
        at = segment;
    return strcmp(at, ".log") == 0 || strcmp(at, ".log" JITAGENT_LOG_DRAFT_SUFFIX) == 0;
}

/* With `start_ticks` 0, any process of that pid counts. */
static bool is_running(uint32_t pid, uint64_t start_ticks)
{
    struct process_ids ids;
    if (!process_read_ids((pid_t)pid, &ids))
        return getpgid((pid_t)pid) >= 0; /* /proc may hide other users' processes */
    if (ids.state == 'Z')
        return false;
    return !start_ticks || procfs_start_ticks(PROCESS_PATH(pid, "stat")) == start_ticks;
}

/* The agent keeps a lock on an open log, which shows in every container, and a fork child that
 * still runs its parent's code shares it. A pid tells only within one boot and namespace. */
static void examine_log(const struct cleaning *cleaning, struct entry *entry)
{
    int file =
        openat(cleaning->directory, entry->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    entry->is_needed = file < 0 || (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK);
    if (file < 0)
        return;
    uint64_t start[512];
    ssize_t size = read(file, start, sizeof start);
    close(file);
    struct log_reader log;
    bool is_elsewhere = false;
    if (log_reader_open(&log, cursor_over(start, (size_t)LARGER(size, 0)))) {
        const struct jitagent_log_header *header = &log.header;
        entry->began = header->began;
        entry->parent_pid = header->parent.pid;
        log_parent_name(entry->parent, header);
        /* A recorder has yet to merge it. */
        entry->is_needed |=
            header->ended && directory_is_locked(cleaning->directory, 0, header->ended + 1);
        is_elsewhere = (*header->boot_id && strcmp(header->boot_id, cleaning->boot_id) != 0) ||
                       (header->pid_namespace && header->pid_namespace != cleaning->pid_namespace);
    }
    entry->is_needed |= !is_elsewhere && is_running(entry->process.pid, entry->process.start_ticks);
}

static void read_entries(struct cleaning *cleaning, DIR *listing)
{
    for (struct dirent *found; (found = readdir(listing));) {
        struct entry entry = {0};
        struct stat status;
        if (!parse_name(found->d_name, &entry) ||
            fstatat(cleaning->directory, found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            (status.st_mode & S_IFMT) != (entry.kind == KIND_IMAGE ? S_IFDIR : S_IFREG))
            continue;
        entry.name = copy_string(found->d_name);
        entry.owner = status.st_uid;
        if (entry.kind == KIND_LOG)
            examine_log(cleaning, &entry);
        else
            entry.is_needed = is_running(entry.process.pid, entry.process.start_ticks);
        vector_push(&cleaning->entries, entry);
    }
    vector_each (entry, &cleaning->entries) {
        entry->next = pointer_map_get(&cleaning->by_pid, entry->process.pid);
        pointer_map_put(&cleaning->by_pid, entry->process.pid, entry);
    }
}

static struct entry *find_parent(const struct cleaning *cleaning, const struct entry *child)
{
    struct entry *entry =
        child->parent_pid ? pointer_map_get(&cleaning->by_pid, child->parent_pid) : NULL;
    while (entry && strcmp(entry->name, child->parent) != 0)
        entry = entry->next;
    return entry;
}

/* Only the segment that is being written shows that a process in another container runs. */
static void keep_earlier_segments(const struct cleaning *cleaning, const struct entry *log)
{
    for (struct entry *other = pointer_map_get(&cleaning->by_pid, log->process.pid); other;
         other = other->next)
        other->is_needed |= other->began == log->began;
}

/* A fork child's code is in its ancestors' logs. */
static void keep_ancestors(const struct cleaning *cleaning, const struct entry *child)
{
    for (struct entry *log; (log = find_parent(cleaning, child)) && !log->is_needed;) {
        log->is_needed = true;
        child = log;
    }
}

static bool has_needed_log(const struct cleaning *cleaning, uint32_t pid)
{
    const struct entry *entry = pointer_map_get(&cleaning->by_pid, pid);
    while (entry && !(entry->kind == KIND_LOG && entry->is_needed))
        entry = entry->next;
    return entry != NULL;
}

/* `folder` is only for telling the user. */
static void remove_file(struct cleaning *cleaning, int directory, const char *folder,
                        const char *name, uid_t owner, struct error *error)
{
    struct stat status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != owner)
        return;
    char *path = folder ? path_join(folder, name) : copy_string(name);
    if (!cleaning->options->only_counts && unlinkat(directory, name, 0) != 0 && errno != ENOENT) {
        cleaning->failed = !error_set(
            error, "cannot remove %s: %s; run this as its owner or as root", path, strerror(errno));
    } else {
        cleaning->totals->files++;
        cleaning->totals->bytes += (uint64_t)status.st_size;
        char *shown = escape_for_terminal(path);
        if (cleaning->options->lists)
            puts(shown);
        free(shown);
    }
    free(path);
}

static void remove_image(struct cleaning *cleaning, const struct entry *entry, struct error *error)
{
    static const char *const names[] = {IMAGE_ASSEMBLY, IMAGE_LINKER_SCRIPT, "jit.elf"};
    int folder =
        openat(cleaning->directory, entry->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_DIRECTORY);
    if (folder < 0)
        return;
    char *path = path_join(cleaning->path, entry->name);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        remove_file(cleaning, folder, path, names[i], entry->owner, error);
    free(path);
    close(folder);
    if (!cleaning->options->only_counts)
        unlinkat(cleaning->directory, entry->name, AT_REMOVEDIR);
}

/* Runtimes write such maps too, so one goes only with a log of its pid and its owner. */
static void remove_perf_map(struct cleaning *cleaning, const struct entry *log, struct error *error)
{
    for (const struct entry *other = log->next; other; other = other->next) {
        if (other->kind == KIND_LOG && other->owner == log->owner)
            return; /* that one has seen to it */
    }
    if (has_needed_log(cleaning, log->process.pid) || is_running(log->process.pid, 0))
        return;
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%u.map", log->process.pid);
    remove_file(cleaning, AT_FDCWD, NULL, path, log->owner, error);
}

static void remove_entries(struct cleaning *cleaning, struct error *error)
{
    vector_each (entry, &cleaning->entries) {
        if (entry->is_needed && entry->began)
            keep_earlier_segments(cleaning, entry);
    }
    vector_each (entry, &cleaning->entries) {
        if (entry->is_needed)
            keep_ancestors(cleaning, entry);
    }
    vector_each (entry, &cleaning->entries) {
        if (entry->is_needed ||
            (entry->kind == KIND_JITDUMP && has_needed_log(cleaning, entry->process.pid))) {
            cleaning->totals->kept++;
        } else if (entry->kind == KIND_IMAGE) {
            remove_image(cleaning, entry, error);
        } else {
            if (entry->kind == KIND_LOG)
                remove_perf_map(cleaning, entry, error);
            remove_file(cleaning, cleaning->directory, cleaning->path, entry->name, entry->owner,
                        error);
        }
    }
}

static bool is_in_trace(int directory)
{
    struct stat own;
    struct stat logs;
    bool is_trace = faccessat(directory, "manifest", F_OK, 0) == 0 &&
                    faccessat(directory, "logs", F_OK, 0) == 0;
    return is_trace || (faccessat(directory, "../manifest", F_OK, 0) == 0 &&
                        fstatat(directory, "../logs", &logs, 0) == 0 &&
                        fstat(directory, &own) == 0 && own.st_ino == logs.st_ino);
}

static bool clean_directory(struct cleaning *cleaning, bool is_default, struct error *error)
{
    /* Anybody can have made something under the default name. */
    cleaning->directory =
        open(cleaning->path, O_RDONLY | O_CLOEXEC | O_DIRECTORY | (is_default ? O_NOFOLLOW : 0));
    DIR *listing = cleaning->directory >= 0 ? fdopendir(cleaning->directory) : NULL;
    if (!listing)
        return (errno == ENOENT && !cleaning->options->directory) ||
               error_set(error,
                         "cannot read %s: %s; name the directory that JITAGENT_DIR was set to",
                         cleaning->path, strerror(errno));
    if (is_in_trace(cleaning->directory)) {
        closedir(listing);
        return error_set(error,
                         "%s belongs to a trace, which needs its logs; remove the trace as a whole",
                         cleaning->path);
    }
    read_entries(cleaning, listing);
    remove_entries(cleaning, error);
    closedir(listing);
    return !cleaning->failed;
}

bool clean(const struct clean_options *options, struct clean_totals *totals, struct error *error)
{
    *totals = (struct clean_totals){0};
    struct cleaning cleaning = {.options = options, .totals = totals};
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) != 0)
        return error_set(error, "cannot tell which processes run: /proc is missing; mount it");
    cleaning.pid_namespace = pid_namespace.st_ino;
    procfs_boot_id(cleaning.boot_id);
    bool is_default = false;
    cleaning.path =
        options->directory ? copy_string(options->directory) : agent_directory(&is_default);
    bool is_done = clean_directory(&cleaning, is_default, error);
    vector_each (entry, &cleaning.entries)
        free(entry->name);
    vector_free(&cleaning.entries);
    word_map_free(&cleaning.by_pid);
    free(cleaning.path);
    return is_done;
}
