/* Decodes as much of an x86-64 instruction as unwinding needs: its length, where control goes, and
 * what it does to the registers that hold a frame.
 *
 * This is not left to capstone, which cannot decode all the AVX-512 that .NET emits and is some
 * twenty times too slow to follow every sampled method from end to end. */
#ifndef TOOLS_ARCH_X86_64_INSTRUCTION_H
#define TOOLS_ARCH_X86_64_INSTRUCTION_H

#include "tools/arch/arch.h"

/* Registers go by their numbers in the instruction encoding. */
enum {
    ENCODED_RSP = 4,
    ENCODED_RBP = 5,
    ENCODED_NONE = 16,
};

enum effect {
    EFFECT_NONE,
    EFFECT_PADDING,
    EFFECT_PUSH,    /* of `source` */
    EFFECT_POP,     /* into `target` */
    EFFECT_COPY,    /* target = source + constant */
    EFFECT_CLOBBER, /* of `target` */
    EFFECT_STORE,   /* *(target + constant) = source */
    EFFECT_LEAVE,
};

struct x86_instruction {
    uint8_t length;
    uint8_t flow;
    uint8_t effect;
    uint8_t target;
    uint8_t source;
    int32_t constant;
    int32_t distance; /* also of a direct call */
};

/* False if the bytes are no instruction or end inside it. */
bool x86_decode(struct x86_instruction *instruction, const uint8_t *bytes, size_t size);

#endif
