#include "agent/timer/raw_calls.h"

#include "agent/arch/arch.h"
#include "agent/host/import_hook.h"
#include "agent/timer/handler.h"

#include ARCH_HEADER(signal_context.h)

#include <sys/auxv.h>

__attribute__((noinline)) static long keep_handler(const struct kernel_action *action,
                                                   struct kernel_action *old)
{
    void (*disposition)(int) = (void (*)(int))(void (*)(void))action->handler;
    if (old && !set_action(TIMER_SIGNAL, NULL, old))
        return -1;
    handler_pass_on_to(TIMER_SIGNAL, disposition);
    return 0;
}

/* It ends in a tail call, so that it is in no stack. */
static long programs_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_rt_sigaction && (int)a == TIMER_SIGNAL && b)
        return keep_handler((const struct kernel_action *)b, (struct kernel_action *)c);
    if (number == SYS_sigaltstack)
        return sigaltstack((const stack_t *)a, (stack_t *)b);
    return syscall(number, a, b, c, d, e, f);
}

void raw_calls_divert(void)
{
    import_hook((const void *)getauxval(AT_PHDR), "syscall", (void (*)(void))programs_syscall);
}
