#include "agent/timer/raw_calls.h"

#include "agent/timer/handler.h"
#include "agent/timer/kernel_calls.h"
#include "agent/timer/next.h"
#include "common/basics.h"

#include <stdatomic.h>

static atomic_bool are_diverted;

__attribute__((noinline)) static long keep_handler(const struct kernel_action *action,
                                                   struct kernel_action *old)
{
    void (*disposition)(int) = (void (*)(int))(void (*)(void))action->handler;
    if (old && !set_action(TIMER_SIGNAL, NULL, old))
        return -1;
    handler_pass_on_to(TIMER_SIGNAL, disposition);
    return 0;
}

__attribute__((noinline)) static long call_early(long number, long a, long b, long c, long d,
                                                 long e, long f)
{
    return call_kernel(number, (long[6]){a, b, c, d, e, f});
}

/* It ends in a tail call, so that it is in no stack. */
EXPORTED long programs_syscall(long number, long a, long b, long c, long d, long e,
                               long f) __asm__("syscall");
long programs_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_rt_sigaction && (int)a == TIMER_SIGNAL && b && atomic_load(&are_diverted))
        return keep_handler((const struct kernel_action *)b, (struct kernel_action *)c);
    if (number == SYS_sigaltstack && atomic_load(&are_diverted))
        return sigaltstack((const stack_t *)a, (stack_t *)b);
    const struct next_functions *found = next_if_found();
    return found ? found->syscall(number, a, b, c, d, e, f) : call_early(number, a, b, c, d, e, f);
}

void raw_calls_divert(void)
{
    next();
    atomic_store(&are_diverted, true);
}
