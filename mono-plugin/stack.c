/* Only Mono's plain walker knows where an exception was thrown. It gives a method and an offset
 * for each frame, but neither the address of the code, of which a method may have several, nor any
 * register. The return address is on the stack, though: it is the next word there that points at
 * that offset of that method. Where it lies also tells where the frame is. */
#include "mono-plugin/stack.h"

#include "agent/events/native_frames.h"

#include ARCH_HEADER(mono.h)

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>
#include <mono/metadata/loader.h>
#include <stdatomic.h>
#include <string.h>

struct walk {
    struct event_stack *stack;
    const uint64_t *next; /* the first word of the stack that no frame has accounted for */
    const uint64_t *end;
    const uint8_t *wrapper; /* the code of the last frame, if native code may have called it */
    const uint64_t *before; /* where the search for the last frame began */
};

static atomic_bool may_walk;

void stack_allow_walks(bool is_allowed)
{
    may_walk = is_allowed;
}

/* The walker names an instance of a generic method, whose code may be shared with others. */
static bool is_same_method(MonoMethod *a, MonoMethod *b)
{
    return a == b ||
           (mono_method_get_token(a) && mono_method_get_token(a) == mono_method_get_token(b) &&
            mono_class_get_image(mono_method_get_class(a)) ==
                mono_class_get_image(mono_method_get_class(b)));
}

/* The offset is one less than that of a return address, except at a fault. */
static const uint8_t *code_of(uint64_t word, MonoMethod *method, uint32_t offset)
{
    const uint64_t alignment = 8;
    const uint64_t lowest_code = 1 << 16;
    uint64_t start = (word - offset) & ~(alignment - 1);
    if (word - offset - start > 1 || word < lowest_code + offset)
        return NULL;
    MonoJitInfo *info = mono_jit_info_table_find(mono_domain_get(), (void *)start);
    /* Each domain has its own code, and most calls into one come from the first. */
    if (!info && mono_domain_get() != mono_get_root_domain())
        info = mono_jit_info_table_find(mono_get_root_domain(), (void *)start);
    return info && mono_jit_info_get_code_start(info) == (void *)start &&
                   is_same_method(mono_jit_info_get_method(info), method)
               ? (const uint8_t *)start
               : NULL;
}

/* Mono is slow to say that an address is no code, so the method's last known code is tried first.
 */
static const uint8_t *find_frame(struct walk *walk, MonoMethod *method, uint32_t offset)
{
    static const uint8_t *_Atomic last_known[4096];
    const uint8_t *_Atomic *known = &last_known[(uintptr_t)method / 8 % COUNT_OF(last_known)];
    const uint8_t *code = *known;
    uint64_t expected = (uintptr_t)code + offset;
    for (const uint64_t *at = walk->next; code && at < walk->end; at++) {
        uint64_t word = without_signature(*at);
        if (word - expected <= 1 && code_of(word, method, offset) == code) {
            walk->next = at + 1;
            return code;
        }
    }
    for (code = NULL; !code && walk->next < walk->end;)
        code = code_of(without_signature(*walk->next++), method, offset);
    *known = code;
    return code;
}

/* `first` holds the wrapper's address, or one less. It may lie in a saved context below the frame.
 */
static void add_callers_of_wrapper(const struct walk *walk, const uint64_t *first, uint64_t limit)
{
    uint32_t count = walk->stack->count;
    struct frame_places places;
    for (const uint64_t *slot = first; slot < walk->end && (uintptr_t)(slot + 1) < limit; slot++) {
        if (without_signature(*slot) - without_signature(*first) > 1 ||
            !find_wrapper_frame(walk->wrapper, slot, &places))
            continue;
        struct frame_registers caller = {thread_stack_word(places.return_address),
                                         places.callers_stack, thread_stack_word(places.link)};
        native_frames_add(walk->stack, caller, limit);
        if (walk->stack->count > count)
            return;
    }
}

static mono_bool on_frame(MonoMethod *method, int32_t offset, int32_t il_offset,
                          mono_bool is_managed, void *data)
{
    struct walk *walk = data;
    struct event_stack *stack = walk->stack;
    (void)il_offset;
    if (!is_managed && !stack->count) /* the wrappers on the way to us */
        return false;
    const uint64_t *last_slot = walk->next - 1;
    /* A wrapper that calls native code is found by the address that it notes in its own frame,
     * which on some processors lies above its return address. */
    if (walk->wrapper && is_managed)
        walk->next = walk->before;
    walk->before = walk->next;
    const uint8_t *code = method ? find_frame(walk, method, (uint32_t)offset) : NULL;
    stack->is_cut |= !code;
    if (!code)
        return true;
    if (walk->wrapper)
        add_callers_of_wrapper(walk, last_slot, (uintptr_t)walk->next);
    walk->wrapper = is_managed ? NULL : code;
    return !event_stack_add(stack, (uintptr_t)code + (uint32_t)offset + 1);
}

static void add_root(const struct walk *walk)
{
    if (walk->wrapper && !walk->stack->is_cut)
        add_callers_of_wrapper(walk, walk->next - 1, UP_TO_THE_ROOT);
}

void add_own_frames(struct event_stack *stack)
{
    if (!may_walk || !mono_domain_get())
        return;
    struct stack_bounds bounds = thread_stack_bounds();
    /* `stack` may be on the stack, and still hold the addresses of an earlier walk. */
    uintptr_t start = (uintptr_t)__builtin_frame_address(0);
    if (start < (uintptr_t)stack && (uintptr_t)stack < bounds.high)
        start = (uintptr_t)(stack + 1);
    struct walk walk = {
        .stack = stack, .next = (const uint64_t *)start, .end = (const uint64_t *)bounds.high};
    if (start < bounds.low)
        walk.end = walk.next;
    mono_stack_walk_no_il(on_frame, &walk);
    add_root(&walk);
}

/* Wrappers have no token. */
static mono_bool on_frame_from_context(MonoMethod *method, MonoDomain *domain, void *code,
                                       int offset, void *data)
{
    const struct walk *walk = data;
    (void)domain, (void)code;
    return on_frame(method, offset, 0,
                    !walk->stack->count || (method && mono_method_get_token(method)), data);
}

void take_stack_at_entry(struct event_stack *stack)
{
    struct frame_registers caller;
    if (!event_stack_begin(stack) || !may_walk || !native_frames_find_caller(&caller))
        return;
    const uint64_t *slot = thread_stack_return_slot(caller);
    if (!slot)
        return;
    ucontext_t context = {0};
    set_signal_context(&context, caller);
    struct walk walk = {
        .stack = stack, .next = slot, .end = (const uint64_t *)thread_stack_bounds().high};
    mono_stack_walk_async_safe(on_frame_from_context, &context, &walk);
    add_root(&walk);
}
