/* The numbers of x86-64. */
#ifndef AGENT_ARCH_X86_64_MACHINE_H
#define AGENT_ARCH_X86_64_MACHINE_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"

enum {
    ARCH_ELF_MACHINE = EM_X86_64,
    ARCH_SAMPLED_REGISTER_COUNT = 17, /* the bits of `sampled_registers` in the tools' struct */
};

enum {
    RELOCATION_JUMP_SLOT = R_X86_64_JUMP_SLOT,
    RELOCATION_GLOBAL_DATA = R_X86_64_GLOB_DAT,
    RELOCATION_ABSOLUTE_64 = R_X86_64_64,
    RELOCATION_ABSOLUTE_32 = R_X86_64_32,
    RELOCATION_RELATIVE_64 = R_X86_64_PC64,
    RELOCATION_RELATIVE_32 = R_X86_64_PC32,
};

enum {
    LONGEST_CALL = 7,
    /* In bytes from where a frame pointer points, which is at the caller's. */
    LINK_TO_RETURN_ADDRESS = 8,
};

/* Whether there is another frame between the one whose frame pointer is `link` and the one whose
 * stack pointer is `sp`. A frame ends two words above where its frame pointer points. */
static inline bool has_caller_below(uint64_t link, uint64_t callers_link, uint64_t sp)
{
    (void)callers_link;
    return link + 16 < sp;
}

static inline uint64_t without_signature(uint64_t address)
{
    return address;
}

/* `ip` is in code that can be read. Bytes that only look like a call pass too. */
static inline bool follows_call(uint64_t ip)
{
    const uint8_t *after = (const uint8_t *)ip;
    bool is_call = after[-5] == 0xe8;
    for (int length = 2; length <= LONGEST_CALL; length++)
        is_call |= after[-length] == 0xff && (after[1 - length] & 0x38) == 0x10;
    return is_call;
}

#endif
