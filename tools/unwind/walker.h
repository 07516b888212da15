/* The state of one walk, and the step from a frame to its caller. */
#ifndef TOOLS_UNWIND_WALKER_H
#define TOOLS_UNWIND_WALKER_H

#include "tools/formats/stack_end.h"
#include "tools/unwind/frame_chain.h"
#include "tools/unwind/rules.h"

struct walker {
    const struct arch *arch;
    struct rules *rules;
    const struct process *process;
    struct registers *registers;
    struct cursor stack;
    uint64_t stack_start;
    uint64_t code_address_mask;
    struct frame_chain chain;
    uint64_t missed;      /* see `struct walk` */
    bool has_lower_bound; /* the frame may start higher than the stack pointer says */
};

static inline bool is_known(const struct registers *registers, unsigned number)
{
    return registers->known >> number & 1;
}

static inline uint64_t plus(uint64_t address, int32_t offset)
{
    return address + (uint64_t)(int64_t)offset;
}

bool walker_read_word(struct walker *walker, uint64_t address, uint64_t *word);

/* The copy from the stack pointer up. */
struct cursor walker_stack_above(const struct walker *walker);

/* Returns STACK_WHOLE when the registers have become the caller's. */
enum stack_end walker_step_out(struct walker *walker, const struct rule *rule,
                               bool was_interrupted);

#endif
