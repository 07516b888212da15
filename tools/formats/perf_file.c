/* The head, the records, the table of features and their contents, and last the events, which are
 * known only once all has been read. */
#include "tools/formats/perf_file.h"

#include "tools/base/files.h"
#include "tools/base/mapped_file.h"
#include "tools/formats/perf_reader.h"

#include <errno.h>

enum {
    RECORDS_IN_A_ROUND = 4096, /* perf holds two rounds in memory */
    NAME_ALIGNMENT = 8,
};

struct section {
    uint64_t offset;
    uint64_t size;
};

struct file_head {
    char magic[8];
    uint64_t size;
    uint64_t entry_size;
    struct section events, data, unused;
    uint64_t features[4];
};

struct rewriter {
    FILE *stream;
    uint64_t offset;
    uint64_t records;
    struct perf_header header;
};

static void put(struct rewriter *rewriter, const void *bytes, size_t size)
{
    if (size)
        fwrite(bytes, 1, size, rewriter->stream);
    rewriter->offset += size;
}

static void put_u32(struct rewriter *rewriter, size_t value)
{
    put(rewriter, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void put_string(struct rewriter *rewriter, const char *string)
{
    size_t length = strlen(string);
    size_t size = align_up(length + 1, NAME_ALIGNMENT);
    put_u32(rewriter, size);
    put(rewriter, string, length);
    put(rewriter, (char[NAME_ALIGNMENT]){0}, size - length);
}

static void put_record(void *context, const struct perf_record *record)
{
    static const struct perf_event_header round = {PERF_USER_FINISHED_ROUND, 0, sizeof round};
    struct rewriter *rewriter = context;
    put(rewriter, record->bytes.data, record->bytes.size);
    if (++rewriter->records % RECORDS_IN_A_ROUND == 0)
        put(rewriter, &round, sizeof round);
}

static void put_attributes(struct rewriter *rewriter, size_t event)
{
    struct perf_event_attr attributes = rewriter->header.events.items[event].attributes;
    attributes.size = PERF_STORED_ATTRIBUTES_SIZE;
    put(rewriter, &attributes, attributes.size);
}

/* Returns how many there are. */
static size_t each_id(struct rewriter *rewriter, size_t event, bool writes)
{
    const struct word_map *ids = &rewriter->header.event_of_id;
    size_t count = 0;
    for (size_t i = 0; i < ids->capacity; i++) {
        if (ids->slots[i].value != event + 1)
            continue;
        count++;
        if (writes)
            put(rewriter, &ids->slots[i].key, sizeof(uint64_t));
    }
    return count;
}

/* Fills in where each event's ids are, since the table of events points at the same ones. */
static void put_event_names(struct rewriter *rewriter, struct section ids[])
{
    put_u32(rewriter, rewriter->header.events.count);
    put_u32(rewriter, PERF_STORED_ATTRIBUTES_SIZE);
    for (size_t i = 0; i < rewriter->header.events.count; i++) {
        put_attributes(rewriter, i);
        put_u32(rewriter, each_id(rewriter, i, false));
        put_string(rewriter, rewriter->header.events.items[i].name);
        ids[i].offset = rewriter->offset;
        ids[i].size = each_id(rewriter, i, true) * sizeof(uint64_t);
    }
}

static void put_feature(struct rewriter *rewriter, enum perf_feature feature, struct section ids[])
{
    const struct perf_header *header = &rewriter->header;
    if (feature == PERF_FEATURE_TRACING_DATA) {
        put(rewriter, header->tracing_data.items, header->tracing_data.count);
    } else if (feature == PERF_FEATURE_VERSION && header->own_version) {
        char *version = format_string(PERF_OWN_VERSION_PREFIX "%u", header->own_version);
        put_string(rewriter, version);
        free(version);
    } else if (feature == PERF_FEATURE_ARCHITECTURE && header->architecture) {
        put_string(rewriter, header->architecture);
    } else if (feature == PERF_FEATURE_EVENT_NAMES) {
        put_event_names(rewriter, ids);
    }
}

static bool put_all_but_records(struct rewriter *rewriter, struct file_head *head)
{
    static const enum perf_feature features[] = {PERF_FEATURE_TRACING_DATA, PERF_FEATURE_VERSION,
                                                 PERF_FEATURE_ARCHITECTURE,
                                                 PERF_FEATURE_EVENT_NAMES};
    size_t events = rewriter->header.events.count;
    struct section *ids = allocate(events, sizeof *ids);
    struct section table[COUNT_OF(features)] = {0};
    uint64_t table_offset = rewriter->offset;
    head->data = (struct section){sizeof *head, table_offset - sizeof *head};
    put(rewriter, table, sizeof table);
    for (size_t i = 0, present = 0; i < COUNT_OF(features); i++) {
        uint64_t start = rewriter->offset;
        put_feature(rewriter, features[i], ids);
        if (rewriter->offset == start)
            continue;
        table[present++] = (struct section){start, rewriter->offset - start};
        head->features[0] |= UINT64_C(1) << features[i];
    }
    head->events = (struct section){rewriter->offset, events * head->entry_size};
    for (size_t i = 0; i < events; i++) {
        put_attributes(rewriter, i);
        put(rewriter, &ids[i], sizeof ids[i]);
    }
    free(ids);
    FILE *stream = rewriter->stream;
    return fseeko(stream, (off_t)table_offset, SEEK_SET) == 0 &&
           fwrite(table, sizeof table, 1, stream) && fseeko(stream, 0, SEEK_SET) == 0 &&
           fwrite(head, sizeof *head, 1, stream);
}

static bool rewrite(const char *source, const struct perf_input *input, const char *target,
                    FILE *stream, struct error *error)
{
    struct rewriter rewriter = {.stream = stream};
    struct file_head head = {.size = sizeof head,
                             .entry_size = PERF_STORED_ATTRIBUTES_SIZE + sizeof(struct section)};
    memcpy(head.magic, PERF_FILE_MAGIC, sizeof head.magic);
    if (ftello(stream) != 0)
        return error_set(error, "cannot write %s: this form of perf.data has to go to a file",
                         target);
    put(&rewriter, &head, sizeof head);
    bool is_written = perf_data_read(source, mapped_file_cursor(&input->file), &input->parts,
                                     &rewriter.header, put_record, &rewriter, NULL, error) &&
                      (put_all_but_records(&rewriter, &head) ||
                       error_set(error, "cannot write %s: %s", target, strerror(errno)));
    perf_header_free(&rewriter.header);
    return is_written;
}

bool perf_file_rewrite(const char *source, const char *target, struct error *error)
{
    struct perf_input input;
    if (!perf_input_open(&input, source, NULL, error))
        return false;
    struct stat existing;
    bool is_source = stat(target, &existing) == 0 && existing.st_dev == input.file.status.st_dev &&
                     existing.st_ino == input.file.status.st_ino;
    struct output_file output = {0};
    bool is_written =
        is_source ? error_set(error, "%s is the recording itself; name another file", target)
                  : output_open(&output, target, error);
    if (is_written && rewrite(source, &input, target, output.stream, error)) {
        is_written = output_finish(&output, error);
    } else if (is_written) {
        output_abandon(&output);
        is_written = false;
    }
    perf_input_close(&input);
    return is_written;
}
