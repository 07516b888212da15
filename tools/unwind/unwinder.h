/* Walks a copy of a thread's stack from its registers to its root. */
#ifndef TOOLS_UNWIND_UNWINDER_H
#define TOOLS_UNWIND_UNWINDER_H

#include "tools/arch/arch.h"
#include "tools/formats/stack_end.h"
#include "tools/unwind/rules.h"

/* More than fit into the largest copy that the kernel makes, at sixteen bytes a frame. */
enum {
    MOST_FRAMES = 4200
};

/* As in perf's call chains: first the sampled instruction, then return addresses. An instruction
 * that a signal interrupted is given plus one, so that every caller is at its address less one. */
struct walk {
    uint64_t addresses[MOST_FRAMES + 1]; /* with room for a trace's mark of the end */
    size_t count;
    enum stack_end end;
    uint64_t stack_start; /* the address of the copy */
    uint64_t missed;      /* of the highest word that was looked for outside it, or 0 */
    bool used_chain;      /* it went on beyond the copy, by the kernel's frame pointers */
};

/* `stack` holds the bytes from the stack pointer up. */
void unwind(struct rules *rules, const struct process *process, struct registers *registers,
            struct cursor stack, struct walk *walk);

/* The user stack of a sample with registers and a stack copy, and perhaps the kernel's chain. */
void unwind_sample(struct rules *rules, const struct process *process,
                   const struct perf_sample *sample, struct walk *walk);

/* `walk` holds the kernel's chain of a sample that has no stack copy. A leaf's caller is missing
 * from that, so stock perf samples the link register as well. */
void unwind_add_caller_of_leaf(struct rules *rules, const struct process *process,
                               const struct perf_sample *sample, struct walk *walk);

/* Takes the signature off a return address of a process that runs at `pc`. */
uint64_t unwind_code_address_mask(const struct arch *arch, const struct process *process,
                                  uint64_t pc);

/* Whether the return address is still in the link register. */
static inline bool rule_is_of_leaf(const struct arch *arch, const struct rule *rule)
{
    struct saved address = rule->saved[TRACKED_RETURN_ADDRESS];
    return rule->type == RULE_STEP && address.how == SAVED_IN_REGISTER &&
           address.base == arch->link_register;
}

#endif
