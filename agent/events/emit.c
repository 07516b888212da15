#include "agent/events/emit.h"

#include "agent/events/native_frames.h"

#include <stdatomic.h>

static atomic_uint wanted_groups;

void emit_set_groups(unsigned groups)
{
    if (groups)
        native_frames_prepare();
    wanted_groups = groups;
}

bool emit_wants(enum jitagent_event_group group)
{
    return event_groups_have(wanted_groups, group);
}

bool emit_admit_kind(enum jitagent_event_type type, uint64_t kind)
{
    return emit_wants(event_type_group(type)) && jitagent_event_admit_kind(type, kind);
}

bool emit_admit(enum jitagent_event_type type)
{
    return emit_admit_kind(type, 0);
}

void emit(struct jitagent_event event, const struct event_stack *stack)
{
    event.struct_size = sizeof event;
    if (stack) {
        event.frames = stack->frames;
        event.frame_count = stack->count;
        event.flags |= stack->is_cut ? JITAGENT_EVENT_STACK_IS_CUT : 0;
    }
    jitagent_event(&event);
}

bool event_stack_begin(struct event_stack *stack)
{
    /* A program may throw just because its stack is nearly used up. */
    const uintptr_t room_for_a_walk = 48 << 10;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    stack->count = 0;
    stack->is_of_a_wait = false;
    stack->is_cut = here - thread_stack_bounds().low < room_for_a_walk;
    return !stack->is_cut;
}

void take_stack(struct event_stack *stack)
{
    if (event_stack_begin(stack))
        add_own_frames(stack);
}

void emit_with_stack(struct jitagent_event event)
{
    struct event_stack stack;
    event.start = event.start ? event.start : clock_now(CLOCK_MONOTONIC);
    take_stack(&stack);
    emit(event, &stack);
}

void emit_lock_wait(uint64_t duration)
{
    /* A thread cannot flood us with long waits, and they are the ones that matter. */
    const uint64_t long_wait = 10 * NANOSECONDS_PER_MILLISECOND;
    /* Waits of a like length are one kind, or the few long ones would make the sum a guess. */
    uint64_t magnitude = (uint64_t)__builtin_clzll(duration | 1);
    if (duration >= long_wait ? !emit_wants(JITAGENT_GROUP_LOCKS)
                              : !emit_admit_kind(JITAGENT_EVENT_LOCK, magnitude))
        return;
    uint64_t start = clock_now(CLOCK_MONOTONIC) - duration;
    struct event_stack stack;
    bool has_room = event_stack_begin(&stack);
    stack.is_of_a_wait = true;
    if (has_room)
        add_own_frames(&stack);
    emit((struct jitagent_event){.type = JITAGENT_EVENT_LOCK, .start = start, .duration = duration},
         &stack);
}
