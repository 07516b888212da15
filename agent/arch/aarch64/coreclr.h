/* What the CoreCLR plugin knows of arm64. */
#ifndef AGENT_ARCH_AARCH64_CORECLR_H
#define AGENT_ARCH_AARCH64_CORECLR_H

#include <stdint.h>

/* The start of the CONTEXT of arm64. */
struct register_context {
    uint8_t before[0xf0];
    uint64_t bp;
    uint64_t link;
    uint64_t sp;
};

#endif
