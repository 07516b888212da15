/* Reads a jitdump from any producer. */
#ifndef TOOLS_FORMATS_JITDUMP_H
#define TOOLS_FORMATS_JITDUMP_H

#include "common/code_record.h"

struct jitdump {
    struct cursor bytes;
    uint32_t pid;
    uint32_t machine;    /* as in an ELF header */
    uint64_t first_time; /* of its first record; 0 if its times are not CLOCK_MONOTONIC */
    const char *damage;  /* what is wrong at `bytes.at`, or NULL */
    uint64_t lines_address;
    struct cursor lines; /* these two come before their code */
    struct cursor eh_frame;
    bool is_growing; /* a record that is cut is no damage, and is read once `bytes` has the rest */
};

bool jitdump_open(struct jitdump *dump, struct cursor bytes);

/* False at the end, or at damage. */
bool jitdump_next(struct jitdump *dump, struct code_record *record);

#endif
