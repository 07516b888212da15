/* The kernel's perf_event records, as they stand in a ring and in perf.data. */
#ifndef TOOLS_FORMATS_PERF_RECORD_H
#define TOOLS_FORMATS_PERF_RECORD_H

#include "common/cursor.h"

#include <linux/perf_event.h>

#define PERF_FILE_MAGIC "PERFILE2"

/* An older perf misreads attributes that are larger than its own. */
#define PERF_STORED_ATTRIBUTES_SIZE SMALLER(sizeof(struct perf_event_attr), 128)

/* The HEADER_VERSION of a perf.data that `record` wrote, before its format's number. Such a file
 * is in time order, and its call chains are unwound and end as stack_end.h says. */
#define PERF_OWN_VERSION_PREFIX "jitagent-"
#define PERF_OWN_VERSION 2

/* From version 2 on, the last record is a PERF_USER_FINISHED_ROUND with this in its misc field. */
#define PERF_OWN_END_MARK 1U

/* Parts of the kernel's interface that the headers of older systems lack. */
#define PERF_DEFERRED_CHAIN_RECORD 22
#define PERF_DEFERRED_CHAIN_CONTEXT ((uint64_t)-640)
#define PERF_COUNTS_HAVE_LOST (1U << 4)

/* In the misc field of a PERF_RECORD_LOST_SAMPLES: perf's filter left them out on purpose. */
#define PERF_LOST_TO_FILTER (1U << 15)

/* perf reads a perf map only for memory of this name. So `record` stores a memfd under it, with
 * the real name as a second string that begins with PERF_MEMFD_PREFIX. */
#define PERF_ANONYMOUS_PATH "//anon"
#define PERF_MEMFD_PREFIX "/memfd:"

/* The name under which perf keeps the kernel's mapping and build id. */
#define PERF_KERNEL_PATH "[kernel.kallsyms]"

/* The event whose samples are stacks that `record` read from threads while they were blocked. */
#define PERF_BLOCKED_STACK_EVENT "blocked-stack"

/* The event whose samples are the stacks of chosen waits. With a period of 0 the wait begins. Any
 * other has just ended, and stands for period / PERF_ONE_WAIT waits of its length. */
#define PERF_WAIT_STACK_EVENT "wait-stack"
#define PERF_ONE_WAIT 1024

/* The event of the timer sampler, which works without perf_event. */
#define PERF_TIMER_EVENT "cpu-timer"

/* Records and header features that perf itself adds. */
enum perf_user_record {
    PERF_USER_FIRST = 64,
    PERF_USER_ATTRIBUTES = 64,
    PERF_USER_TRACING_DATA = 66,
    PERF_USER_BUILD_ID = 67,
    PERF_USER_FINISHED_ROUND = 68,
    PERF_USER_AUXTRACE = 71,
    PERF_USER_EVENT_UPDATE = 78,
    PERF_USER_FEATURE = 80,
    PERF_USER_COMPRESSED = 81,
    PERF_USER_COMPRESSED_2 = 83,
};

enum perf_feature {
    PERF_FEATURE_TRACING_DATA = 1,
    PERF_FEATURE_BUILD_ID = 2,
    PERF_FEATURE_HOST_NAME = 3,
    PERF_FEATURE_KERNEL_RELEASE = 4,
    PERF_FEATURE_VERSION = 5,
    PERF_FEATURE_ARCHITECTURE = 6,
    PERF_FEATURE_COMMAND_LINE = 11,
    PERF_FEATURE_EVENT_NAMES = 12,
    PERF_FEATURE_COMPRESSED = 27,
    PERF_FEATURE_CLOCK = 29,
};

/* In the misc field of a PERF_USER_BUILD_ID. */
#define PERF_BUILD_ID_HAS_SIZE (1U << 15)

/* In the misc field of a PERF_RECORD_LOST that `record` wrote: what was lost are context-switch
 * records. They have rings of their own, and outlast most losses of samples. */
#define PERF_OWN_LOST_SWITCHES (1U << 13)

/* In the misc field of a sample that `record` wrote: it has no stack, and its period is CPU time of
 * its process that no other sample stands for. */
#define PERF_OWN_UNSAMPLED (1U << 13)

struct build_id {
    uint8_t size;
    uint8_t bytes[20];
};

struct perf_sample {
    uint64_t ip;
    uint64_t period;
    struct cursor chain;  /* addresses and PERF_CONTEXT_* marks, leaf first */
    struct cursor counts; /* what perf_counts_next reads */
    struct cursor raw;
    struct cursor calls; /* the processor's own record of the open calls, as branch entries */
    uint64_t register_abi;
    uint64_t register_mask;
    struct cursor registers;
    struct cursor stack;
    size_t stack_room; /* what the kernel would have copied, had it been able to read on */
};

struct perf_mapping {
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    uint64_t inode;
    struct build_id build_id;
    bool executable;
    const char *path;
};

/* Borrows the record's bytes. Only the members of its type are set. */
struct perf_record {
    struct cursor bytes;
    uint32_t type;
    uint16_t misc;
    uint32_t event; /* which of the file's events it belongs to */
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint64_t time;
    struct perf_sample sample;
    struct perf_mapping mapping;
    const char *name;    /* PERF_RECORD_COMM; PERF_RECORD_KSYMBOL, with a `mapping` without path */
    uint32_t parent_pid; /* PERF_RECORD_FORK */
    uint32_t parent_tid;
    uint64_t lost;
    uint64_t key; /* the cookie of a deferred `sample.chain`, or the stream of a throttled event */
};

/* What an event of the sampled group has counted so far. */
struct perf_count {
    uint64_t value;
    uint64_t id;
};

/* False at the end. */
bool perf_counts_next(struct cursor *counts, uint64_t read_format, struct perf_count *count);

/* `bytes` is one record with its header. False if it is malformed. */
bool perf_record_parse(struct perf_record *record, struct cursor bytes,
                       const struct perf_event_attr *attributes);

/* The id of the record's event, or 0. `attributes` may be those of any event in the file. */
uint64_t perf_record_id(struct cursor bytes, const struct perf_event_attr *attributes);

static inline bool perf_record_is_from_kernel_mode(const struct perf_record *record)
{
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

#endif
