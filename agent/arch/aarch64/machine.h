/* The numbers of arm64. */
#ifndef AGENT_ARCH_AARCH64_MACHINE_H
#define AGENT_ARCH_AARCH64_MACHINE_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define ARCH_FIRST_GLIBC "GLIBC_2.17"

enum {
    ARCH_ELF_MACHINE = EM_AARCH64,
    ARCH_SAMPLED_REGISTER_COUNT = 33, /* the bits of `sampled_registers` in the tools' struct */
};

enum {
    RELOCATION_JUMP_SLOT = R_AARCH64_JUMP_SLOT,
    RELOCATION_GLOBAL_DATA = R_AARCH64_GLOB_DAT,
    RELOCATION_ABSOLUTE_64 = R_AARCH64_ABS64,
    RELOCATION_ABSOLUTE_32 = R_AARCH64_ABS32,
    RELOCATION_RELATIVE_64 = R_AARCH64_PREL64,
    RELOCATION_RELATIVE_32 = R_AARCH64_PREL32,
};

enum {
    LONGEST_CALL = 4,
    /* In bytes from where a frame pointer points, which is at the caller's. */
    LINK_TO_RETURN_ADDRESS = 8,
};

/* Whether there is another frame between the one whose frame pointer is `link` and the one whose
 * stack pointer is `sp`. A frame pointer may point anywhere into its frame. */
static inline bool has_caller_below(uint64_t link, uint64_t callers_link, uint64_t sp)
{
    return link < callers_link && callers_link < sp;
}

/* A return address on the stack may be signed. Without pointer authentication this is a nop. */
static inline uint64_t without_signature(uint64_t address)
{
    register uint64_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link)); /* xpaclri */
    return link;
}

/* `ip` is in code that can be read. */
static inline bool follows_call(uint64_t ip)
{
    if (ip % 4 != 0)
        return false;
    uint32_t before = ((const uint32_t *)ip)[-1];
    return (before & 0xfc000000) == 0x94000000 || /* bl */
           (before & 0xfefff000) == 0xd63f0000;   /* blr, also with authentication */
}

#endif
