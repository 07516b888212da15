/* The code of a second JIT in a process, such as a WebAssembly engine inside a .NET service. Its
 * own perf map or jitdump names what the process's best file knows nothing of. */
#ifndef TOOLS_SPACE_GUEST_CODE_H
#define TOOLS_SPACE_GUEST_CODE_H

#include "tools/space/code_source.h"
#include "tools/space/jit_code.h"

/* All zeros is none. */
struct guest_code {
    struct jit_map map;
    struct code_source *sources[SOURCE_LOG]; /* by format */
};

/* Reads the files of `pid` that are poorer than `best`, whole and without their times. */
void guest_code_load(struct guest_code *guest, const struct code_sources *sources, uint32_t pid,
                     const struct container *container, uint64_t since, enum source_format best,
                     uint32_t *last_id);

/* For each record of the best file. The others may repeat its code, and would go on naming an
 * address after that code has gone. */
void guest_code_yield(struct guest_code *guest, const struct code_record *record);

/* A file counts as used only once it has named something. */
struct jit_code *guest_code_find(const struct guest_code *guest, uint64_t address);

void guest_code_copy(struct guest_code *copy, const struct guest_code *guest);
void guest_code_clear(struct guest_code *guest);

#endif
