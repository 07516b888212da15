#include "tools/space/code_source.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"

#include <dirent.h>

void code_sources_add_directory(struct code_sources *sources, const char *directory)
{
    vector_push(&sources->directories, copy_string(directory));
}

/* Returns false if the file is of no use. */
static bool read_header(struct code_sources *sources, struct code_source *source)
{
    struct code_stream *stream = code_stream_open(source->path, false);
    if (!stream)
        return false;
    const struct jitagent_log_header *header = &stream->log.header;
    bool is_this_boot =
        !*sources->boot_id || !*header->boot_id || strcmp(sources->boot_id, header->boot_id) == 0;
    source->pid = source->format == SOURCE_LOG ? header->process.pid : source->pid;
    source->created = source->format == SOURCE_LOG ? header->created : stream->dump.first_time;
    code_stream_release(stream);
    return is_this_boot;
}

void code_sources_add_file(struct code_sources *sources, const char *path)
{
    struct code_source source = {.path = (char *)path};
    source.format = source_format_of(base_name(path), &source.pid);
    if (source.format == SOURCE_NONE ||
        (source.format != SOURCE_PERF_MAP && !read_header(sources, &source)))
        return;
    source.path = copy_string(path);
    source.next = pointer_map_get(&sources->by_pid, source.pid);
    pointer_map_put(&sources->by_pid, source.pid, copy_bytes(&source, sizeof source));
}

static void scan_directory(struct code_sources *sources, const char *directory)
{
    DIR *entries = opendir(directory);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        uint32_t pid;
        enum source_format format = source_format_of(entry->d_name, &pid);
        if (format == SOURCE_NONE || (sources->live && format != SOURCE_LOG) ||
            strings_find(&sources->seen, entry->d_name))
            continue;
        char *path = path_join(directory, entry->d_name);
        struct stat status;
        if (sources->live && stat(path, &status) == 0 && status.st_size == 0) {
            sources->last_change = 0; /* its header is about to be written */
        } else {
            strings_intern(&sources->seen, entry->d_name);
            code_sources_add_file(sources, path);
        }
        free(path);
    }
    if (entries)
        closedir(entries);
}

void code_sources_scan(struct code_sources *sources)
{
    /* A file's time is coarse, so a recent one does not prove that nothing came after it. */
    const uint64_t coarseness = 2 * NANOSECONDS_PER_SECOND;
    uint64_t change = 0;
    vector_each (directory, &sources->directories) {
        struct stat status;
        if (stat(*directory, &status) == 0)
            change = LARGER(change, nanoseconds_of(status.st_mtim));
    }
    if (change == sources->last_change)
        return;
    sources->last_change = change + coarseness < clock_now(CLOCK_REALTIME) ? change : 0;
    vector_each (directory, &sources->directories)
        scan_directory(sources, *directory);
}

enum source_format code_sources_best_format(const struct code_sources *sources, uint32_t pid)
{
    enum source_format best = SOURCE_NONE;
    for (const struct code_source *source = pointer_map_get(&sources->by_pid, pid); source;
         source = source->next)
        best = LARGER(best, source->format);
    return best;
}

struct code_source *code_sources_find(const struct code_sources *sources, uint32_t pid,
                                      uint64_t since, uint64_t until)
{
    enum source_format best = code_sources_best_format(sources, pid);
    struct code_source *newest = NULL;
    for (struct code_source *source = pointer_map_get(&sources->by_pid, pid); source;
         source = source->next) {
        bool fits = !source->created || (source->created >= since && source->created <= until);
        if (source->format == best && fits && (!newest || source->created > newest->created))
            newest = source;
    }
    return newest;
}

void code_sources_free(struct code_sources *sources)
{
    struct code_source *source;
    for (size_t position = 0; (source = pointer_map_next(&sources->by_pid, &position));) {
        while (source) {
            struct code_source *next = source->next;
            free(source->path);
            free(source);
            source = next;
        }
    }
    vector_each (directory, &sources->directories)
        free(*directory);
    vector_free(&sources->directories);
    word_map_free(&sources->by_pid);
    strings_free(&sources->seen);
}
