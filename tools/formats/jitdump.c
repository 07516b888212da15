#include "tools/formats/jitdump.h"

#include "common/basics.h"
#include "common/jitdump.h"

/* Monotonic time would take 30 years to get here, and the wall clock was here in 2001. */
#define EARLIEST_WALL_TIME (UINT64_C(1000000000) * NANOSECONDS_PER_SECOND)

bool jitdump_open(struct jitdump *dump, struct cursor bytes)
{
    /* Mono after 6.8 writes this version, and the size of a pointer as that of the header. */
    const uint32_t monos_version = 2;
    struct jitdump_header header;
    *dump = (struct jitdump){.bytes = bytes};
    cursor_copy(&bytes, &header, sizeof header);
    cursor_seek(&bytes, LARGER(header.size, sizeof header));
    if (header.magic == __builtin_bswap32(JITDUMP_MAGIC))
        dump->damage = "a big-endian jitdump, which is not supported, starts";
    else if (bytes.failed)
        dump->damage = "the jitdump is cut in its header";
    else if (header.magic != JITDUMP_MAGIC)
        dump->damage = "no jitdump starts";
    else if (header.version > monos_version)
        dump->damage = "a jitdump of an unknown version starts";
    if (dump->damage)
        return false;
    dump->bytes = bytes;
    dump->pid = header.pid;
    dump->machine = header.machine;
    struct jitdump_record first;
    cursor_copy(&bytes, &first, sizeof first);
    if (!(header.flags & JITDUMP_USES_CYCLE_COUNTER) && first.time < EARLIEST_WALL_TIME)
        dump->first_time = first.time;
    return true;
}

static void read_load(struct jitdump *dump, struct cursor *body, struct code_record *record)
{
    struct jitdump_load load;
    cursor_copy(body, &load, sizeof load);
    record->type = JITAGENT_LOG_CODE_LOAD;
    record->tid = load.tid;
    record->code.address = load.address;
    record->code.size = load.size;
    record->name = cursor_string(body);
    body->failed |= strnlen(record->name, JITAGENT_MAX_NAME + 1) > JITAGENT_MAX_NAME;
    /* The code is at the very end, behind any padding; some producers leave it out. */
    if (load.size <= cursor_left(body))
        record->bytes =
            body->data + (cursor_left(body) - load.size < 8 ? body->at : body->size - load.size);
    if (dump->lines_address == load.address)
        record->lines = dump->lines;
    dump->lines_address = 0;
    record->eh_frame = dump->eh_frame;
    dump->eh_frame = (struct cursor){0};
}

/* The specification puts the .eh_frame_hdr first, but perf and all producers have it last. */
static void read_unwinding(struct jitdump *dump, struct cursor body)
{
    uint64_t size = cursor_u64(&body);
    uint64_t header_size = cursor_u64(&body);
    cursor_u64(&body); /* how much of it the process has mapped */
    dump->eh_frame = cursor_slice(&body, body.at, size - SMALLER(header_size, size));
}

static void read_move(struct cursor *body, struct code_record *record)
{
    cursor_take(body, 16);
    record->type = CODE_RECORD_MOVE;
    record->code.method = cursor_u64(body);
    record->code.address = cursor_u64(body);
    record->code.size = cursor_u64(body);
}

static void read_lines(struct jitdump *dump, struct cursor *body)
{
    dump->lines_address = cursor_u64(body);
    uint64_t count = cursor_u64(body);
    struct cursor lines = cursor_from(body, body->at);
    struct source_line line = {0};
    size_t end = 0;
    for (; count && source_line_next(&lines, &line); count--)
        end = lines.at;
    dump->lines = cursor_slice(body, body->at, end);
}

bool jitdump_next(struct jitdump *dump, struct code_record *record)
{
    while (!dump->damage && cursor_left(&dump->bytes)) {
        struct cursor body = cursor_from(&dump->bytes, dump->bytes.at);
        struct jitdump_record head;
        cursor_copy(&body, &head, sizeof head);
        if (!body.failed && (head.size < sizeof head || head.size > JITAGENT_LOG_MAX_RECORD)) {
            dump->damage = "a record of less than 16 bytes or more than 64 MB";
            break;
        }
        body = cursor_slice(&body, sizeof head, head.size - sizeof head);
        if (body.failed) {
            dump->damage = dump->is_growing ? NULL : "the jitdump is cut in the record";
            break;
        }
        *record = (struct code_record){.time = head.time, .tier = ""};
        if (head.type == JITDUMP_LOAD)
            read_load(dump, &body, record);
        else if (head.type == JITDUMP_MOVE)
            read_move(&body, record);
        else if (head.type == JITDUMP_LINES)
            read_lines(dump, &body);
        else if (head.type == JITDUMP_UNWINDING)
            read_unwinding(dump, body);
        if (body.failed || record->code.size > UINT64_MAX - record->code.address) {
            dump->damage = "a malformed record, or a name of more than 16384 bytes,";
            break;
        }
        dump->bytes.at += head.size;
        if (record->code.size)
            return true;
    }
    return false;
}
