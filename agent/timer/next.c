#include "agent/timer/next.h"

#include "agent/timer/kernel_calls.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>

static struct next_functions functions;
static atomic_bool are_found;

#define FIND(member, name) (functions.member = (__typeof__(functions.member))dlsym(RTLD_NEXT, name))

/* Another library's constructor may get here before ours. */
const struct next_functions *next(void)
{
    if (atomic_load(&are_found))
        return &functions;
    FIND(thrd_create, "thrd_create"); /* first, since a later success clears dlerror */
    FIND(pthread_create, "pthread_create");
    FIND(pthread_cancel, "pthread_cancel");
    FIND(sigaction, "sigaction");
    FIND(sigprocmask, "sigprocmask");
    FIND(pthread_sigmask, "pthread_sigmask");
    FIND(dlclose, "dlclose");
    FIND(execve, "execve");
    FIND(execv, "execv");
    FIND(execvp, "execvp");
    FIND(execvpe, "execvpe");
    FIND(fexecve, "fexecve");
    FIND(exit_at_once, "_exit");
    FIND(syscall, "syscall");
    atomic_store(&are_found, true);
    return &functions;
}

const struct next_functions *next_if_found(void)
{
    return atomic_load(&are_found) ? &functions : NULL;
}

int raw_sigaltstack(const stack_t *stack, stack_t *old)
{
    return (int)call_kernel(SYS_sigaltstack, (long[6]){(long)stack, (long)old});
}
