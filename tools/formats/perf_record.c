#include "tools/formats/perf_record.h"

#include "common/basics.h"
#include "common/text.h"

#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static size_t bytes_of_fields(uint64_t fields)
{
    return (size_t)__builtin_popcountll(fields) * 8;
}

static struct cursor take_items(struct cursor *cursor, uint64_t count, size_t item_size)
{
    if (count > cursor_left(cursor))
        cursor->failed = true;
    struct cursor part = cursor_slice(cursor, cursor->at, count * item_size);
    cursor_take(cursor, count * item_size);
    return part;
}

static size_t bytes_of_times(uint64_t format)
{
    return bytes_of_fields(format &
                           (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

/* A group has its times before all its counts, and a single event inside its one count. */
static struct cursor take_counts(struct cursor *cursor, uint64_t format)
{
    size_t size = 8 + bytes_of_fields(format & (PERF_FORMAT_ID | PERF_COUNTS_HAVE_LOST));
    if (!(format & PERF_FORMAT_GROUP))
        return take_items(cursor, 1, size + bytes_of_times(format));
    uint64_t members = cursor_u64(cursor);
    cursor_take(cursor, bytes_of_times(format));
    return take_items(cursor, members, size);
}

bool perf_counts_next(struct cursor *counts, uint64_t read_format, struct perf_count *count)
{
    count->value = cursor_u64(counts);
    cursor_take(counts, read_format & PERF_FORMAT_GROUP ? 0 : bytes_of_times(read_format));
    count->id = read_format & PERF_FORMAT_ID ? cursor_u64(counts) : 0;
    cursor_take(counts, bytes_of_fields(read_format & PERF_COUNTS_HAVE_LOST));
    return !counts->failed;
}

/* Returns the branches only if they are a call stack. */
static struct cursor take_branches(struct cursor *cursor, uint64_t branch_type)
{
    const uint64_t has_index = 1U << 17;
    const uint64_t has_counters = 1U << 19;
    uint64_t count = cursor_u64(cursor);
    cursor_take(cursor, branch_type & has_index ? 8 : 0);
    struct cursor branches = take_items(cursor, count, sizeof(struct perf_branch_entry));
    take_items(cursor, branch_type & has_counters ? count : 0, 8);
    return branch_type & PERF_SAMPLE_BRANCH_CALL_STACK ? branches : (struct cursor){0};
}

/* These fields come in the same order in a sample and at the end of every other record. */
static void read_identity(struct perf_record *record, struct cursor *cursor, uint64_t fields)
{
    if (fields & PERF_SAMPLE_TID) {
        record->pid = cursor_u32(cursor);
        record->tid = cursor_u32(cursor);
    }
    if (fields & PERF_SAMPLE_TIME)
        record->time = cursor_u64(cursor);
    cursor_take(cursor, bytes_of_fields(
                            fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    if (fields & PERF_SAMPLE_CPU)
        record->cpu = (uint32_t)cursor_u64(cursor);
}

static void read_sample(struct perf_record *record, struct cursor *cursor,
                        const struct perf_event_attr *attributes)
{
    struct perf_sample *sample = &record->sample;
    uint64_t fields = attributes->sample_type;
    cursor_take(cursor, bytes_of_fields(fields & PERF_SAMPLE_IDENTIFIER));
    if (fields & PERF_SAMPLE_IP)
        sample->ip = cursor_u64(cursor);
    read_identity(record, cursor, fields);
    sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(cursor)
                     : attributes->freq          ? 1
                                                 : attributes->sample_period;
    if (fields & PERF_SAMPLE_READ)
        sample->counts = take_counts(cursor, attributes->read_format);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        sample->chain = take_items(cursor, cursor_u64(cursor), 8);
    if (fields & PERF_SAMPLE_RAW)
        sample->raw = take_items(cursor, cursor_u32(cursor), 1);
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        sample->calls = take_branches(cursor, attributes->branch_sample_type);
    if (fields & PERF_SAMPLE_REGS_USER) {
        sample->register_abi = cursor_u64(cursor);
        sample->register_mask = sample->register_abi ? attributes->sample_regs_user : 0;
        sample->registers = take_items(cursor, bytes_of_fields(sample->register_mask), 1);
    }
    if (fields & PERF_SAMPLE_STACK_USER) {
        sample->stack = take_items(cursor, cursor_u64(cursor), 1);
        sample->stack_room = sample->stack.size;
        if (sample->stack.size) {
            uint64_t filled = cursor_u64(cursor);
            sample->stack.size = SMALLER(sample->stack.size, filled);
        }
    }
}

static void read_mapping(struct perf_record *record, struct cursor *cursor)
{
    struct perf_mapping *mapping = &record->mapping;
    mapping->start = cursor_u64(cursor);
    mapping->size = cursor_u64(cursor);
    mapping->offset = cursor_u64(cursor);
    mapping->executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            uint8_t size = (uint8_t)cursor_u32(cursor);
            cursor_copy(cursor, mapping->build_id.bytes, sizeof mapping->build_id.bytes);
            mapping->build_id.size = SMALLER(size, (uint8_t)sizeof mapping->build_id.bytes);
        } else {
            cursor_u64(cursor);
            mapping->inode = cursor_u64(cursor);
            cursor_u64(cursor);
        }
        cursor_u64(cursor); /* protection and flags */
    }
    mapping->path = cursor_string(cursor);
    struct cursor rest = *cursor;
    const char *real_path = cursor_string(&rest);
    if (strcmp(mapping->path, PERF_ANONYMOUS_PATH) == 0 &&
        starts_with(real_path, PERF_MEMFD_PREFIX))
        mapping->path = real_path;
}

bool perf_record_parse(struct perf_record *record, struct cursor bytes,
                       const struct perf_event_attr *attributes)
{
    *record = (struct perf_record){.bytes = bytes};
    struct cursor cursor = bytes;
    record->type = cursor_u32(&cursor);
    record->misc = cursor_u16(&cursor);
    cursor_u16(&cursor);
    if (record->type == PERF_RECORD_SAMPLE) {
        read_sample(record, &cursor, attributes);
        return !cursor.failed;
    }
    uint64_t trailer_fields =
        attributes->sample_id_all ? attributes->sample_type & TRAILER_FIELDS : 0;
    if (bytes_of_fields(trailer_fields) <= cursor_left(&cursor)) {
        struct cursor trailer = cursor_from(&bytes, bytes.size - bytes_of_fields(trailer_fields));
        read_identity(record, &trailer, trailer_fields);
    }
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_identity(record, &cursor, PERF_SAMPLE_TID);
        read_mapping(record, &cursor);
        break;
    case PERF_RECORD_COMM:
        read_identity(record, &cursor, PERF_SAMPLE_TID);
        record->name = cursor_string(&cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = cursor_u32(&cursor);
        record->parent_pid = cursor_u32(&cursor);
        record->tid = cursor_u32(&cursor);
        record->parent_tid = cursor_u32(&cursor);
        break;
    case PERF_RECORD_LOST:
        cursor_u64(&cursor);
        record->lost = cursor_u64(&cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = record->misc & PERF_LOST_TO_FILTER ? 0 : cursor_u64(&cursor);
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        cursor_take(&cursor, 16);
        record->key = cursor_u64(&cursor);
        break;
    case PERF_RECORD_KSYMBOL:
        record->mapping.start = cursor_u64(&cursor);
        record->mapping.size = cursor_u32(&cursor);
        cursor_u16(&cursor);
        record->mapping.executable = !(cursor_u16(&cursor) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
        record->name = cursor_string(&cursor);
        break;
    case PERF_DEFERRED_CHAIN_RECORD:
        record->key = cursor_u64(&cursor);
        record->sample.chain = take_items(&cursor, cursor_u64(&cursor), 8);
        break;
    default: break;
    }
    return !cursor.failed;
}

uint64_t perf_record_id(struct cursor bytes, const struct perf_event_attr *attributes)
{
    uint64_t fields = attributes->sample_type;
    bool is_sample = cursor_u32(&bytes) == PERF_RECORD_SAMPLE;
    if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
        (!is_sample && !attributes->sample_id_all))
        return 0;
    uint64_t between = is_sample
                           ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                           : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t distance = 8 + (fields & PERF_SAMPLE_IDENTIFIER ? 0 : bytes_of_fields(fields & between));
    cursor_seek(&bytes, is_sample ? distance : bytes.size - distance);
    return cursor_u64(&bytes);
}
