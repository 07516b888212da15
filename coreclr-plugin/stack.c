/* `add_own_frames` for CoreCLR, from its stack snapshot.
 *
 * The snapshot gives each frame's registers. It tells where a run of native frames starts, and
 * passes over dynamic methods and stubs in silence. */
#include "agent/events/emit.h"
#include "agent/events/native_frames.h"
#include "common/basics.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/profiling_api.h"

#include ARCH_HEADER(coreclr.h)

struct walk {
    struct event_stack *stack;
    struct frame_registers last; /* zeros before the first managed frame */
    bool last_is_native;
};

/* A frame pointer that points below the next frame's stack is that of a frame in between. */
static void add_unreported_frames(struct event_stack *stack, uint64_t bp, uint64_t next_sp)
{
    for (uint64_t caller; (caller = thread_stack_word(bp)) > bp && caller < next_sp; bp = caller) {
        if (!event_stack_add(stack, thread_stack_word(bp + LINK_TO_RETURN_ADDRESS)))
            return;
    }
}

static bool belongs_to_a_lock(uintptr_t function)
{
    static const char *const types[] = {"System.Threading.Lock", "System.Threading.Monitor",
                                        "System.Diagnostics.Tracing.NativeRuntimeEventSource"};
    char buffer[128];
    struct text name = text_over(buffer, sizeof buffer);
    struct definition definition;
    uintptr_t type = 0;
    if (get_function(function, &type, &definition) < 0 || !type || !name_class(&name, type))
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(name.data, types[i]) == 0)
            return true;
    }
    return false;
}

static hresult on_frame(uintptr_t function, uintptr_t ip, uintptr_t frame, uint32_t context_size,
                        const struct register_context *context, void *data)
{
    struct walk *walk = data;
    struct event_stack *stack = walk->stack;
    (void)frame;
    if (!function && !stack->count) /* the runtime's way to us */
        return RESULT_OK;
    struct frame_registers registers = {.ip = ip};
    if (context && context_size >= sizeof *context)
        registers = (struct frame_registers){ip, context->sp, context->bp};
    if (stack->is_of_a_wait && !stack->count && belongs_to_a_lock(function)) {
        walk->last = registers;
        return RESULT_OK;
    }
    if (!walk->last.ip)
        native_frames_add_generated(stack, registers.sp);
    else if (walk->last_is_native)
        native_frames_add(stack, walk->last, registers.sp);
    else if (walk->last.bp >= walk->last.sp)
        add_unreported_frames(stack, walk->last.bp, registers.sp);
    /* The innermost frame of a null reference is at the instruction itself, which may be the
     * method's first. It is stored like a return address. */
    if (function)
        event_stack_add(stack, ip + (!stack->count && !follows_call(ip)));
    walk->last = registers;
    walk->last_is_native = !function;
    return stack->is_cut ? RESULT_IS_FALSE : RESULT_OK;
}

void add_own_frames(struct event_stack *stack)
{
    struct walk walk = {.stack = stack};
    /* It fails without a frame on a thread that has never run managed code. */
    if (walk_own_stack(on_frame, &walk) < 0)
        stack->is_cut |= stack->count > 0;
    else if (walk.last_is_native)
        native_frames_add(stack, walk.last, UP_TO_THE_ROOT);
}
