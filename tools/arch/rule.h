/* How to get from one instruction's frame to its caller's. The CFA is the caller's stack pointer.
 */
#ifndef TOOLS_ARCH_RULE_H
#define TOOLS_ARCH_RULE_H

#include <stdbool.h>
#include <stdint.h>

enum rule_type {
    RULE_NONE,
    RULE_STEP,
    RULE_ROOT,
    RULE_SIGNAL,     /* the kernel's saved context lies at the stack pointer */
    RULE_UNREADABLE, /* the code's file is gone or has changed */
    RULE_STUB,       /* no bytes to read, but known to push next to nothing */
    RULE_FRAME_POINTER,
};

enum saved_how {
    SAVED_UNCHANGED,
    SAVED_LOST,
    SAVED_AT_CFA,      /* at the CFA plus `offset` */
    SAVED_AT_REGISTER, /* at register `base` plus `offset` */
    SAVED_IN_REGISTER, /* in register `base` */
};

struct saved {
    int32_t offset;
    uint8_t how;
    uint8_t base;
};

/* Beside the stack pointer, these are all that compilers find their frames by. */
enum tracked {
    TRACKED_RETURN_ADDRESS,
    TRACKED_FRAME_POINTER,
    TRACKED_BASE_POINTER,
    TRACKED_COUNT,
};

struct rule {
    uint8_t type;
    uint8_t cfa_register;
    bool cfa_is_indirect; /* the CFA is *(register + offset) + addend */
    bool is_inferred;     /* not stated by a compiler, so the return address has to prove itself */
    bool cfa_is_lower_bound; /* the frame may go on above what this rule knows of it */
    uint8_t cfa_index;       /* a register that is added to the first, times the scale */
    uint8_t cfa_scale;
    int32_t cfa_offset;
    int32_t cfa_addend;
    struct saved saved[TRACKED_COUNT];
};

#endif
