#include "tools/merge/kept_logs.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/formats/trace.h"

struct keeping {
    char *directory;
    uint64_t since, until;
};

bool copy_into(const char *directory, const char *name, const char *source, struct error *error)
{
    char *target = path_join(directory, name);
    struct mapped_file file;
    bool copied = true;
    if (!path_exists(target) && mapped_file_open(&file, source)) {
        copied = write_whole_file(target, file.data, file.size, error);
        mapped_file_close(&file);
    }
    free(target);
    return copied;
}

static bool is_wanted(const struct keeping *keeping, const struct code_record *record)
{
    return record->type != JITAGENT_LOG_EVENT || record->event.type == JITAGENT_LOG_GROUPS_ARE_ON ||
           (record->time >= keeping->since && record->time <= keeping->until);
}

/* Returns where they end in the copy. Without `copy` it only measures. */
static uint64_t copy_records(const struct keeping *keeping, struct log_reader log, FILE *copy)
{
    uint64_t end = log.bytes.at;
    size_t start = log.bytes.at;
    log.wants_events = true;
    for (struct code_record record; log_reader_next(&log, &record); start = log.bytes.at) {
        if (!is_wanted(keeping, &record))
            continue;
        end += log.bytes.at - start;
        if (copy)
            fwrite(log.bytes.data + start, 1, log.bytes.at - start, copy);
    }
    if (!log.damage)
        return end;
    /* Enough for the next merge to warn of. The rest may be a hole of any size. */
    if (copy)
        fwrite(log.bytes.data + start, 1, SMALLER(log.bytes.size - start, JITAGENT_LOG_MAX_RECORD),
               copy);
    return end + log.header.committed - start;
}

static bool copy_log(const struct keeping *keeping, const struct code_stream *stream,
                     const struct code_stream *parent, const char *target, struct error *error)
{
    struct output_file output;
    if (!output_open(&output, target, error))
        return false;
    struct log_reader log = stream->log;
    log.limit = log.header.committed;
    struct jitagent_log_header header = log.header;
    header.header_size = sizeof header;
    header.committed = copy_records(keeping, log, NULL) - log.header.header_size + sizeof header;
    if (parent)
        header.parent_committed = copy_records(keeping, parent->log, NULL) -
                                  parent->log.header.header_size + sizeof header;
    fwrite(&header, sizeof header, 1, output.stream);
    copy_records(keeping, log, output.stream);
    return output_finish(&output, error);
}

/* A fork child's code is also in the logs of its ancestors, which may have ended long ago. */
static bool keep_with_ancestors(const struct keeping *keeping, const char *path,
                                struct error *error)
{
    bool kept = true;
    /* The merge has told of what is damaged or gone. */
    struct code_stream *stream = code_stream_open(path, false, &discarded_warnings);
    while (stream) {
        char *target = path_join(keeping->directory, base_name(stream->path));
        bool is_new = kept && !path_exists(target);
        struct code_stream *parent = is_new ? code_stream_open_parent(stream) : NULL;
        kept = is_new ? copy_log(keeping, stream, parent, target, error) : kept;
        free(target);
        code_stream_release(stream);
        stream = parent;
    }
    return kept;
}

bool keep_logs(const struct code_sources *sources, const char *trace, uint64_t since,
               uint64_t until, struct error *error)
{
    struct keeping keeping = {path_join(trace, TRACE_LOGS), since, until};
    mkdir(keeping.directory, 0700);
    bool kept = true;
    const struct code_source *source;
    for (size_t position = 0; (source = pointer_map_next(&sources->by_pid, &position));) {
        for (; source && kept; source = source->next) {
            if (!source->used)
                continue;
            char *name = code_source_file_name(source);
            kept = source->format == SOURCE_LOG
                       ? keep_with_ancestors(&keeping, source->path, error)
                       : copy_into(keeping.directory, name, source->path, error);
            free(name);
        }
    }
    free(keeping.directory);
    return kept;
}
