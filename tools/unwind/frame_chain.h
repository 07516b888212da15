/* Goes on with the kernel's walk of the frame pointers where the copy of a stack ends.
 *
 * The kernel follows that register whatever it holds. So its addresses count only from the point at
 * which our own walk has met its way, and only while each frame's rule says that it is linked. */
#ifndef TOOLS_UNWIND_FRAME_CHAIN_H
#define TOOLS_UNWIND_FRAME_CHAIN_H

#include "tools/arch/arch.h"

struct frame_chain {
    uint64_t link;         /* the first frame pointer that leads out of the copy */
    struct cursor returns; /* the return address of that frame, and those of its callers */
};

/* `chain` is a sample's. The result has no addresses if that contradicts the copy. */
struct frame_chain frame_chain_beyond_copy(const struct arch *arch, struct cursor chain,
                                           const struct registers *sampled, struct cursor stack);

/* Where there is a link register, compilers go on describing a frame by the stack pointer after
 * they have linked it. For a frame that makes a call, this gives the same rule by the frame
 * pointer. Any other rule stays as it is. */
struct rule rule_by_frame_pointer(const struct arch *arch, struct rule rule);

/* Whether a frame with this rule keeps its caller's frame pointer and its return address where the
 * kernel looks for them. */
bool frame_is_linked(const struct arch *arch, const struct rule *stated);

/* A sample's chain up to its user part. */
struct cursor chain_of_kernel(struct cursor chain);

#endif
