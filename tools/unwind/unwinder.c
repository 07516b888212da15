#include "tools/unwind/unwinder.h"

#include "common/code_extras.h"
#include "tools/unwind/frame_chain.h"

enum {
    MOST_STUB_PUSHES = 3,
    USUAL_STACK = 4 << 10,
    CACHE_LINE = 64,
};

struct walker {
    const struct arch *arch;
    struct rules *rules;
    const struct process *process;
    struct registers *registers;
    struct cursor stack;
    uint64_t stack_start;
    uint64_t code_address_mask;
    uint64_t *missed;
    struct frame_chain *chain;
    bool *is_above_stack_pointer; /* the frame may start higher than that register says */
};

static bool read_word(const struct walker *walker, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - walker->stack_start;
    if (offset >= walker->stack.size || walker->stack.size - offset < sizeof *word) {
        *walker->missed = LARGER(*walker->missed, address);
        return false;
    }
    memcpy(word, walker->stack.data + offset, sizeof *word);
    return true;
}

static struct cursor stack_above(const struct walker *walker)
{
    return cursor_from(&walker->stack, walker->registers->values[walker->arch->stack_pointer] -
                                           walker->stack_start);
}

static bool is_known(const struct registers *registers, unsigned number)
{
    return registers->known >> number & 1;
}

static uint64_t plus(uint64_t address, int32_t offset)
{
    return address + (uint64_t)(int64_t)offset;
}

static bool restore(const struct walker *walker, struct saved saved, unsigned number, uint64_t cfa,
                    uint64_t *value)
{
    const struct registers *registers = walker->registers;
    if (saved.how == SAVED_LOST || (saved.how > SAVED_AT_CFA && !is_known(registers, saved.base)))
        return false;
    if (saved.how == SAVED_IN_REGISTER) {
        *value = registers->values[saved.base];
        return true;
    }
    if (saved.how != SAVED_UNCHANGED) {
        uint64_t slot =
            plus(saved.how == SAVED_AT_CFA ? cfa : registers->values[saved.base], saved.offset);
        /* In an epilogue, compilers go on naming the slot of a register that is already popped. */
        if (slot >= registers->values[walker->arch->stack_pointer] || number == walker->arch->pc)
            return read_word(walker, slot, value);
    }
    *value = registers->values[number];
    return is_known(registers, number);
}

/* Returns STACK_WHOLE when the registers have become the caller's. */
static enum stack_end step(const struct walker *walker, const struct rule *rule)
{
    const struct arch *arch = walker->arch;
    struct registers *registers = walker->registers;
    if (!is_known(registers, rule->cfa_register) ||
        (rule->cfa_scale && !is_known(registers, rule->cfa_index)))
        return STACK_UNKNOWN_REGISTER;
    uint64_t cfa = plus(registers->values[rule->cfa_register], rule->cfa_offset) +
                   registers->values[rule->cfa_index] * rule->cfa_scale;
    if (rule->cfa_is_indirect && !read_word(walker, cfa, &cfa))
        return STACK_TOO_DEEP;
    cfa = plus(cfa, rule->cfa_addend);
    /* An interpreter may build a frame in what its caller has set aside for operands, so that the
     * stack pointer which it keeps for that caller lies below the frame. */
    struct saved address = rule->saved[TRACKED_RETURN_ADDRESS];
    if (rule->cfa_is_indirect && address.how == SAVED_AT_REGISTER &&
        address.base == rule->cfa_register)
        cfa = LARGER(cfa, plus(registers->values[address.base], address.offset) + sizeof cfa);
    bool pops_nothing = address.how == SAVED_IN_REGISTER;
    if (cfa < registers->values[arch->stack_pointer] + !pops_nothing)
        return STACK_NOT_RISING;

    const unsigned tracked_registers[TRACKED_COUNT] = {arch->pc, arch->frame_pointer,
                                                       arch->base_pointer};
    uint64_t values[TRACKED_COUNT] = {0};
    uint64_t known = UINT64_C(1) << arch->stack_pointer;
    for (size_t i = 0; i < TRACKED_COUNT; i++) {
        if (restore(walker, rule->saved[i], tracked_registers[i], cfa, &values[i]))
            known |= UINT64_C(1) << tracked_registers[i];
    }
    if (!(known >> arch->pc & 1))
        return pops_nothing ? STACK_UNKNOWN_REGISTER : STACK_TOO_DEEP;
    values[TRACKED_RETURN_ADDRESS] &= walker->code_address_mask;
    for (size_t i = 0; i < TRACKED_COUNT; i++)
        registers->values[tracked_registers[i]] = values[i];
    registers->values[arch->stack_pointer] = cfa;
    registers->known = known;
    *walker->is_above_stack_pointer =
        rule->cfa_is_lower_bound ||
        (*walker->is_above_stack_pointer && rule->cfa_register == arch->stack_pointer);
    return STACK_WHOLE;
}

/* A stub pushes a few words at most, and none of them points behind a call. */
static enum stack_end step_out_of_stub(const struct walker *walker)
{
    if (walker->arch->link_register != NO_REGISTER) {
        struct rule rule = walker->arch->frameless_rule(0);
        return step(walker, &rule);
    }
    uint64_t top = walker->registers->values[walker->arch->stack_pointer];
    for (unsigned pushes = 0; pushes <= MOST_STUB_PUSHES; pushes++) {
        uint64_t word;
        if (!read_word(walker, top + pushes * sizeof word, &word))
            break;
        const struct found_rule *caller = rules_find(walker->rules, walker->process, word - 1);
        if (caller && caller->call == CALL_SEEN) {
            struct rule rule = walker->arch->frameless_rule(pushes);
            return step(walker, &rule);
        }
    }
    return STACK_NO_RULE;
}

static enum stack_end step_by_frame_pointer(const struct walker *walker)
{
    struct rule rule = walker->arch->frame_pointer_rule();
    return step(walker, &rule) == STACK_WHOLE ? STACK_WHOLE : STACK_NO_RULE;
}

static enum stack_end step_out(const struct walker *walker, const struct rule *rule,
                               bool was_interrupted)
{
    struct registers *registers = walker->registers;
    switch (rule->type) {
    case RULE_STEP: return step(walker, rule);
    case RULE_UNREADABLE: return STACK_FILE_UNREADABLE;
    case RULE_FRAME_POINTER: return step_by_frame_pointer(walker);
    case RULE_STUB: /* what makes calls is no stub, but a method that was not logged */
        return was_interrupted && step_out_of_stub(walker) == STACK_WHOLE
                   ? STACK_WHOLE
                   : step_by_frame_pointer(walker);
    case RULE_SIGNAL:
        return walker->arch->registers_of_signal_frame(stack_above(walker), registers)
                   ? STACK_WHOLE
                   : STACK_TOO_DEEP;
    default: return STACK_NO_RULE;
    }
}

/* Whether native code with `rule` has returned into a fault rather than behind a call. */
static bool resume_at_fault(const struct walker *walker, const struct rule *rule)
{
    if (rule->type != RULE_STEP || rule->is_inferred)
        return false;
    const struct found_rule *found =
        rules_find(walker->rules, walker->process, walker->registers->values[walker->arch->pc]);
    if (!found || !found->rule.is_inferred)
        return false;
    found =
        rules_find(walker->rules, walker->process, walker->registers->values[walker->arch->pc] - 1);
    return walker->arch->resume_at_fault(rule, stack_above(walker),
                                         found && found->call == CALL_ABSENT, walker->registers);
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
static uint64_t address_in_bytecode(const struct walker *walker, uint64_t return_address)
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
        !read_word(walker, plus(frame, pointer_slot), &pointer) ||
        (index_slot && !read_word(walker, plus(frame, index_slot), &index)))
        return return_address;
    uint64_t place = plus(pointer, (int32_t)index);
    code = jit_map_find(map, place);
    return code && code->flags & JITAGENT_CODE_BYTECODE ? place + 1 : return_address;
}

static bool meets_chain(const struct walker *walker, const struct rule *rule)
{
    const struct arch *arch = walker->arch;
    const struct registers *registers = walker->registers;
    return cursor_left(&walker->chain->returns) && is_known(registers, arch->frame_pointer) &&
           registers->values[arch->frame_pointer] == walker->chain->link &&
           walker->chain->link >= registers->values[arch->stack_pointer] &&
           frame_is_linked(arch, rule);
}

/* From here on only return addresses are known, and nothing of where the frames lie. */
static enum stack_end walk_chain(const struct walker *walker, struct walk *walk)
{
    walk->used_chain = true;
    walk->missed = LARGER(walk->missed, walker->chain->link + sizeof(uint64_t));
    while (cursor_left(&walker->chain->returns) && walk->count < MOST_FRAMES) {
        uint64_t pc = cursor_u64(&walker->chain->returns) & walker->code_address_mask;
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

static enum stack_end walk_frames(const struct walker *walker, struct walk *walk)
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
        struct rule rule = *walker->is_above_stack_pointer
                               ? rule_by_frame_pointer(arch, found->rule)
                               : found->rule;
        bool is_exact = was_interrupted || rule.type == RULE_SIGNAL;
        walk->addresses[walk->count] = pc + (is_exact && walk->count > 0);
        bool has_own_frame = rule.type == RULE_STEP && rule.cfa_register == arch->frame_pointer;
        if (found->is_interpreter && (!is_exact || has_own_frame))
            walk->addresses[walk->count] =
                address_in_bytecode(walker, pc + is_exact) - (is_exact && walk->count == 0);
        walk->count++;
        if (rule.type == RULE_ROOT)
            return STACK_WHOLE;
        if (has_left_copy)
            return STACK_ON_SIGNAL_STACK;
        if (meets_chain(walker, &rule))
            return walk_chain(walker, walk);
        has_left_copy = rule.type == RULE_SIGNAL &&
                        arch->signal_switched_stacks(
                            stack_above(walker), walker->registers->values[arch->stack_pointer]);
        enum stack_end problem =
            walker->stack.size ? step_out(walker, &rule, was_interrupted) : STACK_NOT_COPIED;
        if (problem != STACK_WHOLE)
            return problem;
        was_interrupted = rule.type == RULE_SIGNAL;
        came_by_frame_pointer = has_own_frame;
        *walker->is_above_stack_pointer &= !was_interrupted;
        needs_call = rule.type == RULE_STEP ? rule.is_inferred || *walker->is_above_stack_pointer
                                            : !was_interrupted;
        was_interrupted = was_interrupted || resume_at_fault(walker, &rule);
    }
    return STACK_TOO_DEEP;
}

/* A signature takes the bits that the kernel's size of address space leaves free. */
static uint64_t code_address_mask(const struct arch *arch, const struct process *process,
                                  const struct registers *registers)
{
    uint64_t used =
        arch->code_address_mask | range_map_end(&process->mappings) | registers->values[arch->pc];
    return UINT64_MAX >> __builtin_clzll(used);
}

static void unwind_with_chain(struct rules *rules, const struct process *process,
                              struct registers *registers, struct cursor stack,
                              struct frame_chain chain, struct walk *walk)
{
    const struct arch *arch = rules_arch(rules);
    walk->stack_start = registers->values[arch->stack_pointer];
    walk->missed = 0;
    struct walker walker = {arch,
                            rules,
                            process,
                            registers,
                            stack,
                            walk->stack_start,
                            code_address_mask(arch, process, registers),
                            &walk->missed,
                            &chain,
                            &(bool){false}};
    walk->used_chain = false;
    walk->count = 0;
    walk->end = walk_frames(&walker, walk);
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
