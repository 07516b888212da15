/* What the Mono plugin knows of x86-64. */
#ifndef AGENT_ARCH_X86_64_MONO_H
#define AGENT_ARCH_X86_64_MONO_H

#include "agent/arch/frame_registers.h"
#include "agent/include/jitagent.h"

#include <stdbool.h>
#include <string.h>
#include <ucontext.h>

/* For code that has pushed nothing since it was called. */
static const struct jitagent_unwind_rule frameless_rule = {
    .stack_pointer = {JITAGENT_SUM, JITAGENT_STACK_POINTER, 8},
    .return_address = {JITAGENT_STORED, JITAGENT_STACK_POINTER, 0},
};

/* `slot` holds a return address into the wrapper, and so lies right below its frame. That was made
 * by "push rbp; mov rbp, rsp" if it keeps a frame pointer, and "sub rsp, N". */
static inline bool find_wrapper_frame(const uint8_t *code, const uint64_t *slot,
                                      struct frame_places *places)
{
    static const uint8_t link[] = {0x55, 0x48, 0x8b, 0xec};
    bool has_link = memcmp(code, link, sizeof link) == 0;
    code += has_link ? sizeof link : 0;
    if (code[0] != 0x48 || (code[1] != 0x83 && code[1] != 0x81) || code[2] != 0xec)
        return false;
    uint32_t size = 0;
    memcpy(&size, code + 3, code[1] == 0x83 ? 1 : 4);
    uintptr_t top = (uintptr_t)(slot + 1) + size;
    *places = has_link ? (struct frame_places){top + 8, top + 16, top}
                       : (struct frame_places){top, top + 8, 0};
    return true;
}

/* Every call reaches its target, so no method has thunks behind it. */
static inline size_t size_of_thunks(const uint8_t *start, size_t readable)
{
    (void)start, (void)readable;
    return 0;
}

/* As if a signal had arrived in the call that returns to `frame`. */
static inline void set_signal_context(ucontext_t *context, struct frame_registers frame)
{
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)frame.ip - 1;
    context->uc_mcontext.gregs[REG_RSP] = (greg_t)frame.sp;
    context->uc_mcontext.gregs[REG_RBP] = (greg_t)frame.bp;
    context->uc_mcontext.fpregs = (fpregset_t)&context->__fpregs_mem;
}

#endif
