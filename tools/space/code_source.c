#include "tools/space/code_source.h"

#include "common/log_files.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

/* It may come to be, or be made anew, at any time. */
static void hold_directory(const struct code_sources *sources, struct source_directory *directory,
                           const struct stat *status)
{
    if (!sources->live || (directory->hold && directory->held_inode == status->st_ino))
        return;
    if (directory->hold)
        close(directory->hold);
    int descriptor = path_open(path_split(sources->roots, directory->path), O_RDONLY | O_DIRECTORY);
    directory->hold = LARGER(descriptor, 0);
    directory->held_inode = status->st_ino;
    if (directory->hold)
        directory_lock(directory->hold, sources->needed_since, 0);
}

void code_sources_hold(struct code_sources *sources, uint64_t since)
{
    sources->needed_since = since;
    vector_each (directory, &sources->directories) {
        if (directory->hold)
            directory_lock(directory->hold, since, 0);
    }
}

static bool add_directory(struct code_sources *sources, const char *path, bool has_only_logs)
{
    vector_each (known, &sources->directories) {
        if (strcmp(known->path, path) == 0 && known->has_only_logs <= has_only_logs)
            return false;
    }
    struct source_directory added = {.path = copy_string(path), .has_only_logs = has_only_logs};
    struct stat status;
    if (path_status(path_split(sources->roots, path), &status))
        hold_directory(sources, &added, &status);
    vector_push(&sources->directories, added);
    sources->last_change = 0;
    return true;
}

void code_sources_add_directory(struct code_sources *sources, const char *directory)
{
    add_directory(sources, directory, sources->live);
}

bool code_sources_add_log_directory(struct code_sources *sources, const char *directory)
{
    return add_directory(sources, directory, true);
}

/* Returns false if the file is of no use. */
static bool read_header(struct code_sources *sources, struct code_source *source,
                        uint32_t *pid_namespace)
{
    struct code_stream *stream =
        code_stream_open(sources->roots, source->path, false, sources->warnings);
    if (!stream)
        return false;
    const struct jitagent_log_header *header = &stream->log.header;
    bool is_this_boot =
        !*sources->boot_id || !*header->boot_id || strcmp(sources->boot_id, header->boot_id) == 0;
    source->pid = source->format == SOURCE_LOG ? header->process.pid : source->pid;
    if (sources->pid_namespace && (uint32_t)header->pid_namespace != sources->pid_namespace)
        *pid_namespace = (uint32_t)header->pid_namespace;
    source->created = source->format == SOURCE_LOG ? header->created : stream->dump.first_time;
    source->began = header->began;
    source->ended = header->ended;
    code_stream_release(stream);
    return is_this_boot;
}

void code_sources_add_file(struct code_sources *sources, const char *path, uint32_t pid)
{
    struct code_source source = {.path = (char *)path};
    source.format = source_format_of(base_name(path), &source.pid);
    source.pid = pid ? pid : source.pid;
    uint32_t pid_namespace = 0;
    if (source.format == SOURCE_NONE ||
        (source.format != SOURCE_PERF_MAP && !read_header(sources, &source, &pid_namespace)))
        return;
    uint64_t key = word_of_pair(pid_namespace, source.pid);
    source.path = copy_string(path);
    source.key = key;
    source.next = pointer_map_get(&sources->by_pid, key);
    pointer_map_put(&sources->by_pid, key, copy_bytes(&source, sizeof source));
}

char *code_source_file_name(const struct code_source *source)
{
    uint32_t named_pid;
    source_format_of(base_name(source->path), &named_pid);
    if (source->format == SOURCE_LOG || named_pid == source->pid)
        return copy_string(base_name(source->path));
    return format_string(source->format == SOURCE_JITDUMP ? "jit-%u.dump" : "perf-%u.map",
                         source->pid);
}

static void scan_directory(struct code_sources *sources, const struct source_directory *directory)
{
    int descriptor = path_open(path_split(sources->roots, directory->path), O_RDONLY | O_DIRECTORY);
    DIR *entries = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        uint32_t pid;
        enum source_format format = source_format_of(entry->d_name, &pid);
        if (format == SOURCE_NONE || (directory->has_only_logs && format != SOURCE_LOG) ||
            strings_find(&sources->seen, entry->d_name))
            continue;
        char *path = path_join(directory->path, entry->d_name);
        struct stat status;
        if (sources->live && path_status(path_split(sources->roots, path), &status) &&
            status.st_size == 0) {
            sources->last_change = 0; /* its header is about to be written */
        } else {
            strings_intern(&sources->seen, entry->d_name);
            code_sources_add_file(sources, path, 0);
        }
        free(path);
    }
    if (entries)
        closedir(entries);
}

void code_sources_scan(struct code_sources *sources)
{
    /* A file's time is coarse, so a recent one does not prove that nothing came after it. It goes
     * by the kernel's ticks, or on some file systems by two seconds. Reading the directories for
     * that long before each drain would make a busy recorder lose events. */
    uint64_t coarseness = 50 * NANOSECONDS_PER_MILLISECOND;
    uint64_t change = 0;
    vector_each (directory, &sources->directories) {
        struct stat status;
        if (!path_status(path_split(sources->roots, directory->path), &status))
            continue;
        hold_directory(sources, directory, &status);
        change = LARGER(change, nanoseconds_of(status.st_mtim));
        if (!status.st_mtim.tv_nsec)
            coarseness = 2 * NANOSECONDS_PER_SECOND;
    }
    if (change == sources->last_change)
        return;
    sources->last_change = change + coarseness < clock_now(CLOCK_REALTIME) ? change : 0;
    vector_each (directory, &sources->directories)
        scan_directory(sources, directory);
}

enum source_format code_sources_best_format(const struct code_sources *sources, uint32_t pid)
{
    enum source_format best = SOURCE_NONE;
    for (const struct code_source *source = pointer_map_get(&sources->by_pid, pid); source;
         source = source->next)
        best = LARGER(best, source->format);
    return best;
}

bool code_sources_have(const struct code_sources *sources, uint32_t pid, enum source_format format)
{
    const struct code_source *source = pointer_map_get(&sources->by_pid, pid);
    while (source && source->format != format)
        source = source->next;
    return source != NULL;
}

/* A file that a container wrote speaks for no process outside it. */
static struct code_source *newest_among(const struct code_sources *sources,
                                        struct code_source *list, const struct root *root,
                                        uint64_t since, uint64_t until)
{
    struct code_source *newest = NULL;
    enum source_format best = SOURCE_NONE;
    for (struct code_source *source = list; source; source = source->next) {
        const struct root *origin = path_split(sources->roots, source->path).root;
        if ((origin && !root) || source->format < best)
            continue;
        newest = source->format > best ? NULL : newest;
        best = source->format;
        bool fits = !source->created || (source->created >= since && source->created <= until);
        if (fits && (!newest || source->created > newest->created))
            newest = source;
    }
    return newest;
}

struct code_source *code_sources_find(const struct code_sources *sources, uint32_t pid,
                                      const struct container *container, uint64_t since,
                                      uint64_t until)
{
    struct code_source *logs =
        container->pid_namespace
            ? pointer_map_get(&sources->by_pid,
                              word_of_pair(container->pid_namespace, container->inner_pid))
            : NULL;
    return newest_among(sources, logs ? logs : pointer_map_get(&sources->by_pid, pid),
                        container->root, since, until);
}

struct code_source *code_sources_next_segment(const struct code_sources *sources,
                                              struct code_source *last, uint64_t after,
                                              uint64_t since)
{
    struct code_source *next = last;
    for (struct code_source *source = pointer_map_get(&sources->by_pid, last->key);
         source && last->began; source = source->next) {
        if (source->began == last->began && source->created > after &&
            source->created < next->created && (!source->ended || source->ended >= since))
            next = source;
    }
    return next;
}

/* While a process has a log in it, its agent may make it anew. */
static bool is_abandoned(const struct code_sources *sources,
                         const struct source_directory *directory)
{
    struct stat status;
    if (!directory->hold || directory == sources->directories.items ||
        path_status(path_split(sources->roots, directory->path), &status))
        return false;
    pointer_map_each (const struct code_source, source, &sources->by_pid) {
        for (; source; source = source->next) {
            if (starts_with(source->path, directory->path))
                return false;
        }
    }
    return true;
}

static void forget_lost_directories(struct code_sources *sources)
{
    size_t kept = 0;
    vector_each (directory, &sources->directories) {
        const struct root *root = path_split(sources->roots, directory->path).root;
        if ((!root || root->directory >= 0) && !is_abandoned(sources, directory)) {
            sources->directories.items[kept++] = *directory;
            continue;
        }
        if (directory->hold)
            close(directory->hold);
        free(directory->path);
    }
    sources->directories.count = kept;
    sources->last_change = 0; /* a file may have moved from one to another */
}

void code_sources_prune(struct code_sources *sources,
                        bool (*is_needed)(void *context, const struct code_source *), void *context)
{
    forget_lost_directories(sources);
    struct word_map old = sources->by_pid;
    sources->by_pid = (struct word_map){0};
    strings_free(&sources->seen);
    for (const struct word_entry *slot = old.slots; slot < old.slots + old.capacity; slot++) {
        for (struct code_source *next, *source = (void *)(uintptr_t)slot->value; source;
             source = next) {
            struct stat status;
            next = source->next;
            if (!path_status(path_split(sources->roots, source->path), &status) &&
                !is_needed(context, source)) {
                free(source->path);
                free(source);
                continue;
            }
            source->next = pointer_map_get(&sources->by_pid, slot->key);
            pointer_map_put(&sources->by_pid, slot->key, source);
            strings_intern(&sources->seen, base_name(source->path));
        }
    }
    word_map_free(&old);
}

void code_sources_free(struct code_sources *sources)
{
    pointer_map_each (struct code_source, source, &sources->by_pid) {
        while (source) {
            struct code_source *next = source->next;
            free(source->path);
            free(source);
            source = next;
        }
    }
    vector_each (directory, &sources->directories)
        free(directory->path);
    vector_free(&sources->directories);
    word_map_free(&sources->by_pid);
    strings_free(&sources->seen);
}
