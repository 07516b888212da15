#include "tools/formats/perf_writer.h"

#include "common/text.h"
#include "tools/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zstd.h>

enum {
    LARGEST_RECORD = 65528,
    BATCH_SIZE = 128 << 10,
    /* A zstd block can only be read whole, so this much is lost in front of a cut. */
    BLOCK_SIZE = 8 << 10,
    /* perf inflates each compressed record into a buffer of the size that the header states. */
    INFLATED_LIMIT = 4 * BATCH_SIZE,
    COMPRESSION_LEVEL = 1,
    LARGEST_BACKLOG = 64 << 20,
};

struct perf_writer {
    char *path;
    int file;
    VECTOR(uint8_t) backlog; /* what the file has yet to get */
    int cause;               /* why the last write failed, or 0 */
    bool failed;             /* for good: all that comes now is dropped */
    bool has_told;
    ZSTD_CStream *deflater;
    size_t batch_size;
    _Alignas(8) uint8_t batch[BATCH_SIZE + LARGEST_RECORD + 8];
    VECTOR(uint8_t) body; /* of the uncompressed record being put together */
};

static void add_u32(struct perf_writer *writer, uint32_t value)
{
    vector_append(&writer->body, &value, sizeof value);
}

static void add_u64(struct perf_writer *writer, uint64_t value)
{
    vector_append(&writer->body, &value, sizeof value);
}

static void add_padded(struct perf_writer *writer, const char *string, size_t size)
{
    for (size_t i = 0, length = strnlen(string, size - 1); i < size; i++)
        vector_push(&writer->body, i < length ? (uint8_t)string[i] : 0);
}

static void add_string(struct perf_writer *writer, const char *string)
{
    size_t size = align_up(strnlen(string, 4000) + 1, 8) + 4;
    add_u32(writer, (uint32_t)size);
    add_padded(writer, string, size);
}

static void write_backlog(struct perf_writer *writer)
{
    size_t done = 0;
    if (writer->failed || !writer->backlog.count)
        return;
    writer->cause = 0;
    while (done < writer->backlog.count && !writer->cause) {
        ssize_t size =
            write(writer->file, writer->backlog.items + done, writer->backlog.count - done);
        if (size > 0)
            done += (size_t)size;
        else if (size == 0 || errno != EINTR)
            writer->cause = size ? errno : ENOSPC;
    }
    writer->backlog.count -= done;
    if (done)
        memmove(writer->backlog.items, writer->backlog.items + done, writer->backlog.count);
    bool may_pass = writer->cause == ENOSPC || writer->cause == EDQUOT;
    writer->failed = writer->cause && (!may_pass || writer->backlog.count > LARGEST_BACKLOG);
    if (writer->failed)
        vector_free(&writer->backlog);
}

static void write_bytes(struct perf_writer *writer, const void *bytes, size_t size)
{
    if (size && !writer->failed)
        vector_append(&writer->backlog, bytes, size);
}

static void write_record(struct perf_writer *writer, uint32_t type, const void *body, size_t size)
{
    struct perf_event_header header = {.type = type, .size = (uint16_t)(sizeof header + size)};
    write_bytes(writer, &header, sizeof header);
    write_bytes(writer, body, size);
}

static void write_body(struct perf_writer *writer, uint32_t type)
{
    while (writer->body.count % 8)
        vector_push(&writer->body, 0);
    write_record(writer, type, writer->body.items, writer->body.count);
    writer->body.count = 0;
}

static void write_string_feature(struct perf_writer *writer, uint64_t feature, const char *string)
{
    add_u64(writer, feature);
    add_string(writer, string);
    write_body(writer, PERF_USER_FEATURE);
}

struct perf_writer *perf_writer_create(const char *path, struct error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        error_set(error, "cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    struct perf_writer *writer = allocate(1, sizeof *writer);
    writer->path = copy_string(path);
    writer->file = file;
    writer->deflater = ZSTD_createCStream();
    ZSTD_CCtx_setParameter(writer->deflater, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->deflater, ZSTD_c_checksumFlag, 1);
    uint64_t header_size = 16;
    write_bytes(writer, PERF_FILE_MAGIC, 8);
    write_bytes(writer, &header_size, sizeof header_size);
    return writer;
}

void perf_writer_add_event(struct perf_writer *writer, const struct perf_event_attr *attributes,
                           const char *name, const uint64_t *ids, size_t id_count)
{
    struct perf_event_attr stored = *attributes;
    stored.size = PERF_STORED_ATTRIBUTES_SIZE;
    vector_append(&writer->body, &stored, stored.size);
    for (size_t i = 0; i < SMALLER(id_count, (LARGEST_RECORD - 256) / 8); i++)
        add_u64(writer, ids[i]);
    write_body(writer, PERF_USER_ATTRIBUTES);

    const uint64_t update_of_name = 2;
    add_u64(writer, update_of_name);
    add_u64(writer, ids[0]);
    add_padded(writer, name, strlen(name) + 1);
    write_body(writer, PERF_USER_EVENT_UPDATE);
}

/* The data follows its record, and is not part of that record's size. */
void perf_writer_add_tracing_data(struct perf_writer *writer, struct cursor data)
{
    const uint64_t zeros = 0;
    size_t size = align_up(data.size, 8);
    add_u32(writer, (uint32_t)size);
    write_body(writer, PERF_USER_TRACING_DATA);
    write_bytes(writer, data.data, data.size);
    write_bytes(writer, &zeros, size - data.size);
}

void perf_writer_add_kernel_build_id(struct perf_writer *writer, const struct build_id *build_id)
{
    struct {
        struct perf_event_header header;
        int32_t pid;
        uint8_t bytes[20];
        uint32_t size;
        char path[28];
    } record = {
        {PERF_USER_BUILD_ID, PERF_RECORD_MISC_KERNEL | PERF_BUILD_ID_HAS_SIZE, sizeof record},
        -1,
        .size = build_id->size,
        .path = PERF_KERNEL_PATH,
    };
    memcpy(record.bytes, build_id->bytes, sizeof record.bytes);
    write_bytes(writer, &record, sizeof record);
}

void perf_writer_begin(struct perf_writer *writer, char *const command[], struct error *error)
{
    char version[32];
    snprintf(version, sizeof version, PERF_OWN_VERSION_PREFIX "%d", PERF_OWN_VERSION);
    write_string_feature(writer, PERF_FEATURE_VERSION, version);
    struct utsname system = {0};
    uname(&system);
    write_string_feature(writer, PERF_FEATURE_ARCHITECTURE, system.machine);

    uint32_t count = 0;
    for (size_t size = 0; command[count] && size < LARGEST_RECORD / 2; count++)
        size += strlen(command[count]) + 16;
    add_u64(writer, PERF_FEATURE_COMMAND_LINE);
    add_u32(writer, count);
    for (uint32_t i = 0; i < count; i++)
        add_string(writer, command[i]);
    write_body(writer, PERF_USER_FEATURE);

    const uint32_t zstd_settings[] = {0, 1, COMPRESSION_LEVEL, 0, INFLATED_LIMIT};
    add_u64(writer, PERF_FEATURE_COMPRESSED);
    vector_append(&writer->body, zstd_settings, sizeof zstd_settings);
    write_body(writer, PERF_USER_FEATURE);

    add_u64(writer, PERF_FEATURE_CLOCK);
    add_u32(writer, 1);
    add_u32(writer, CLOCK_MONOTONIC);
    add_u64(writer, clock_now(CLOCK_REALTIME));
    add_u64(writer, clock_now(CLOCK_MONOTONIC));
    write_body(writer, PERF_USER_FEATURE);
    perf_writer_flush(writer, error);
}

/* Each batch is a zstd frame of its own with a checksum, so that damage is found and stays local.
 */
static void compress_batch(struct perf_writer *writer)
{
    uint8_t chunk[LARGEST_RECORD - sizeof(struct perf_event_header)];
    ZSTD_outBuffer output = {chunk, sizeof chunk, 0};
    ZSTD_inBuffer input = {writer->batch, 0, 0};
    ZSTD_CCtx_setPledgedSrcSize(writer->deflater, writer->batch_size);
    for (size_t left = 0; !ZSTD_isError(left) && (left || input.pos < writer->batch_size);) {
        if (!left)
            input.size = SMALLER(input.pos + BLOCK_SIZE, writer->batch_size);
        bool is_last = input.size == writer->batch_size;
        left = ZSTD_compressStream2(writer->deflater, &output, &input,
                                    is_last ? ZSTD_e_end : ZSTD_e_flush);
        if (output.pos == output.size || (is_last && !left)) {
            write_record(writer, PERF_USER_COMPRESSED, chunk, output.pos);
            output.pos = 0;
        }
    }
    write_record(writer, PERF_USER_FINISHED_ROUND, NULL, 0);
    writer->batch_size = 0;
    write_backlog(writer);
}

void *perf_writer_reserve(struct perf_writer *writer)
{
    return writer->batch + writer->batch_size;
}

void perf_writer_commit(struct perf_writer *writer)
{
    const struct perf_event_header *header = perf_writer_reserve(writer);
    writer->batch_size += header->size;
    if (writer->batch_size >= BATCH_SIZE)
        compress_batch(writer);
}

void perf_writer_add(struct perf_writer *writer, struct cursor record)
{
    memcpy(perf_writer_reserve(writer), record.data, record.size);
    perf_writer_commit(writer);
}

bool perf_writer_flush(struct perf_writer *writer, struct error *error)
{
    if (writer->batch_size)
        compress_batch(writer);
    else
        write_backlog(writer);
    if (writer->failed && !writer->has_told)
        error_set(error, "cannot write %s: %s", writer->path, strerror(writer->cause));
    writer->has_told = writer->failed;
    return !writer->failed;
}

bool perf_writer_waits_for_room(const struct perf_writer *writer)
{
    return writer->cause && !writer->failed;
}

bool perf_writer_close(struct perf_writer *writer, struct error *error)
{
    static const struct perf_event_header end = {PERF_USER_FINISHED_ROUND, PERF_OWN_END_MARK,
                                                 sizeof end};
    if (perf_writer_flush(writer, error))
        write_bytes(writer, &end, sizeof end);
    perf_writer_flush(writer, error);
    writer->failed |= perf_writer_waits_for_room(writer);
    bool whole = perf_writer_flush(writer, error);
    close(writer->file);
    vector_free(&writer->backlog);
    ZSTD_freeCStream(writer->deflater);
    vector_free(&writer->body);
    free(writer->path);
    free(writer);
    return whole;
}
