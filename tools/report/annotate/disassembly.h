/* Prints one code's instructions with their samples, lines, call targets and jumps. */
#ifndef TOOLS_REPORT_ANNOTATE_DISASSEMBLY_H
#define TOOLS_REPORT_ANNOTATE_DISASSEMBLY_H

#include "tools/formats/profile.h"

#include <stdio.h>

/* Samples at an offset: in the instruction itself, or in the code that it called. */
struct hit {
    uint64_t offset;
    uint64_t samples;
    uint32_t callee; /* a code, or 0 */
};

struct hits {
    VECTOR(struct hit) all; /* by offset */
    uint64_t total;         /* in the code itself */
    struct weight_unit unit;
};

void write_disassembly(FILE *stream, const struct profile *profile, const struct profile_code *code,
                       const struct hits *hits);

#endif
