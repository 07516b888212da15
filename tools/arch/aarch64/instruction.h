/* Decodes as much of an A64 instruction as unwinding needs: where control goes, and what it does to
 * the general registers. */
#ifndef TOOLS_ARCH_AARCH64_INSTRUCTION_H
#define TOOLS_ARCH_AARCH64_INSTRUCTION_H

#include "tools/arch/arch.h"

/* DWARF, perf and the instructions all number the registers alike. */
enum {
    A64_BASE = 19,
    A64_FRAME = 29,
    A64_LINK = 30,
    A64_STACK = 31,
    A64_PC = 32,
    A64_REGISTER_COUNT = 33,
    A64_NONE = A64_PC, /* in an instruction: the zero register, a vector register, or none */
};

enum {
    A64_INSTRUCTION_SIZE = 4,
    A64_WORD = 8,
};

enum a64_effect {
    A64_NOTHING,
    A64_PADDING,
    A64_CLOBBER,  /* of `first` and `second` */
    A64_SET,      /* first = constant */
    A64_INSERT,   /* the 16 bits of `first` from `shift` on = constant */
    A64_COPY,     /* first = base + constant */
    A64_ADD,      /* first = base + (second << shift) */
    A64_SUBTRACT, /* first = base - (second << shift) */
    A64_LOAD,     /* of the words `first` and `second`, from base + constant */
    A64_STORE,
};

struct a64_instruction {
    uint8_t flow;
    uint8_t effect;
    uint8_t first;
    uint8_t second;
    uint8_t base; /* also what an indirect jump, call or return goes through */
    uint8_t shift;
    int32_t step;     /* what is added to `base` afterwards */
    int32_t distance; /* from its end, also of a direct call */
    int64_t constant;
};

/* False if the word belongs to no group of instructions. */
bool a64_decode(struct a64_instruction *instruction, uint32_t word);

/* The same for the word at `offset`; false as well if `code` ends before that does. */
bool a64_decode_at(struct a64_instruction *instruction, struct cursor code, uint64_t offset);

static inline uint32_t a64_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static inline int32_t a64_signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    uint32_t sign = 1U << (count - 1);
    return (int32_t)(a64_bits(word, lowest, count) ^ sign) - (int32_t)sign;
}

#endif
