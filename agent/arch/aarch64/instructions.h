/* The few instructions of arm64 that code inside a host looks for or writes. */
#ifndef AGENT_ARCH_AARCH64_INSTRUCTIONS_H
#define AGENT_ARCH_AARCH64_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define RETURN 0xd65f03c0U

/* An instruction, with the bits left out that may be anything. */
struct pattern {
    uint32_t bits;
    uint32_t free_bits;
};

enum {
    /* Of the instructions that have these fields. */
    ANY_TARGET = 0x1f,
    ANY_BASE = 0x1f << 5,
    ANY_SECOND_OF_PAIR = 0x1f << 10,
    ANY_PAIR_OFFSET = 0x7f << 15,
    ANY_12_BITS = 0xfff << 10,
};

static inline bool matches(uint32_t instruction, struct pattern pattern)
{
    return (instruction & ~pattern.free_bits) == pattern.bits;
}

enum {
    FAR_JUMP_SIZE = 16
};

/* ldr x16, .+8; br x16. The target's address follows. Any call may lose x16. */
static const uint32_t far_jump[] = {0x58000050, 0xd61f0200};

/* The caller has made the place writable. */
static inline void write_far_jump(void *place, void (*target)(void))
{
    memcpy(place, far_jump, sizeof far_jump);
    memcpy((char *)place + sizeof far_jump, &target, sizeof target);
    __builtin___clear_cache((char *)place, (char *)place + FAR_JUMP_SIZE);
}

#endif
