#include "tools/formats/perf_reader.h"

#include "tools/base/message.h"

#include <zstd.h>

enum {
    PIPE_HEADER_SIZE = 16,
    INFLATED_CAPACITY = 256 << 10,
    PART_STEP = 128 << 10, /* more than the largest record */
};

/* Beyond this the oldest waiting records are let go, even if that may be out of order. */
#define MOST_WAITING_BYTES ((size_t)1 << 30)

struct waiting {
    uint64_t time;
    uint64_t arrival;
    struct cursor bytes;
    bool owned;
};

struct inflation {
    ZSTD_DStream *stream;
    uint8_t *bytes;
    size_t size;
};

struct reader {
    struct perf_header *header;
    perf_record_handler *handler;
    void *context;
    const char *damage;
    bool has_kernel_records;
    struct perf_event_header last; /* of the records that stand in the file itself */

    /* perf empties one CPU's ring after another. A record may be older than those of the round
     * before it, but not older than those of the round before that. */
    VECTOR(struct waiting) waiting;
    size_t waiting_bytes;
    uint64_t arrivals;
    uint64_t newest_time;
    uint64_t newest_of_last_round;

    struct inflation inflation;
};

bool perf_data_has_magic(struct cursor file)
{
    const uint8_t *magic = cursor_take(&file, 8);
    return magic && (memcmp(magic, PERF_FILE_MAGIC, 8) == 0 || memcmp(magic, "2ELIFREP", 8) == 0);
}

static bool parse(const struct reader *reader, struct cursor bytes, struct perf_record *record)
{
    const struct perf_header *header = reader->header;
    if (header->events.count == 0)
        return false;
    uint64_t event = 0;
    if (header->events.count > 1)
        event = word_map_get(&header->event_of_id,
                             perf_record_id(bytes, &header->events.items[0].attributes));
    event -= event != 0;
    bool parsed = perf_record_parse(record, bytes, &header->events.items[event].attributes);
    record->event = (uint32_t)event;
    return parsed;
}

static int compare_waiting(const void *left, const void *right)
{
    const struct waiting *a = left;
    const struct waiting *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->arrival, b->arrival);
}

static void release_until(struct reader *reader, uint64_t time)
{
    bool is_sorted = true;
    for (size_t i = 1; i < reader->waiting.count; i++)
        is_sorted &= reader->waiting.items[i - 1].time <= reader->waiting.items[i].time;
    if (!is_sorted)
        vector_sort(&reader->waiting, compare_waiting);
    size_t kept = 0;
    vector_each (waiting, &reader->waiting) {
        if (waiting->time > time) {
            reader->waiting.items[kept++] = *waiting;
            continue;
        }
        struct perf_record record;
        if (parse(reader, waiting->bytes, &record))
            reader->handler(reader->context, &record);
        if (waiting->owned) {
            reader->waiting_bytes -= waiting->bytes.size;
            free((void *)waiting->bytes.data);
        }
    }
    reader->waiting.count = kept;
}

static void take_kernel_record(struct reader *reader, struct cursor bytes, bool is_transient)
{
    struct perf_record record;
    if (!parse(reader, bytes, &record)) {
        reader->damage = "malformed record";
        return;
    }
    reader->has_kernel_records = true;
    if (reader->header->own_version || record.time == 0 || record.time == UINT64_MAX) {
        record.time = record.time == UINT64_MAX ? 0 : record.time;
        reader->handler(reader->context, &record);
        return;
    }
    if (is_transient) {
        bytes.data = copy_bytes(bytes.data, bytes.size);
        reader->waiting_bytes += bytes.size;
    }
    vector_push(&reader->waiting,
                (struct waiting){record.time, reader->arrivals++, bytes, is_transient});
    reader->newest_time = LARGER(reader->newest_time, record.time);
    if (reader->waiting_bytes > MOST_WAITING_BYTES)
        release_until(reader, UINT64_MAX);
}

static void inflate_record(struct reader *reader, uint32_t type, struct cursor record, bool is_cut);

/* Consumes whole records, and leaves `stream` at the first that is cut or damaged. */
static void read_records(struct reader *reader, struct cursor *stream, bool is_inflated)
{
    while (!reader->damage && cursor_left(stream) >= sizeof(struct perf_event_header)) {
        struct perf_event_header head;
        memcpy(&head, stream->data + stream->at, sizeof head);
        /* Each header tells where the next is, which hides the way from the processor. */
        for (size_t ahead = 2048; ahead < SMALLER(2304, cursor_left(stream)); ahead += 64)
            __builtin_prefetch(stream->data + stream->at + ahead);
        if (head.size < sizeof head || head.type == 0 || head.type > 255) {
            reader->damage = "damaged record";
            return;
        }
        struct cursor record = cursor_slice(stream, stream->at, head.size);
        struct cursor body = cursor_from(&record, sizeof head);
        uint64_t attached = head.type == PERF_USER_TRACING_DATA ? align_up(cursor_u32(&body), 8)
                            : head.type == PERF_USER_AUXTRACE   ? cursor_u64(&body)
                                                                : 0;
        if (record.failed || attached > cursor_left(stream) - head.size)
            return;
        if (head.type < PERF_USER_FIRST) {
            take_kernel_record(reader, record, is_inflated);
        } else if (head.type == PERF_USER_FINISHED_ROUND) {
            release_until(reader, reader->newest_of_last_round);
            reader->newest_of_last_round = reader->newest_time;
        } else if (head.type == PERF_USER_TRACING_DATA) {
            perf_header_set_tracing_data(reader->header,
                                         cursor_slice(stream, stream->at + head.size, attached));
        } else if (head.type != PERF_USER_COMPRESSED && head.type != PERF_USER_COMPRESSED_2) {
            perf_header_apply_record(reader->header, head.type, record);
            if (reader->header->own_version > PERF_OWN_VERSION)
                reader->damage = "records from a newer jitagent";
        } else if (!is_inflated) {
            inflate_record(reader, head.type, record, false);
        }
        if (!is_inflated)
            reader->last = head;
        if (!reader->damage)
            stream->at += head.size + attached;
    }
}

/* All compressed records together are one zstd stream, and a record inside may span two. */
static void inflate_record(struct reader *reader, uint32_t type, struct cursor record, bool is_cut)
{
    struct cursor payload = cursor_from(&record, sizeof(struct perf_event_header));
    if (type == PERF_USER_COMPRESSED_2) {
        uint64_t size = cursor_u64(&payload);
        payload = cursor_slice(&payload, 8, is_cut ? SMALLER(size, cursor_left(&payload)) : size);
    }
    if (!reader->inflation.stream) {
        reader->inflation.stream = ZSTD_createDStream();
        reader->inflation.bytes = allocate_raw(INFLATED_CAPACITY);
    }
    ZSTD_inBuffer input = {payload.data, payload.size, 0};
    for (bool more = true; more && !reader->damage;) {
        ZSTD_outBuffer output = {reader->inflation.bytes, INFLATED_CAPACITY,
                                 reader->inflation.size};
        if (payload.failed || output.pos == output.size ||
            ZSTD_isError(ZSTD_decompressStream(reader->inflation.stream, &output, &input))) {
            reader->damage = "damaged compressed record";
            return;
        }
        more = input.pos < input.size || output.pos == output.size;
        struct cursor inflated = cursor_over(reader->inflation.bytes, output.pos);
        read_records(reader, &inflated, true);
        reader->inflation.size = cursor_left(&inflated);
        memmove(reader->inflation.bytes, reader->inflation.bytes + inflated.at,
                reader->inflation.size);
    }
}

/* The zstd blocks that are whole can be read without the rest of their record. */
static void read_cut_record(struct reader *reader, struct cursor rest)
{
    struct cursor record = cursor_from(&rest, rest.at);
    uint32_t type = cursor_u32(&rest);
    if (type == PERF_USER_COMPRESSED || type == PERF_USER_COMPRESSED_2)
        inflate_record(reader, type, record, true);
    reader->damage = "the file is cut in the record";
}

static void end_stream(struct reader *reader, struct cursor rest)
{
    if (!reader->damage && (cursor_left(&rest) || reader->inflation.size))
        read_cut_record(reader, rest);
    ZSTD_freeDStream(reader->inflation.stream);
    free(reader->inflation.bytes);
    reader->inflation = (struct inflation){0};
}

struct part {
    struct cursor data;
    struct inflation inflation;
    uint64_t newest_time; /* UINT64_MAX after its end */
};

/* Returns false at its end. */
static bool read_step(struct reader *reader, struct part *part)
{
    struct cursor step = part->data;
    step.size = SMALLER(step.size, step.at + PART_STEP);
    reader->damage = NULL;
    reader->inflation = part->inflation;
    reader->newest_time = part->newest_time;
    read_records(reader, &step, false);
    bool goes_on = !reader->damage && step.at > part->data.at;
    part->data.at = step.at;
    if (!goes_on)
        end_stream(reader, part->data);
    part->inflation = reader->inflation;
    part->newest_time = goes_on ? SMALLER(reader->newest_time, UINT64_MAX - 1) : UINT64_MAX;
    return goes_on;
}

/* Each part is one ring from start to end, so the one that lags is read next. */
static void read_parts(struct reader *reader, const char *path, const struct perf_parts *files,
                       const struct warnings *warnings)
{
    struct part *parts = allocate(files->count, sizeof *parts);
    for (size_t i = 0; i < files->count; i++)
        parts[i].data = mapped_file_cursor(&files->items[i]);
    for (size_t steps = 1, left = files->count; left; steps++) {
        size_t next = 0;
        for (size_t i = 1; i < files->count; i++)
            next = parts[i].newest_time < parts[next].newest_time ? i : next;
        if (steps % files->count == 0) {
            release_until(reader, reader->newest_of_last_round);
            reader->newest_of_last_round = parts[next].newest_time;
        }
        left -= !read_step(reader, &parts[next]);
        if (reader->damage)
            warn_to(warnings, "%s/data.%zu: %s at offset %zu; using the samples before it", path,
                    next, reader->damage, parts[next].data.at);
    }
    reader->damage = NULL;
    free(parts);
}

/* For a file in pipe form that ends between two records. Stock perf marks no end. */
static bool lacks_its_end(const struct reader *reader)
{
    const struct perf_event_header *last = &reader->last;
    switch (reader->header->own_version) {
    case 0: /* all that describes the recording comes first */ return !reader->has_kernel_records;
    case 1: /* each batch is closed by a round */ return last->type == PERF_USER_COMPRESSED;
    default: return last->type != PERF_USER_FINISHED_ROUND || last->misc != PERF_OWN_END_MARK;
    }
}

bool perf_data_read(const char *path, struct cursor file, const struct perf_parts *parts,
                    struct perf_header *header, perf_record_handler *handler, void *context,
                    const struct warnings *warnings, struct error *error)
{
    if (!perf_data_has_magic(file))
        return error_set(error, "%s: no perf.data starts at offset 0", path);
    if (file.data[0] != 'P')
        return error_set(error, "%s was recorded on a big-endian machine, which is not supported",
                         path);
    struct cursor head = cursor_from(&file, 8);
    bool is_pipe = cursor_u64(&head) == PIPE_HEADER_SIZE;
    struct cursor data =
        is_pipe ? cursor_from(&file, PIPE_HEADER_SIZE) : perf_header_read_file(header, file);
    if (data.failed)
        return error_set(error, "%s: the header at offset 8 is cut or damaged", path);

    struct reader reader = {.header = header, .handler = handler, .context = context};
    read_records(&reader, &data, false);
    end_stream(&reader, data);
    if (!reader.damage && parts && parts->count)
        read_parts(&reader, path, parts, warnings);
    if (!reader.damage && header->events.count &&
        (is_pipe ? lacks_its_end(&reader) : header->is_cut))
        reader.damage = "the file is cut, or its recorder did not finish: it ends early";
    release_until(&reader, UINT64_MAX);
    /* With `perf record -o - >file 2>&1`, its last words land behind the data. */
    if (cursor_left(&data) >= 13 && memcmp(data.data + data.at, "[ perf record", 13) == 0)
        reader.damage = NULL;
    size_t offset = (size_t)(data.data - file.data) + data.at;
    bool readable = header->events.count && header->own_version <= PERF_OWN_VERSION;
    if (!readable)
        error_set(error, "%s: %s at offset %zu", path,
                  reader.damage ? reader.damage : "no event is described", offset);
    else if (reader.damage)
        warn_to(warnings, "%s: %s at offset %zu; using the samples before it", path, reader.damage,
                offset);
    vector_free(&reader.waiting);
    return readable;
}
