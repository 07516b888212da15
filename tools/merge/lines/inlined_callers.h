/* Decides which of the methods that .NET inlined at a return address has made the call.
 *
 * Optimised code has marks only where statements begin, and none at calls. So the span of an
 * inlined method runs on over the rest of its callers' statements, and may hold their arguments
 * too. The IL tells which of those methods can have called what the stack shows next. The outermost
 * of them is on the stack whichever it was, so the frames inside that one are dropped. */
#ifndef TOOLS_MERGE_LINES_INLINED_CALLERS_H
#define TOOLS_MERGE_LINES_INLINED_CALLERS_H

#include "tools/merge/lines/il_files.h"
#include "tools/merge/lines/source_positions.h"

/* All zeros to begin with. */
struct inlined_callers {
    struct il_files files;
    struct word_map by_callee;   /* frames, by the frame of the address and the callee's name */
    struct word_map by_position; /* the same, by that frame and the position that is left */
};

/* The frame to show for the call that ends at `address`, whose own is `frame`. `callee` is the
 * frame inside it, or 0. */
uint32_t inlined_callers_find(struct inlined_callers *callers, struct line_finder *finder,
                              const struct process *process, uint64_t address, uint32_t frame,
                              uint32_t callee);
void inlined_callers_free(struct inlined_callers *callers);

#endif
