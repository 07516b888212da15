/* Turns the functions, frames and spans that a JIT gave with its code into chains of positions. */
#ifndef TOOLS_MERGE_LINES_INLINED_FRAMES_H
#define TOOLS_MERGE_LINES_INLINED_FRAMES_H

#include "tools/merge/lines/positions.h"
#include "tools/space/jit_code.h"

bool has_inlined_frames(const struct jit_code *code);

/* The innermost position; 0 where there is none, or where the tables make no sense. */
uint32_t inlined_frames_find(struct positions *positions, const struct jit_code *code,
                             uint64_t offset);

/* Adds a mark to the profile for each span. */
void inlined_frames_mark(struct positions *positions, const struct jit_code *code);

#endif
