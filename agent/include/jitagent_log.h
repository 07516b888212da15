/* The layout of a code log, for the agent and its readers. See docs/reference/formats.md. */
#ifndef JITAGENT_LOG_H
#define JITAGENT_LOG_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define JITAGENT_LOG_MAGIC "JITAGLOG"
#define JITAGENT_LOG_VERSION 2
#define JITAGENT_LOG_MAX_RECORD (64u << 20)

/* A segment has this after its name until its start is written. */
#define JITAGENT_LOG_DRAFT_SUFFIX ".new"

struct jitagent_log_identity {
    uint32_t pid;
    uint32_t exec_count;  /* how many earlier logs this process wrote */
    uint64_t start_ticks; /* field 22 of /proc/PID/stat */
};

/* In `flags`: the log is there only because recorders have attached. */
#define JITAGENT_LOG_IS_FOR_RECORDERS 1

/* Each segment of a log has one. */
struct jitagent_log_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t committed; /* whole records reach at least this far; in version 1, no further */
    uint64_t dropped;   /* records that could not be written */
    uint64_t created;   /* when its time begins, in CLOCK_MONOTONIC nanoseconds like every time */
    struct jitagent_log_identity process;
    struct jitagent_log_identity parent; /* whose code a fork child inherits, else zeros */
    uint64_t parent_committed;           /* how much of the parent's log it inherits */
    uint64_t pid_namespace;              /* the inode of /proc/self/ns/pid */
    char boot_id[40];
    char runtime[16];
    uint64_t dropped_events[8]; /* by enum jitagent_event_group; they are not in `dropped` */

    /* From version 2. */
    uint16_t machine; /* as in an ELF header; version 1 is of x86-64 */
    uint16_t flags;
    uint32_t segment; /* counts from 0 */
    uint32_t parent_pid_namespace;
    uint32_t parent_segment;
    uint64_t began;       /* the same in all segments of a log */
    uint64_t carried_end; /* the records up to here repeat what was logged before the segment */
    uint64_t resumed;     /* if not 0, what happened from `created` until then is known in part */
    uint64_t ended;       /* when the agent left it, or 0 */
    uint64_t stopped;     /* if not 0, it lacks the records from then on, */
    uint64_t lost_start;  /* and these addresses may hold other code */
    uint64_t lost_end;
};

enum jitagent_log_type {
    JITAGENT_LOG_MODULE_LOAD = 1,
    JITAGENT_LOG_MODULE_UNLOAD = 2,
    JITAGENT_LOG_CODE_LOAD = 3,
    JITAGENT_LOG_CODE_UNLOAD = 4,
    JITAGENT_LOG_CODE_OFFSETS = 5,
    JITAGENT_LOG_CODE_BYTES = 6,
    JITAGENT_LOG_EVENT = 7,
    JITAGENT_LOG_CODE_MOVE = 8,
    JITAGENT_LOG_CODE_FRAMES = 9,
    JITAGENT_LOG_TYPE_COUNT,
};

/* Followed by the fixed part of its type, then by the variable part, then by padding. */
struct jitagent_log_record {
    uint32_t size;     /* of the whole record; a multiple of eight */
    uint32_t checksum; /* of everything after this field */
    uint16_t type;
    uint16_t fixed_size;
    uint32_t tid;
    uint64_t time;
};

/* Followed by the name and the path, each terminated. An unload has only `id`. */
struct jitagent_log_module {
    uint64_t id;
    uint8_t guid[16];
    uint64_t image;
};

/* Followed by `offset_count` struct jitagent_offset, the name and the tier, each terminated,
 * `byte_count` bytes of code, and `lines_size` bytes of lines laid out as in a jitdump. An unload
 * has only `address` and `size`. JITAGENT_LOG_CODE_OFFSETS has only the offsets, for the code at
 * `address`, JITAGENT_LOG_CODE_FRAMES only the tables of its inlined frames, and
 * JITAGENT_LOG_CODE_BYTES only the bytes that its range holds by now. A move has `address`, `size`,
 * and in `method` the address that the code has left. */
struct jitagent_log_code {
    uint64_t address;
    uint64_t size;
    uint64_t module;
    uint64_t method;
    uint64_t compile_start;
    uint32_t token;
    uint16_t kind;
    uint16_t flags;
    uint32_t offset_count;
    uint32_t byte_count; /* `size`, or 0 where the code could not be read */
    uint32_t lines_size;
    uint32_t extras_size;   /* of the tables behind the lines; see common/code_extras.h */
    uint64_t first_address; /* if not 0, the code was loaded there, as its lines still say */
};

/* Followed by `frame_count` addresses of eight bytes and by the fields. A field is a byte with its
 * kind, its name, terminated, and its value: terminated text, or eight bytes. The record's own time
 * is when the event was logged, and the frames are of that moment. */
struct jitagent_log_event {
    uint64_t start;
    uint64_t duration;
    uint16_t type;
    uint16_t flags;
    uint16_t frame_count;
    uint16_t field_count;
    uint32_t weight; /* how many events it stands for; 0 means 1 */
    uint32_t reserved;
};

/* An event of this type tells that the groups in its `flags` are on from now on, so that a reader
 * knows the difference between no exceptions and nobody looking. */
#define JITAGENT_LOG_GROUPS_ARE_ON 0

/* `record` is a whole record of `size` bytes. */
static inline uint32_t jitagent_log_checksum(const void *record, size_t size)
{
    uint64_t sum = size;
    for (size_t at = 8; at + 8 <= size; at += 8) {
        uint64_t word;
        memcpy(&word, (const char *)record + at, sizeof word);
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return (uint32_t)sum;
}

#endif
