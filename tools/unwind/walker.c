#include "tools/unwind/walker.h"

enum {
    MOST_STUB_PUSHES = 3,
};

bool walker_read_word(struct walker *walker, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - walker->stack_start;
    if (offset >= walker->stack.size || walker->stack.size - offset < sizeof *word) {
        walker->missed = LARGER(walker->missed, address);
        return false;
    }
    memcpy(word, walker->stack.data + offset, sizeof *word);
    return true;
}

struct cursor walker_stack_above(const struct walker *walker)
{
    return cursor_from(&walker->stack, walker->registers->values[walker->arch->stack_pointer] -
                                           walker->stack_start);
}

static bool restore(struct walker *walker, struct saved saved, unsigned number, uint64_t cfa,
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
            return walker_read_word(walker, slot, value);
    }
    *value = registers->values[number];
    return is_known(registers, number);
}

/* Returns STACK_WHOLE when the registers have become the caller's. */
static enum stack_end step(struct walker *walker, const struct rule *rule)
{
    const struct arch *arch = walker->arch;
    struct registers *registers = walker->registers;
    if (!is_known(registers, rule->cfa_register) ||
        (rule->cfa_scale && !is_known(registers, rule->cfa_index)))
        return STACK_UNKNOWN_REGISTER;
    uint64_t cfa = plus(registers->values[rule->cfa_register], rule->cfa_offset) +
                   registers->values[rule->cfa_index] * rule->cfa_scale;
    if (rule->cfa_is_indirect && !walker_read_word(walker, cfa, &cfa))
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
    walker->has_lower_bound =
        rule->cfa_is_lower_bound ||
        (walker->has_lower_bound && rule->cfa_register == arch->stack_pointer);
    return STACK_WHOLE;
}

/* A stub pushes a few words at most, and none of them points behind a call. */
static enum stack_end step_out_of_stub(struct walker *walker)
{
    if (walker->arch->link_register != NO_REGISTER) {
        struct rule rule = walker->arch->frameless_rule(0);
        return step(walker, &rule);
    }
    uint64_t top = walker->registers->values[walker->arch->stack_pointer];
    for (unsigned pushes = 0; pushes <= MOST_STUB_PUSHES; pushes++) {
        uint64_t word;
        if (!walker_read_word(walker, top + pushes * sizeof word, &word))
            break;
        const struct found_rule *caller = rules_find(walker->rules, walker->process, word - 1);
        if (caller && caller->call == CALL_SEEN) {
            struct rule rule = walker->arch->frameless_rule(pushes);
            return step(walker, &rule);
        }
    }
    return STACK_NO_RULE;
}

static enum stack_end step_by_frame_pointer(struct walker *walker)
{
    struct rule rule = walker->arch->frame_pointer_rule();
    return step(walker, &rule) == STACK_WHOLE ? STACK_WHOLE : STACK_NO_RULE;
}

/* Of code that we cannot read. It has linked no frame if the link register points behind a call in
 * other code, and the frame pointer does not lead there too. */
static bool is_in_leaf(struct walker *walker)
{
    const struct arch *arch = walker->arch;
    const uint64_t *values = walker->registers->values;
    if (arch->link_register == NO_REGISTER || !is_known(walker->registers, arch->link_register))
        return false;
    uint64_t link = values[arch->link_register] & walker->code_address_mask;
    const struct found_rule *caller = rules_find(walker->rules, walker->process, link - 1);
    const struct jit_map *map = &walker->process->jit;
    uint64_t linked = 0;
    walker_read_word(walker, values[arch->frame_pointer] + sizeof linked, &linked);
    return caller && caller->call == CALL_SEEN && (linked & walker->code_address_mask) != link &&
           caller->rule.type == RULE_STEP &&
           (!caller->rule.is_inferred ||
            jit_map_find(map, link - 1) != jit_map_find(map, values[arch->pc]));
}

static enum stack_end step_out_of_leaf(struct walker *walker)
{
    struct rule rule = walker->arch->frameless_rule(0);
    rule.cfa_is_lower_bound = true;
    return step(walker, &rule);
}

enum stack_end walker_step_out(struct walker *walker, const struct rule *rule, bool was_interrupted)
{
    struct registers *registers = walker->registers;
    switch (rule->type) {
    case RULE_STEP: return step(walker, rule);
    case RULE_UNREADABLE: return STACK_FILE_UNREADABLE;
    case RULE_FRAME_POINTER:
        return is_in_leaf(walker) ? step_out_of_leaf(walker) : step_by_frame_pointer(walker);
    case RULE_STUB: /* what makes calls is no stub, but a method that was not logged */
        return was_interrupted && step_out_of_stub(walker) == STACK_WHOLE
                   ? STACK_WHOLE
                   : step_by_frame_pointer(walker);
    case RULE_SIGNAL:
        return walker->arch->registers_of_signal_frame(walker_stack_above(walker), registers)
                   ? STACK_WHOLE
                   : STACK_TOO_DEEP;
    default: return STACK_NO_RULE;
    }
}
