/* What the CoreCLR plugin knows of x86-64. */
#ifndef AGENT_ARCH_X86_64_CORECLR_H
#define AGENT_ARCH_X86_64_CORECLR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The start of the CONTEXT of x86-64. */
struct register_context {
    uint8_t before[0x98];
    uint64_t sp;
    uint64_t bp;
};

static inline bool starts_like_osr_code(const void *code, size_t size)
{
    /* mov rax, [rbp]; push rax: OSR code links its frame to the one that it takes over. */
    static const uint8_t osr_entry[] = {0x48, 0x8b, 0x45, 0x00, 0x50};
    return size > sizeof osr_entry && memcmp(code, osr_entry, sizeof osr_entry) == 0;
}

#endif
