#include "tools/arch/aarch64/symbolic.h"

enum {
    LARGEST_OFFSET = 1 << 28,
    FIRST_PRESERVED = 19,
};

static const struct a64_value unknown = {A64_UNKNOWN, 0, 0};
static const struct a64_value zero = {A64_NUMBER, 0, 0};

void a64_state_init(struct a64_state *state)
{
    *state = (struct a64_state){0};
    for (unsigned number = 0; number < A64_NONE; number++)
        state->registers[number] = a64_sum(number, 0);
    state->registers[A64_NONE] = zero;
}

static bool is_small(int64_t number)
{
    return number >= -LARGEST_OFFSET && number <= LARGEST_OFFSET;
}

static struct a64_value plus(struct a64_value value, int64_t amount)
{
    if ((value.form != A64_NUMBER && value.form != A64_SUM) || !is_small(amount) ||
        !is_small(value.offset + amount))
        return unknown;
    value.offset += (int32_t)amount;
    return value;
}

static void free_slots_below(struct a64_state *state, struct a64_value top)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < state->slot_count; i++) {
        struct a64_value address = state->slots[i].address;
        if (top.form != A64_SUM || address.base != top.base || address.offset >= top.offset)
            state->slots[kept++] = state->slots[i];
    }
    state->slot_count = kept;
}

static void assign(struct a64_state *state, unsigned number, struct a64_value value)
{
    if (number != A64_NONE)
        state->registers[number] = value;
    if (number == A64_STACK)
        free_slots_below(state, value);
}

static struct a64_value load(const struct a64_state *state, struct a64_value address)
{
    if (address.form != A64_SUM)
        return unknown;
    for (unsigned i = state->slot_count; i-- > 0;) {
        if (a64_equal(state->slots[i].address, address))
            return state->slots[i].content;
    }
    return (struct a64_value){A64_STORED, address.base, address.offset};
}

/* What is written over a saved return address takes its part, so other stores change nothing. */
static void store(struct a64_state *state, struct a64_value address, unsigned number)
{
    struct a64_value value = state->registers[number];
    bool holds_frame = value.form == A64_SUM && (number == A64_FRAME || value.base == A64_LINK);
    bool is_on_stack =
        address.form == A64_SUM && (address.base == A64_STACK || address.base == A64_FRAME);
    if (holds_frame && is_on_stack && state->slot_count < A64_MOST_SLOTS)
        state->slots[state->slot_count++] = (struct a64_slot){address, value};
}

static struct a64_value inserted(struct a64_value value, const struct a64_instruction *instruction)
{
    uint64_t others = (uint64_t)(int64_t)value.offset & ~(UINT64_C(0xffff) << instruction->shift);
    uint64_t whole = others | (uint64_t)instruction->constant << instruction->shift;
    return value.form == A64_NUMBER ? plus(zero, (int64_t)whole) : unknown;
}

static struct a64_value combined(const struct a64_state *state,
                                 const struct a64_instruction *instruction)
{
    struct a64_value other = state->registers[instruction->second];
    if (other.form != A64_NUMBER || instruction->shift >= 32)
        return unknown;
    int64_t amount = other.offset * (INT64_C(1) << instruction->shift);
    return plus(state->registers[instruction->base],
                instruction->effect == A64_ADD ? amount : -amount);
}

static void apply_effect(struct a64_state *state, const struct a64_instruction *instruction)
{
    unsigned first = instruction->first;
    struct a64_value base = state->registers[instruction->base];
    struct a64_value sum = plus(base, instruction->constant);
    switch (instruction->effect) {
    case A64_CLOBBER:
        assign(state, first, unknown);
        assign(state, instruction->second, unknown);
        break;
    case A64_SET: assign(state, first, plus(zero, instruction->constant)); break;
    case A64_INSERT: assign(state, first, inserted(state->registers[first], instruction)); break;
    case A64_COPY: assign(state, first, instruction->constant ? sum : base); break;
    case A64_ADD:
    case A64_SUBTRACT: assign(state, first, combined(state, instruction)); break;
    case A64_LOAD:
        assign(state, first, load(state, sum));
        assign(state, instruction->second, load(state, plus(sum, A64_WORD)));
        break;
    case A64_STORE:
        store(state, sum, first);
        store(state, plus(sum, A64_WORD), instruction->second);
        break;
    default: break;
    }
}

void a64_execute(struct a64_state *state, const struct a64_instruction *instruction)
{
    apply_effect(state, instruction);
    if (instruction->step)
        assign(state, instruction->base,
               plus(state->registers[instruction->base], instruction->step));
    if (instruction->flow != FLOW_CALL)
        return;
    for (unsigned number = 0; number < FIRST_PRESERVED; number++)
        state->registers[number] = unknown;
    state->registers[A64_LINK] = unknown;
}
