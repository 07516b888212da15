#include "tools/unwind/unwinder.h"

#include "common/code_extras.h"
#include "tools/unwind/walker.h"

enum {
    USUAL_STACK = 4 << 10,
    CACHE_LINE = 64,
};

/* Whether native code with `rule` has returned into a fault rather than behind a call. */
static bool resume_at_fault(struct walker *walker, const struct rule *rule)
{
    if (rule->type != RULE_STEP || rule->is_inferred)
        return false;
    const struct found_rule *found =
        rules_find(walker->rules, walker->process, walker->registers->values[walker->arch->pc]);
    if (!found || !found->rule.is_inferred)
        return false;
    found =
        rules_find(walker->rules, walker->process, walker->registers->values[walker->arch->pc] - 1);
    struct cursor stack = walker->stack;
    cursor_seek(&stack,
                walker->registers->values[walker->arch->stack_pointer] - walker->stack_start);
    return walker->arch->resume_at_fault(rule, stack, found && found->call == CALL_ABSENT,
                                         walker->registers);
}

static bool lacks_call(const struct found_rule *found, bool came_by_frame_pointer)
{
    if (found->call == CALL_ABSENT_IN_CHAIN)
        return !came_by_frame_pointer;
    return found->call == CALL_ABSENT && found->rule.type != RULE_SIGNAL;
}

/* What stands for an interpreter's frame in the chain: the place in the bytecode that it points to,
 * plus one, or failing that its return address. Slots below the stack pointer are not filled yet.
 */
static uint64_t address_in_bytecode(struct walker *walker, uint64_t return_address)
{
    const struct jit_map *map = &walker->process->jit;
    const struct jit_code *code = jit_map_find(map, return_address - 1);
    if (!code || !is_known(walker->registers, walker->arch->frame_pointer))
        return return_address;
    struct cursor slots = code_extra(code->extras, EXTRA_INTERPRETER);
    int32_t pointer_slot = (int32_t)cursor_u32(&slots);
    int32_t index_slot = (int32_t)cursor_u32(&slots);
    uint64_t frame = walker->registers->values[walker->arch->frame_pointer];
    uint64_t pointer;
    uint64_t index = 0;
    uint64_t top = walker->registers->values[walker->arch->stack_pointer];
    if (slots.failed || plus(frame, SMALLER(pointer_slot, index_slot)) < top ||
        !walker_read_word(walker, plus(frame, pointer_slot), &pointer) ||
        (index_slot && !walker_read_word(walker, plus(frame, index_slot), &index)))
        return return_address;
    uint64_t place = plus(pointer, (int32_t)index);
    code = jit_map_find(map, place);
    return code && code->flags & JITAGENT_CODE_BYTECODE ? place + 1 : return_address;
}

static bool meets_chain(const struct walker *walker, const struct rule *rule)
{
    const struct arch *arch = walker->arch;
    const struct registers *registers = walker->registers;
    return cursor_left(&walker->chain.returns) && is_known(registers, arch->frame_pointer) &&
           registers->values[arch->frame_pointer] == walker->chain.link &&
           walker->chain.link >= registers->values[arch->stack_pointer] &&
           frame_is_linked(arch, rule);
}

/* From here on only return addresses are known, and nothing of where the frames lie. */
static enum stack_end walk_chain(struct walker *walker, struct walk *walk)
{
    walk->used_chain = true;
    walker->missed = LARGER(walker->missed, walker->chain.link + sizeof(uint64_t));
    while (cursor_left(&walker->chain.returns) && walk->count < MOST_FRAMES) {
        uint64_t pc = cursor_u64(&walker->chain.returns) & walker->code_address_mask;
        const struct found_rule *found = rules_find(walker->rules, walker->process, pc - 1);
        if (!found || found->rule.type == RULE_SIGNAL || lacks_call(found, true))
            break;
        walk->addresses[walk->count++] = pc;
        if (found->rule.type == RULE_ROOT)
            return STACK_WHOLE;
        if (!frame_is_linked(walker->arch, &found->rule))
            break;
    }
    return STACK_TOO_DEEP;
}

static bool returns_from_signal(const struct walker *walker, uint64_t address)
{
    const struct found_rule *found = rules_find(walker->rules, walker->process, address);
    return found && found->rule.type == RULE_SIGNAL;
}

static enum stack_end walk_frames(struct walker *walker, struct walk *walk)
{
    const struct arch *arch = walker->arch;
    bool was_interrupted = true;
    bool needs_call = false;
    bool came_by_frame_pointer = false;
    bool has_left_copy = false;
    while (walk->count < MOST_FRAMES) {
        uint64_t pc = walker->registers->values[arch->pc];
        const struct found_rule *found =
            rules_find(walker->rules, walker->process, pc - !was_interrupted);
        if (!found && walk->count == 0) {
            walk->addresses[walk->count++] = pc;
            return STACK_UNMAPPED_CODE;
        }
        if (!found || (needs_call && lacks_call(found, came_by_frame_pointer)))
            return STACK_BAD_RETURN_ADDRESS;
        struct rule rule =
            walker->has_lower_bound ? rule_by_frame_pointer(arch, found->rule) : found->rule;
        bool is_exact = was_interrupted || rule.type == RULE_SIGNAL;
        walk->addresses[walk->count] = pc + (is_exact && walk->count > 0);
        bool has_own_frame = rule.type == RULE_STEP && rule.cfa_register == arch->frame_pointer;
        if (found->is_interpreter && (!is_exact || has_own_frame))
            walk->addresses[walk->count] =
                address_in_bytecode(walker, pc + is_exact) - (is_exact && walk->count == 0);
        if (walk->count == 0 && rule.type == RULE_SIGNAL && !returns_from_signal(walker, pc + 1))
            walk->addresses[0]--; /* it is in the system call, behind which other code may start */
        walk->count++;
        if (rule.type == RULE_ROOT)
            return STACK_WHOLE;
        if (has_left_copy)
            return STACK_ON_SIGNAL_STACK;
        if (meets_chain(walker, &rule))
            return walk_chain(walker, walk);
        has_left_copy =
            rule.type == RULE_SIGNAL &&
            arch->signal_switched_stacks(walker_stack_above(walker),
                                         walker->registers->values[arch->stack_pointer]);
        enum stack_end problem =
            walker->stack.size ? walker_step_out(walker, &rule, was_interrupted) : STACK_NOT_COPIED;
        if (problem != STACK_WHOLE)
            return problem;
        was_interrupted = rule.type == RULE_SIGNAL;
        came_by_frame_pointer = has_own_frame;
        walker->has_lower_bound &= !was_interrupted;
        needs_call =
            rule.type == RULE_STEP ? rule.is_inferred || walker->has_lower_bound : !was_interrupted;
        was_interrupted = was_interrupted || resume_at_fault(walker, &rule);
    }
    return STACK_TOO_DEEP;
}

/* A signature takes the bits that the kernel's size of address space leaves free. */
uint64_t unwind_code_address_mask(const struct arch *arch, const struct process *process,
                                  uint64_t pc)
{
    return UINT64_MAX >>
           __builtin_clzll(arch->code_address_mask | range_map_end(&process->mappings) | pc);
}

static void unwind_with_chain(struct rules *rules, const struct process *process,
                              struct registers *registers, struct cursor stack,
                              struct frame_chain chain, struct walk *walk)
{
    const struct arch *arch = rules_arch(rules);
    struct walker walker = {
        .arch = arch,
        .rules = rules,
        .process = process,
        .registers = registers,
        .stack = stack,
        .stack_start = registers->values[arch->stack_pointer],
        .code_address_mask = unwind_code_address_mask(arch, process, registers->values[arch->pc]),
        .chain = chain,
    };
    walk->used_chain = false;
    walk->count = 0;
    walk->end = walk_frames(&walker, walk);
    walk->stack_start = walker.stack_start;
    walk->missed = walker.missed;
}

void unwind(struct rules *rules, const struct process *process, struct registers *registers,
            struct cursor stack, struct walk *walk)
{
    unwind_with_chain(rules, process, registers, stack, (struct frame_chain){0}, walk);
}

void unwind_sample(struct rules *rules, const struct process *process,
                   const struct perf_sample *sample, struct walk *walk)
{
    const struct arch *arch = rules_arch(rules);
    struct registers registers = {0};
    /* The copy has long left the cache, and a walk would wait for one frame after the other. */
    for (size_t at = 0; at < SMALLER(sample->stack.size, USUAL_STACK); at += CACHE_LINE)
        __builtin_prefetch(sample->stack.data + at);
    if (arch->registers_of_sample(sample, &registers)) {
        unwind_with_chain(rules, process, &registers, sample->stack,
                          frame_chain_beyond_copy(arch, sample->chain, &registers, sample->stack),
                          walk);
        return;
    }
    /* A kernel thread has no user stack to miss. */
    walk->count = 0;
    walk->end =
        sample->register_abi == PERF_SAMPLE_REGS_ABI_NONE ? STACK_WHOLE : STACK_OTHER_ARCHITECTURE;
}

void unwind_add_caller_of_leaf(struct rules *rules, const struct process *process,
                               const struct perf_sample *sample, struct walk *walk)
{
    const struct arch *arch = rules_arch(rules);
    struct registers registers = {0};
    arch->registers_of_sample(sample, &registers);
    if (!walk->count || walk->count >= MOST_FRAMES || arch->link_register == NO_REGISTER ||
        !is_known(&registers, arch->link_register))
        return;
    const struct found_rule *found = rules_find(rules, process, walk->addresses[0]);
    if (!found || !rule_is_of_leaf(arch, &found->rule))
        return;
    memmove(walk->addresses + 2, walk->addresses + 1, (walk->count++ - 1) * sizeof(uint64_t));
    walk->addresses[1] = registers.values[arch->link_register] &
                         unwind_code_address_mask(arch, process, walk->addresses[0]);
}
