/* Runs instructions without knowing what the registers hold: each value is told in terms of the
 * registers as they were at the start. Of memory, only what holds a frame together is kept. */
#ifndef TOOLS_ARCH_AARCH64_SYMBOLIC_H
#define TOOLS_ARCH_AARCH64_SYMBOLIC_H

#include "tools/arch/aarch64/instruction.h"

enum a64_form {
    A64_UNKNOWN,
    A64_NUMBER, /* the offset alone */
    A64_SUM,    /* register `base` plus the offset */
    A64_STORED, /* the word that was there */
};

struct a64_value {
    uint8_t form;
    uint8_t base;
    int32_t offset;
};

enum {
    A64_MOST_SLOTS = 6
};

struct a64_state {
    struct a64_value registers[A64_NONE + 1];
    struct a64_slot {
        struct a64_value address;
        struct a64_value content;
    } slots[A64_MOST_SLOTS]; /* the oldest first */
    unsigned slot_count;
};

static inline struct a64_value a64_sum(unsigned base, int32_t offset)
{
    return (struct a64_value){A64_SUM, (uint8_t)base, offset};
}

static inline bool a64_equal(struct a64_value a, struct a64_value b)
{
    return a.form == b.form && a.base == b.base && a.offset == b.offset;
}

void a64_state_init(struct a64_state *state);

/* A call is stepped over. */
void a64_execute(struct a64_state *state, const struct a64_instruction *instruction);

#endif
