/* What a walk of the own stack carries from frame to frame. */
#ifndef AGENT_ARCH_FRAME_REGISTERS_H
#define AGENT_ARCH_FRAME_REGISTERS_H

#include <stdint.h>

/* A frame as it is when a call returns to it. */
struct frame_registers {
    uint64_t ip;
    uint64_t sp;
    uint64_t bp;
};

/* Where a frame keeps those of its caller. */
struct frame_places {
    uintptr_t return_address;
    uintptr_t callers_stack; /* the value itself */
    uintptr_t link;          /* of the caller's frame pointer; or 0 */
};

#endif
