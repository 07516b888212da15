/* Where the parts of a frame are, read off a symbolic run that began at the function's entry. */
#ifndef TOOLS_ARCH_AARCH64_FRAME_H
#define TOOLS_ARCH_AARCH64_FRAME_H

#include "tools/arch/aarch64/symbolic.h"

#define A64_NO_DEPTH INT32_MIN

/* Depths and offsets count from the stack pointer at the entry. It has no padding. */
struct a64_frame {
    int32_t stack_depth;
    int32_t pointer_depth; /* only while x29 is what the frame is best found by */
    struct a64_place {
        int32_t offset;
        uint16_t how; /* enum saved_how */
        uint16_t base;
    } return_address, frame_pointer;
};

struct a64_frame a64_frame_of(const struct a64_state *state);

/* Unless `is_exact`, the caller's stack pointer may lie higher than the entry's. */
struct rule a64_frame_rule(const struct a64_frame *frame, bool is_exact);

#endif
