/* TIMER_SIGNAL is blocked in a handler that runs on an alternate stack
 * - if the program has a small one, which it has sized for one signal;
 * - if it is for a fault, since such a handler may move off that stack and leave frames there. */
#include "agent/timer/signal_calls.h"

#include "agent/timer/handler.h"
#include "agent/timer/kernel_calls.h"
#include "agent/timer/launch.h"
#include "agent/timer/next.h"
#include "agent/timer/signal_stack.h"
#include "common/basics.h"

#include <string.h>

static atomic_bool has_small_stack;
static atomic_bool has_blocked;

static uint64_t bits_of(const sigset_t *mask)
{
    uint64_t bits;
    memcpy(&bits, mask, sizeof bits);
    return bits;
}

/* sigaddset refuses this signal. */
static void put_in_mask(sigset_t *mask, bool is_member)
{
    uint64_t bits = bits_of(mask) & ~signal_bit(TIMER_SIGNAL);
    bits |= is_member ? signal_bit(TIMER_SIGNAL) : 0;
    memcpy(mask, &bits, sizeof bits);
}

/* With SA_NODEFER a handler may jump out and never look at the mask, which would end sampling. */
static bool needs_guard(int number, unsigned long flags)
{
    bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
    return flags & SA_ONSTACK &&
           (atomic_load(&has_small_stack) || (is_fault && !(flags & SA_NODEFER)));
}

static void guard_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct kernel_action action = {0};
        if (!needs_guard(number, SA_ONSTACK) || !set_action(number, NULL, &action) ||
            !needs_guard(number, action.flags) || action.mask & signal_bit(TIMER_SIGNAL))
            continue;
        action.mask |= signal_bit(TIMER_SIGNAL);
        atomic_store(&has_blocked, true);
        set_action(number, &action, NULL);
    }
}

static bool is_first_small_stack(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size < ROOM_FOR_NESTED_SIGNALS &&
           !atomic_exchange(&has_small_stack, true);
}

void guard_earlier_handlers(const stack_t *stack)
{
    is_first_small_stack(stack);
    guard_handlers();
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct sampled_thread *thread = launched_thread();
    if (!thread)
        return raw_sigaltstack(stack, old);
    /* No sample may come between the program's stack and the one that takes its place. */
    const uint64_t ours = signal_bit(TIMER_SIGNAL);
    uint64_t mask;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &ours, &mask, sizeof mask);
    int result = signal_stack_change(thread, stack, old);
    if (result == 0 && is_first_small_stack(&thread->programs_stack))
        guard_handlers();
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return result;
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction changed;
    if (action && was_launched_in_recording() && needs_guard(number, (unsigned)action->sa_flags)) {
        changed = *action;
        put_in_mask(&changed.sa_mask, true);
        action = &changed;
        atomic_store(&has_blocked, true);
    }
    int result = next()->sigaction(number, action, old);
    if (result == 0 && old && atomic_load(&has_blocked))
        put_in_mask(&old->sa_mask, false);
    return result;
}

static bool is_in_guarded_handler(void)
{
    uint64_t mask = 0;
    return atomic_load(&has_blocked) &&
           syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask) == 0 &&
           mask & signal_bit(TIMER_SIGNAL);
}

/* A handler that never returns, like CoreCLR's, unblocks by name what it knows to be blocked.
 * Returns whether the C library's function is still to be called. */
static bool before_change(int how, const sigset_t *mask, sigset_t *old)
{
    if (!mask || (how != SIG_UNBLOCK && how != SIG_SETMASK) || !is_in_guarded_handler())
        return true;
    size_t room = signal_stack_room();
    if (room == SIZE_MAX) {
        struct sampled_thread *thread = launched_thread();
        if (thread)
            signal_stack_spare_frames(thread);
        handler_unblock();
    } else if (how == SIG_SETMASK && room < ROOM_FOR_NESTED_SIGNALS) {
        /* The C library would let the signal in. Its other own signal is never blocked. */
        uint64_t bits = (bits_of(mask) | signal_bit(TIMER_SIGNAL)) & ~signal_bit(TIMER_SIGNAL + 1);
        return syscall(SYS_rt_sigprocmask, how, &bits, old, sizeof bits) != 0;
    }
    return true;
}

EXPORTED int sigprocmask(int how, const sigset_t *mask, sigset_t *old)
{
    return before_change(how, mask, old) ? next()->sigprocmask(how, mask, old) : 0;
}

EXPORTED int pthread_sigmask(int how, const sigset_t *mask, sigset_t *old)
{
    return before_change(how, mask, old) ? next()->pthread_sigmask(how, mask, old) : 0;
}
