/* What the CoreCLR plugin knows of x86-64. */
#ifndef AGENT_ARCH_X86_64_CORECLR_H
#define AGENT_ARCH_X86_64_CORECLR_H

#include <stdint.h>

/* The start of the CONTEXT of x86-64. */
struct register_context {
    uint8_t before[0x98];
    uint64_t sp;
    uint64_t bp;
};

#endif
