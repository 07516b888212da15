#include "tools/arch/aarch64/frame.h"

static int32_t depth_of(struct a64_value value)
{
    return value.form == A64_SUM && value.base == A64_STACK ? -value.offset : A64_NO_DEPTH;
}

static struct a64_place register_with(const struct a64_state *state, unsigned original)
{
    struct a64_value wanted = a64_sum(original, 0);
    if (a64_equal(state->registers[original], wanted))
        return (struct a64_place){0, SAVED_IN_REGISTER, (uint16_t)original};
    for (unsigned number = 0; number < A64_STACK; number++) {
        if (a64_equal(state->registers[number], wanted))
            return (struct a64_place){0, SAVED_IN_REGISTER, (uint16_t)number};
    }
    return (struct a64_place){.how = SAVED_LOST};
}

/* A slot is preferred, since another way to the same instruction may have used the register. */
static struct a64_place place_of(const struct a64_state *state, unsigned original)
{
    for (unsigned i = 0; i < state->slot_count; i++) {
        const struct a64_slot *slot = &state->slots[i];
        if (a64_equal(slot->content, a64_sum(original, 0)) && slot->address.base == A64_STACK)
            return (struct a64_place){slot->address.offset, SAVED_AT_CFA, 0};
    }
    return register_with(state, original);
}

struct a64_frame a64_frame_of(const struct a64_state *state)
{
    struct a64_frame frame = {depth_of(state->registers[A64_STACK]),
                              depth_of(state->registers[A64_FRAME]), place_of(state, A64_LINK),
                              place_of(state, A64_FRAME)};
    /* Anywhere but at its own saved value, x29 is an ordinary register. */
    bool is_linked = frame.frame_pointer.how == SAVED_AT_CFA &&
                     frame.pointer_depth == -frame.frame_pointer.offset;
    if (!is_linked && frame.stack_depth != A64_NO_DEPTH)
        frame.pointer_depth = A64_NO_DEPTH;
    if (frame.pointer_depth == A64_NO_DEPTH && frame.stack_depth == A64_NO_DEPTH) {
        frame.return_address = register_with(state, A64_LINK);
        frame.frame_pointer = register_with(state, A64_FRAME);
    }
    return frame;
}

static struct saved saved_of(struct a64_place place)
{
    bool is_unchanged = place.how == SAVED_IN_REGISTER && place.base == A64_FRAME;
    return is_unchanged ? (struct saved){.how = SAVED_UNCHANGED}
                        : (struct saved){place.offset, (uint8_t)place.how, (uint8_t)place.base};
}

struct rule a64_frame_rule(const struct a64_frame *frame, bool is_exact)
{
    bool has_pointer = frame->pointer_depth != A64_NO_DEPTH;
    int32_t depth = has_pointer ? frame->pointer_depth : frame->stack_depth;
    struct rule rule = {
        .type = RULE_STEP,
        .is_inferred = true,
        .cfa_is_lower_bound = !is_exact || depth < 0,
        .cfa_register = has_pointer ? A64_FRAME : A64_STACK,
        .cfa_offset = depth < 0 ? 0 : depth,
        .saved[TRACKED_RETURN_ADDRESS] = saved_of(frame->return_address),
        .saved[TRACKED_FRAME_POINTER] = saved_of(frame->frame_pointer),
        .saved[TRACKED_BASE_POINTER].how = SAVED_LOST,
    };
    enum saved_how how = rule.saved[TRACKED_RETURN_ADDRESS].how;
    bool is_usable = how == SAVED_IN_REGISTER || (how == SAVED_AT_CFA && depth >= 0);
    return is_usable ? rule : (struct rule){.type = RULE_NONE};
}
