#include "tools/space/code_source.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"

#include <dirent.h>
#include <errno.h>

enum {
    RELEASE_STEP = 8 << 20
};

struct code_stream *code_stream_open(const char *path, bool live)
{
    struct code_stream *stream = allocate(1, sizeof *stream);
    stream->references = 1;
    stream->path = copy_string(path);
    struct mapped_file *file = &stream->file;
    if (!(live ? mapped_file_follow(file, path) : mapped_file_open(file, path)))
        warn("cannot read %s: %s", path, strerror(errno));
    else if (code_log_open(&stream->log, stream->path,
                           cursor_over(file->data, live ? file->mapped_size : file->size)))
        return stream;
    code_stream_release(stream);
    return NULL;
}

struct code_stream *code_stream_open_parent(const struct code_stream *child)
{
    const struct jitagent_log_header *header = &child->log.header;
    if (!header->parent.pid)
        return NULL;
    char *directory = path_directory(child->path);
    char *path =
        format_string("%s/" JITAGENT_LOG_NAME_FORMAT, directory, header->parent.pid,
                      (unsigned long long)header->parent.start_ticks, header->parent.exec_count);
    struct code_stream *parent = code_stream_open(path, false);
    if (parent)
        parent->log.limit = header->parent_committed;
    free(path);
    free(directory);
    return parent;
}

const struct code_record *code_stream_next(struct code_stream *stream, uint64_t time)
{
    if (!stream->has_peeked)
        stream->has_peeked = code_log_next(&stream->log, &stream->peeked);
    if (!stream->has_peeked || stream->peeked.time > time)
        return NULL;
    stream->has_peeked = false;
    /* Keeps a long log from counting as memory of ours. */
    if (stream->log.bytes.at > stream->released + RELEASE_STEP) {
        stream->released = stream->log.bytes.at;
        mapped_file_release(&stream->file, stream->released);
    }
    return &stream->peeked;
}

void code_stream_release(struct code_stream *stream)
{
    if (!stream || --stream->references)
        return;
    mapped_file_close(&stream->file);
    free(stream->path);
    free(stream);
}

void code_sources_add_directory(struct code_sources *sources, const char *directory)
{
    vector_push(&sources->directories, copy_string(directory));
}

static void add_log(struct code_sources *sources, const char *path)
{
    struct code_stream *stream = code_stream_open(path, false);
    if (!stream)
        return;
    const struct jitagent_log_header *header = &stream->log.header;
    if (*sources->boot_id && *header->boot_id && strcmp(sources->boot_id, header->boot_id) != 0) {
        sources->from_other_boots++;
    } else {
        struct code_source source = {
            .path = copy_string(path),
            .pid = header->process.pid,
            .created = header->created,
            .next = pointer_map_get(&sources->by_pid, header->process.pid),
        };
        pointer_map_put(&sources->by_pid, source.pid, copy_bytes(&source, sizeof source));
    }
    code_stream_release(stream);
}

static void scan_directory(struct code_sources *sources, const char *directory)
{
    DIR *entries = opendir(directory);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (!starts_with(entry->d_name, "jit-") || !ends_with(entry->d_name, ".log") ||
            strings_find(&sources->seen, entry->d_name))
            continue;
        char *path = path_join(directory, entry->d_name);
        struct stat status;
        if (sources->live && stat(path, &status) == 0 && status.st_size == 0) {
            sources->last_change = 0; /* its header is about to be written */
        } else {
            strings_intern(&sources->seen, entry->d_name);
            add_log(sources, path);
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

struct code_source *code_sources_find(const struct code_sources *sources, uint32_t pid,
                                      uint64_t since, uint64_t until)
{
    struct code_source *newest = NULL;
    for (struct code_source *source = pointer_map_get(&sources->by_pid, pid); source;
         source = source->next) {
        if (source->created >= since && source->created <= until &&
            (!newest || source->created > newest->created))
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
