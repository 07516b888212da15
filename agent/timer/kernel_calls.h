/* System calls that pass by the C library, and so by this library's own wrappers of it. */
#ifndef AGENT_TIMER_KERNEL_CALLS_H
#define AGENT_TIMER_KERNEL_CALLS_H

#include "agent/arch/arch.h"

#include ARCH_HEADER(signal_context.h)

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LAST_KERNEL_ERROR = 4095
};

struct kernel_action {
    void (*handler)(int number, siginfo_t *info, void *context);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* As `syscall`. */
static inline long call_kernel(long number, const long words[6])
{
    long result = enter_kernel(number, words);
    if (result >= 0 || result < -LAST_KERNEL_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}

static inline bool set_action(int number, const struct kernel_action *action,
                              struct kernel_action *old)
{
    return call_kernel(SYS_rt_sigaction,
                       (long[6]){number, (long)action, (long)old, sizeof action->mask}) == 0;
}

#endif
