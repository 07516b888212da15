/* All that the signal handler knows of arm64. */
#ifndef AGENT_ARCH_AARCH64_SIGNAL_CONTEXT_H
#define AGENT_ARCH_AARCH64_SIGNAL_CONTEXT_H

#include "agent/arch/aarch64/machine.h"

#include <stddef.h>
#include <ucontext.h>

/* A handler returns through the vDSO. */
enum {
    ACTION_HAS_RESTORER = 0
};
static void (*const return_from_signal)(void) = NULL;

/* Returns a result, or an error's number negated. */
static inline long enter_kernel(long number, const long words[6])
{
    register long call __asm__("x8") = number;
    register long first __asm__("x0") = words[0];
    register long second __asm__("x1") = words[1];
    register long third __asm__("x2") = words[2];
    register long fourth __asm__("x3") = words[3];
    register long fifth __asm__("x4") = words[4];
    register long sixth __asm__("x5") = words[5];
    __asm__ volatile("svc #0"
                     : "+r"(first)
                     : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "memory");
    return first;
}

/* Returns the stack pointer. */
static inline uintptr_t copy_registers(const ucontext_t *context,
                                       uint64_t registers[ARCH_SAMPLED_REGISTER_COUNT])
{
    const size_t general = sizeof context->uc_mcontext.regs / sizeof(uint64_t);
    for (size_t i = 0; i < general; i++)
        registers[i] = context->uc_mcontext.regs[i];
    registers[general] = context->uc_mcontext.sp;
    registers[general + 1] = context->uc_mcontext.pc;
    return context->uc_mcontext.sp;
}

#endif
