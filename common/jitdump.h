/* The layout of a jitdump, from the kernel's tools/perf/Documentation/jitdump-specification.txt. */
#ifndef COMMON_JITDUMP_H
#define COMMON_JITDUMP_H

#include <stdint.h>

enum {
    JITDUMP_MAGIC = 0x4a695444,
    JITDUMP_VERSION = 1,
    JITDUMP_USES_CYCLE_COUNTER = 1,
};

enum jitdump_type {
    JITDUMP_LOAD = 0,
    JITDUMP_MOVE = 1,
    JITDUMP_LINES = 2,
    JITDUMP_UNWINDING = 4,
};

struct jitdump_header {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t machine;
    uint32_t padding;
    uint32_t pid;
    uint64_t time;
    uint64_t flags;
};

struct jitdump_record {
    uint32_t type;
    uint32_t size;
    uint64_t time;
};

/* Followed by the name and the code. */
struct jitdump_load {
    uint32_t pid;
    uint32_t tid;
    uint64_t mapped_address;
    uint64_t address;
    uint64_t size;
    uint64_t index;
};

#endif
