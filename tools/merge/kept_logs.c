#include "tools/merge/kept_logs.h"

#include "common/live_code.h"
#include "common/log_files.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/formats/label_batch.h"
#include "tools/formats/trace.h"

struct keeping {
    const struct roots *roots;
    char *directory;
    uint64_t since, until;
    struct strings inherited; /* the names of logs that a fork child needs as they were earlier */
};

/* Without a file it only measures. */
struct copy {
    FILE *file;
    uint64_t end;
    uint64_t carried_end;
};

bool copy_into(const char *directory, const char *name, struct rooted_path source,
               struct error *error)
{
    char *target = path_join(directory, name);
    struct mapped_file file;
    bool copied = true;
    if (!path_exists(target) && mapped_file_open_in(&file, source)) {
        copied = write_whole_file(target, file.data, file.size, error);
        mapped_file_close(&file);
    }
    free(target);
    return copied;
}

static bool is_wanted(const struct keeping *keeping, const struct code_record *record)
{
    /* A batch of labels builds on those before it, and is logged a little late. */
    if (record_is_batch(record))
        return record->time <= keeping->until ||
               record->time - keeping->until <= NANOSECONDS_PER_SECOND / 10;
    /* A runtime may tell of code up to a second after it has first run. */
    if (record->type != JITAGENT_LOG_EVENT)
        return record->time <= keeping->until ||
               (record->type == JITAGENT_LOG_CODE_LOAD && record->code.flags & JITAGENT_CODE_LATE &&
                record->time - keeping->until <= NANOSECONDS_PER_SECOND);
    return record->event.type == JITAGENT_LOG_GROUPS_ARE_ON ||
           (record->time >= keeping->since && record->time <= keeping->until);
}

static void put(struct copy *copy, const void *bytes, size_t size)
{
    copy->end += size;
    if (copy->file)
        fwrite(bytes, 1, size, copy->file);
}

static bool put_record(void *copy, const struct jitagent_log_record *record)
{
    put(copy, record, record->size);
    return true;
}

/* Reads on to the first record of the span, and gives a reader of what lies between the last
 * restatement of labels and that. */
static struct log_reader gather_live_code(const struct keeping *keeping, struct log_reader *log,
                                          struct live_code *live)
{
    struct log_reader ahead = *log;
    struct log_reader labels = *log;
    for (struct code_record record;
         log_reader_next(&ahead, &record) && record.stored && record.time < keeping->since;) {
        live_code_apply(live, &record);
        if (record_is_batch(&record) && record.event.flags & JITAGENT_BATCH_BEGINS_RESTATEMENT)
            labels = *log;
        log->bytes.at = ahead.bytes.at;
    }
    labels.limit = log->bytes.at;
    return labels;
}

static void copy_batches(struct log_reader log, struct copy *copy)
{
    for (struct code_record record; log.limit && log_reader_next(&log, &record);) {
        if (record_is_batch(&record))
            put_record(copy, record.stored);
    }
}

static void copy_records(const struct keeping *keeping, struct log_reader log, struct copy *copy)
{
    size_t start = log.bytes.at;
    log.wants_events = true;
    copy->carried_end = copy->end;
    for (struct code_record record; log_reader_next(&log, &record) && record.stored;
         start = log.bytes.at) {
        if (is_wanted(keeping, &record))
            put(copy, log.bytes.data + start, log.bytes.at - start);
        copy->carried_end = record.is_carried ? copy->end : copy->carried_end;
    }
    if (!log.damage)
        return;
    /* Enough for the next merge to warn of. The rest may be a hole of any size. */
    uint64_t end = copy->end + LARGER(log.header.committed, start + 1) - start;
    put(copy, log.bytes.data + start, SMALLER(log.bytes.size - start, JITAGENT_LOG_MAX_RECORD));
    copy->end = end;
}

static bool copy_log(const struct keeping *keeping, const struct code_stream *stream,
                     const struct code_stream *parent, const char *target, struct error *error)
{
    struct output_file output;
    if (!output_open(&output, target, error))
        return false;
    struct log_reader log = stream->log;
    struct jitagent_log_header header = log.header;
    log.limit = header.version == 1 ? header.committed : UINT64_MAX;
    log.wants_events = true;
    /* A child's records may end code that only its parent's tell of. */
    struct live_code live = {0};
    struct log_reader labels = {0};
    if (header.version > 1 && !header.parent.pid &&
        !strings_find(&keeping->inherited, base_name(target)))
        labels = gather_live_code(keeping, &log, &live);

    struct copy copy = {.file = output.stream};
    put(&copy, &header, sizeof header);
    if (!live_code_each(&live, put_record, &copy))
        out_of_memory();
    live_code_free(&live);
    copy_batches(labels, &copy);
    copy_records(keeping, log, &copy);
    header.header_size = sizeof header;
    header.committed = copy.end;
    header.carried_end = copy.carried_end;
    if (parent) {
        struct copy inherited = {.end = sizeof header};
        copy_records(keeping, parent->log, &inherited);
        header.parent_committed = inherited.end;
    }
    fseek(output.stream, 0, SEEK_SET);
    fwrite(&header, sizeof header, 1, output.stream);
    return output_finish(&output, error);
}

static void note_inherited(struct keeping *keeping, const struct code_source *source)
{
    if (source->is_inherited)
        strings_intern(&keeping->inherited, base_name(source->path));
    struct code_stream *stream =
        code_stream_open(keeping->roots, source->path, false, &discarded_warnings);
    if (stream && stream->log.header.parent.pid) {
        char name[LOG_NAME_SIZE];
        log_parent_name(name, &stream->log.header);
        strings_intern(&keeping->inherited, name);
    }
    code_stream_release(stream);
}

/* A fork child's code is also in the logs of its ancestors, which may have ended long ago. */
static bool keep_with_ancestors(const struct keeping *keeping, const char *path,
                                struct error *error)
{
    bool kept = true;
    /* The merge has told of what is damaged or gone. */
    struct code_stream *stream = code_stream_open(keeping->roots, path, false, &discarded_warnings);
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
    struct keeping keeping = {.roots = sources->roots,
                              .directory = path_join(trace, TRACE_LOGS),
                              .since = since,
                              .until = until};
    mkdir(keeping.directory, 0700);
    bool kept = true;
    pointer_map_each (const struct code_source, source, &sources->by_pid) {
        for (; source; source = source->next) {
            if (source->used && source->format == SOURCE_LOG)
                note_inherited(&keeping, source);
        }
    }
    pointer_map_each (const struct code_source, source, &sources->by_pid) {
        for (; source && kept; source = source->next) {
            if (!source->used)
                continue;
            char *name = code_source_file_name(source);
            kept = source->format == SOURCE_LOG
                       ? keep_with_ancestors(&keeping, source->path, error)
                       : copy_into(keeping.directory, name,
                                   path_split(sources->roots, source->path), error);
            free(name);
        }
    }
    strings_free(&keeping.inherited);
    free(keeping.directory);
    return kept;
}
