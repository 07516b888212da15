/* All that the signal handler knows of x86-64. */
#ifndef AGENT_ARCH_X86_64_SIGNAL_CONTEXT_H
#define AGENT_ARCH_X86_64_SIGNAL_CONTEXT_H

#include "agent/arch/x86_64/machine.h"

#include <stddef.h>
#include <ucontext.h>

enum {
    ACTION_HAS_RESTORER = 0x04000000
};

/* Returns a result, or an error's number negated. */
static inline long enter_kernel(long number, const long words[6])
{
    register long fourth __asm__("r10") = words[3];
    register long fifth __asm__("r8") = words[4];
    register long sixth __asm__("r9") = words[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth),
                       "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

/* Unwinders know a signal frame by exactly these bytes, if no unwind information covers the one
 * before them. gdb also wants the name. */
void return_from_signal(void) __asm__("__restore_rt");
__asm__(".pushsection .text.restore_rt, \"ax\"\n"
        "nop\n"
        ".type __restore_rt, @function\n"
        "__restore_rt: movq $15, %rax\n"
        "syscall\n"
        ".size __restore_rt, . - __restore_rt\n"
        ".popsection");

/* Returns the stack pointer. */
static inline uintptr_t copy_registers(const ucontext_t *context,
                                       uint64_t registers[ARCH_SAMPLED_REGISTER_COUNT])
{
    static const uint8_t order[ARCH_SAMPLED_REGISTER_COUNT] = {
        REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < ARCH_SAMPLED_REGISTER_COUNT; i++)
        registers[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

#endif
