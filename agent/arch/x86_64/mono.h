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

/* In bytes from the stack pointer in its body. */
struct wrapper_frame {
    uint32_t return_address;
    uint32_t callers_stack;
    bool has_link;
    uint32_t link; /* the caller's frame pointer */
};

/* A wrapper starts with "push rbp; mov rbp, rsp" if it keeps a frame pointer, and "sub rsp, N". */
static inline bool read_wrapper_frame(const uint8_t *code, struct wrapper_frame *frame)
{
    static const uint8_t link[] = {0x55, 0x48, 0x8b, 0xec};
    *frame = (struct wrapper_frame){.has_link = memcmp(code, link, sizeof link) == 0};
    code += frame->has_link ? sizeof link : 0;
    if (code[0] != 0x48 || (code[1] != 0x83 && code[1] != 0x81) || code[2] != 0xec)
        return false;
    memcpy(&frame->return_address, code + 3, code[1] == 0x83 ? 1 : 4);
    frame->link = frame->return_address;
    frame->return_address += frame->has_link ? 8 : 0;
    frame->callers_stack = frame->return_address + 8;
    return true;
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
