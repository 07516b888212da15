/* A symbolic run from any instruction to a return tells where the caller's registers are. */
#include "tools/arch/aarch64/arch.h"
#include "tools/arch/aarch64/symbolic.h"
#include "tools/base/memory.h"

enum {
    MOST_INSTRUCTIONS = 8192,
    /* Linkers keep these two for the jumps of PLT entries and veneers. */
    FIRST_VENEER_REGISTER = 16,
    LAST_VENEER_REGISTER = 17,
    LONGEST_VENEER = 6,
};

struct path {
    size_t at;
    struct a64_state state;
};

static struct saved saved_of(struct a64_value value, struct a64_value cfa)
{
    if (value.form == A64_STORED && value.base == cfa.base)
        return (struct saved){value.offset - cfa.offset, SAVED_AT_CFA, 0};
    if (value.form == A64_STORED)
        return (struct saved){value.offset, SAVED_AT_REGISTER, value.base};
    if (value.form != A64_SUM || value.offset)
        return (struct saved){.how = SAVED_LOST};
    return value.base == A64_FRAME ? (struct saved){.how = SAVED_UNCHANGED}
                                   : (struct saved){0, SAVED_IN_REGISTER, value.base};
}

static struct rule rule_at_return(const struct a64_state *state, unsigned through)
{
    struct a64_value address = state->registers[through];
    struct a64_value cfa = state->registers[A64_STACK];
    /* Behind a call that never returns, the run may have gone through another function. */
    if (address.form == A64_STORED && address.base == A64_STACK && address.offset < 0)
        return (struct rule){.type = RULE_NONE};
    bool is_exact = cfa.form == A64_SUM;
    /* V8 also frees as many arguments as there were. */
    if (!is_exact)
        cfa = address.form == A64_STORED ? a64_sum(address.base, address.offset + A64_WORD)
                                         : a64_sum(A64_STACK, 0);
    struct rule rule = {
        .type = RULE_STEP,
        .is_inferred = true,
        .cfa_is_lower_bound = !is_exact,
        .cfa_register = cfa.base,
        .cfa_offset = cfa.offset,
        .saved[TRACKED_RETURN_ADDRESS] = saved_of(address, cfa),
        .saved[TRACKED_FRAME_POINTER] = saved_of(state->registers[A64_FRAME], cfa),
        .saved[TRACKED_BASE_POINTER].how = SAVED_LOST,
    };
    bool is_usable = cfa.offset >= 0 && rule.saved[TRACKED_RETURN_ADDRESS].how > SAVED_LOST;
    return is_usable ? rule : (struct rule){.type = RULE_NONE};
}

static struct rule rule_behind(const struct a64_state *state,
                               const struct a64_instruction *instruction, unsigned count)
{
    if (instruction->flow == FLOW_RETURN)
        return rule_at_return(state, instruction->base);
    bool is_veneer = instruction->flow == FLOW_INDIRECT_JUMP && count < LONGEST_VENEER &&
                     instruction->base >= FIRST_VENEER_REGISTER &&
                     instruction->base <= LAST_VENEER_REGISTER;
    return is_veneer ? rule_at_return(state, A64_LINK) : (struct rule){.type = RULE_NONE};
}

/* The head of a PLT pushes two words for the lazy binder, and jumps there without popping them. */
static bool is_behind_push_of_plt(struct cursor code, size_t start)
{
    const uint32_t push = 0xa9bf7bf0; /* stp x16, x30, [sp, #-16]! */
    const size_t up_to_jump = 4;
    for (size_t back = 1; back <= SMALLER(up_to_jump, start / A64_INSTRUCTION_SIZE); back++) {
        struct cursor earlier = cursor_from(&code, start - back * A64_INSTRUCTION_SIZE);
        if (cursor_u32(&earlier) == push)
            return true;
    }
    return false;
}

/* Branches wait until the straight path has failed, since they are how JITs reach the calls that
 * throw, behind which another function may begin. */
struct rule a64_epilogue_scan_rule(struct cursor code, size_t start)
{
    struct rule rule = {.type = RULE_NONE};
    bool *was_seen = allocate(code.size / A64_INSTRUCTION_SIZE + 1, sizeof *was_seen);
    VECTOR(struct path) waiting = {0};
    struct path path = {.at = start};
    struct a64_instruction instruction;
    a64_state_init(&path.state);
    if (a64_decode_at(&instruction, code, start - A64_INSTRUCTION_SIZE) &&
        instruction.flow == FLOW_CALL)
        path.state.registers[A64_LINK] = (struct a64_value){0};
    for (unsigned count = 0; count < MOST_INSTRUCTIONS && rule.type == RULE_NONE; count++) {
        bool goes_on =
            a64_decode_at(&instruction, code, path.at) && !was_seen[path.at / A64_INSTRUCTION_SIZE];
        if (goes_on) {
            was_seen[path.at / A64_INSTRUCTION_SIZE] = true;
            a64_execute(&path.state, &instruction);
            path.at += A64_INSTRUCTION_SIZE;
            rule = rule_behind(&path.state, &instruction, count);
            if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
                vector_push(&waiting, (struct path){path.at + (size_t)(int64_t)instruction.distance,
                                                    path.state});
            goes_on = instruction.flow <= FLOW_BRANCH;
        }
        if (!goes_on && !waiting.count)
            break;
        if (!goes_on)
            path = waiting.items[--waiting.count];
    }
    vector_free(&waiting);
    free(was_seen);
    if (rule.type == RULE_STEP && rule.cfa_register == A64_STACK && !rule.cfa_offset &&
        is_behind_push_of_plt(code, start))
        rule.cfa_offset = 2 * A64_WORD;
    return rule;
}
