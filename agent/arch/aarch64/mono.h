/* What the Mono plugin knows of arm64. */
#ifndef AGENT_ARCH_AARCH64_MONO_H
#define AGENT_ARCH_AARCH64_MONO_H

#include "agent/arch/aarch64/instructions.h"
#include "agent/arch/frame_registers.h"
#include "agent/include/jitagent.h"

#include <ucontext.h>

/* For code that has pushed nothing since it was called. */
static const struct jitagent_unwind_rule frameless_rule = {
    .stack_pointer = {JITAGENT_SUM, JITAGENT_STACK_POINTER, 0},
    .return_address = {JITAGENT_SUM, JITAGENT_LINK_REGISTER, 0},
};

/* `slot` holds a return address into the wrapper, and so follows the wrapper's frame pointer. That
 * points at the low end of a frame that "stp x29, x30, [sp, -N]!" or "sub sp, sp, N" has made. */
static inline bool find_wrapper_frame(const uint8_t *code, const uint64_t *slot,
                                      struct frame_places *places)
{
    uint32_t first;
    memcpy(&first, code, sizeof first);
    uint32_t size = 0;
    if (matches(first, (struct pattern){0xa9807bfd, ANY_PAIR_OFFSET}))
        size = 8 * (128 - (first >> 15 & 0x7f));
    else if (matches(first, (struct pattern){0xd10003ff, ANY_12_BITS}))
        size = first >> 10 & 0xfff;
    uintptr_t link = slot[-1];
    *places = (struct frame_places){link + 8, link + size, link};
    return size && link > (uintptr_t)slot;
}

/* A call that cannot reach its target goes through one of the thunks behind its method. Returns
 * their size. */
static inline size_t size_of_thunks(const uint8_t *start, size_t readable)
{
    size_t size = 0;
    while (readable - size >= FAR_JUMP_SIZE && memcmp(start + size, far_jump, sizeof far_jump) == 0)
        size += FAR_JUMP_SIZE;
    return size;
}

/* As if a signal had arrived in the call that returns to `frame`. */
static inline void set_signal_context(ucontext_t *context, struct frame_registers frame)
{
    const uint32_t vector_registers[] = {0x46508001, 528}; /* Mono insists on their header */
    context->uc_mcontext.pc = frame.ip - 1;
    context->uc_mcontext.sp = frame.sp;
    context->uc_mcontext.regs[JITAGENT_FRAME_POINTER] = frame.bp;
    memcpy(context->uc_mcontext.__reserved, vector_registers, sizeof vector_registers);
}

#endif
