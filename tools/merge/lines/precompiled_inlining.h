/* Lists what a ReadyToRun method is known to contain. */
#ifndef TOOLS_MERGE_LINES_PRECOMPILED_INLINING_H
#define TOOLS_MERGE_LINES_PRECOMPILED_INLINING_H

#include "tools/merge/lines/positions.h"
#include "tools/space/module.h"

/* Of one assembly. All zeros to begin with; the owner frees `pairs`. */
struct precompiled_inlining {
    bool is_read;
    VECTOR(uint64_t) pairs; /* of the outer and the inlined method's token, rising */
};

/* Adds a mark at `size` for each method that is inlined into the one with `token`. */
void precompiled_inlining_mark(struct precompiled_inlining *inlining, struct positions *positions,
                               struct assembly *assembly, uint32_t token, uint64_t size);

#endif
