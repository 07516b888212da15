#include "tools/space/code_stream.h"

#include "common/log_files.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"
#include "tools/base/scan.h"

#include <errno.h>

#define LATEST_NOTICE NANOSECONDS_PER_SECOND

enum {
    RELEASE_STEP = 8 << 20
};

enum source_format source_format_of(const char *file_name, uint32_t *pid)
{
    const char *rest = strchr(file_name, '-');
    uint64_t number;
    if (!rest++ || !scan_decimal(&rest, &number))
        return SOURCE_NONE;
    *pid = (uint32_t)number;
    if (starts_with(file_name, "perf-"))
        return strcmp(rest, ".map") == 0 ? SOURCE_PERF_MAP : SOURCE_NONE;
    if (!starts_with(file_name, "jit-"))
        return SOURCE_NONE;
    return ends_with(rest, ".dump")  ? SOURCE_JITDUMP
           : ends_with(rest, ".log") ? SOURCE_LOG
                                     : SOURCE_NONE;
}

static bool tell_of_damage(struct code_stream *stream, const char *consequence)
{
    bool is_log = stream->format != SOURCE_JITDUMP;
    const char *damage = is_log ? stream->log.damage : stream->dump.damage;
    /* The merge reads a growing jitdump again, and tells of it then. */
    if (damage && !stream->told_of_damage && !stream->dump.is_growing)
        warn_to(stream->warnings, "%s: %s at offset %zu; %s", stream->path ? stream->path : "log",
                damage, is_log ? stream->log.bytes.at : stream->dump.bytes.at, consequence);
    return stream->told_of_damage = damage != NULL;
}

/* Its process may still be writing, beyond what is mapped here. */
static void open_log(struct code_stream *stream, bool live)
{
    struct log_reader *log = &stream->log;
    if (!log_reader_open(log, mapped_file_cursor(&stream->file)))
        return;
    if (log->header.version == 1) {
        log->bytes.size = live ? stream->file.mapped_size : log->bytes.size;
        log->limit = live ? log->limit : log->header.committed;
        return;
    }
    struct stat status;
    if (log->header.committed > log->bytes.size &&
        path_status(path_split(stream->roots, stream->path), &status) &&
        (uint64_t)status.st_size >= log->header.committed)
        log->header.committed = log->header.header_size; /* it was stored after we took the size */
    stream->is_growing = live;
    log->has_disowned = live && !log->header.ended; /* it may yet go on */
}

struct code_stream *code_stream_open(const struct roots *roots, const char *path, bool live,
                                     const struct warnings *warnings)
{
    uint32_t pid;
    struct code_stream *stream = allocate(1, sizeof *stream);
    stream->references = 1;
    stream->warnings = warnings;
    stream->roots = roots;
    stream->path = copy_string(path);
    stream->format = source_format_of(base_name(path), &pid);
    live &= stream->format != SOURCE_PERF_MAP;
    struct mapped_file *file = &stream->file;
    bool is_open = (live ? mapped_file_follow : mapped_file_open_in)(file, path_split(roots, path));
    if (!is_open)
        warn_to(stream->warnings, "cannot read %s: %s", path, strerror(errno));
    else if (stream->format == SOURCE_PERF_MAP)
        stream->map = (struct perf_map){.path = stream->path,
                                        .text = (char *)file->data,
                                        .size = file->size,
                                        .warnings = warnings};
    else if (stream->format == SOURCE_JITDUMP)
        jitdump_open(&stream->dump, mapped_file_cursor(file));
    else
        open_log(stream, live);
    stream->dump.is_growing = live && stream->format == SOURCE_JITDUMP;
    stream->is_growing |= stream->dump.is_growing;
    stream->untold_drops = live ? 0 : stream->log.header.dropped;
    if (is_open && !tell_of_damage(stream, "ignoring it"))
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
    char name[LOG_NAME_SIZE];
    log_parent_name(name, header);
    char *path = path_join(directory, name);
    struct code_stream *parent = code_stream_open(child->roots, path, false, child->warnings);
    if (parent) {
        parent->log.limit = header->parent_committed;
        parent->untold_drops = 0;
    }
    free(path);
    free(directory);
    return parent;
}

static bool read_record(struct code_stream *stream, struct code_record *record)
{
    if (stream->format == SOURCE_PERF_MAP)
        return perf_map_next(&stream->map, record);
    if (stream->format == SOURCE_JITDUMP ? jitdump_next(&stream->dump, record)
                                         : log_reader_next(&stream->log, record))
        return true;
    tell_of_damage(stream, "later code has no name, or that of the code whose address it took");
    if (stream->untold_drops)
        warn_to(
            stream->warnings,
            "%s: the agent dropped %llu records, so some code has no name; its own message says "
            "why, such as JITAGENT_MAX_SIZE or a full disk",
            stream->path, (unsigned long long)stream->untold_drops);
    stream->untold_drops = 0;
    return false;
}

static bool is_late_load(const struct code_record *record)
{
    return record->type == JITAGENT_LOG_CODE_LOAD && record->code.flags & JITAGENT_CODE_LATE;
}

/* `peeked` is later than `time`. */
static const struct code_record *next_preview(struct code_stream *stream, uint64_t time)
{
    struct code_record *preview = &stream->preview;
    if (stream->ahead.bytes.at < stream->log.bytes.at) {
        stream->ahead = stream->log;
        *preview = stream->peeked;
        stream->has_preview = true;
    }
    while (stream->has_preview || log_reader_next(&stream->ahead, preview)) {
        stream->has_preview = preview->time > time + LATEST_NOTICE;
        if (stream->has_preview)
            break;
        if (is_late_load(preview) && preview->time > time) {
            preview->type = CODE_RECORD_PREVIEW;
            return preview;
        }
    }
    return NULL;
}

/* Samples come in batches from the past, so this asks once for each batch. */
static void catch_up(struct code_stream *stream, uint64_t time)
{
    struct stat status;
    if (!stream->is_growing || time < stream->size_time)
        return;
    stream->size_time = clock_now(CLOCK_MONOTONIC);
    if (!path_status(path_split(stream->roots, stream->path), &status) ||
        status.st_ino != stream->file.status.st_ino)
        return;
    struct cursor *bytes = stream->format == SOURCE_LOG ? &stream->log.bytes : &stream->dump.bytes;
    bytes->size = LARGER(bytes->size, SMALLER((size_t)status.st_size, stream->file.mapped_size));
    stream->ahead.bytes.size = stream->log.bytes.size;
}

const struct code_record *code_stream_next(struct code_stream *stream, uint64_t time)
{
    if (!stream->has_peeked)
        stream->has_peeked = read_record(stream, &stream->peeked);
    if (!stream->has_peeked || stream->peeked.time > time)
        catch_up(stream, time);
    if (!stream->has_peeked && stream->is_growing)
        stream->has_peeked = read_record(stream, &stream->peeked);
    if (!stream->has_peeked)
        return NULL;
    if (stream->format != SOURCE_LOG)
        stream->peeked.code.flags = stream->code_flags;
    stream->has_late_code |= is_late_load(&stream->peeked);
    if (stream->peeked.time > time)
        return stream->has_late_code ? next_preview(stream, time) : NULL;
    stream->has_peeked = false;
    /* Keeps a long log from counting as memory of ours. */
    if (stream->log.bytes.at > stream->released + RELEASE_STEP) {
        stream->released = stream->log.bytes.at;
        mapped_file_release(&stream->file, stream->released);
    }
    return &stream->peeked;
}

char *code_stream_place(const struct code_stream *stream)
{
    if (stream->format == SOURCE_PERF_MAP)
        return format_string(":%zu", stream->map.line);
    return format_string(" before offset %zu", LARGER(stream->log.bytes.at, stream->dump.bytes.at));
}

void code_stream_release(struct code_stream *stream)
{
    if (!stream || --stream->references)
        return;
    mapped_file_close(&stream->file);
    free(stream->map.last_line);
    free(stream->path);
    free(stream);
}
