/* Keeps samples off small alternate stacks. A program sizes such a stack for one signal, and
 * CoreCLR's overflows with a second. So TIMER_SIGNAL is blocked in handlers that may run on one. */
#include "agent/timer/handler.h"
#include "agent/timer/next.h"
#include "agent/timer/preload.h"
#include "common/basics.h"

#include <string.h>

enum {
    ROOMY_STACK = 32 << 10
};

static atomic_bool has_blocked;

static stack_t alternate_stack(void)
{
    stack_t stack = {0};
    sigaltstack(NULL, &stack);
    return stack;
}

/* sigaddset refuses this signal. */
static void put_in_mask(sigset_t *mask, bool is_member)
{
    uint64_t bits;
    memcpy(&bits, mask, sizeof bits);
    bits = is_member ? bits | signal_bit(TIMER_SIGNAL) : bits & ~signal_bit(TIMER_SIGNAL);
    memcpy(mask, &bits, sizeof bits);
}

/* With SA_NODEFER a handler may jump out and never look at the mask, which would end sampling. */
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction changed;
    if (action && (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK &&
        was_launched_in_recording() && alternate_stack().ss_size < ROOMY_STACK) {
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

/* A handler that never returns, like CoreCLR's, unblocks by name what it knows to be blocked. */
static int after_change(int result, int how, const sigset_t *mask)
{
    if (how == SIG_UNBLOCK && mask && atomic_load(&has_blocked) &&
        !(alternate_stack().ss_flags & SS_ONSTACK))
        handler_unblock();
    return result;
}

EXPORTED int sigprocmask(int how, const sigset_t *mask, sigset_t *old)
{
    return after_change(next()->sigprocmask(how, mask, old), how, mask);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *mask, sigset_t *old)
{
    return after_change(next()->pthread_sigmask(how, mask, old), how, mask);
}
