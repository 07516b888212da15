#include "agent/timer/signal_stack.h"

#include "agent/timer/next.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The program's own handlers run there too if they ask for an alternate stack. Only the pages that
 * a signal touches take memory. */
enum {
    OWN_STACK = 256 << 10
};

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

static int set_stack(const stack_t *stack, stack_t *old)
{
    return raw_sigaltstack(stack, old);
}

static stack_t own_stack(const struct sampled_thread *thread)
{
    return (stack_t){.ss_sp = thread->signal_stack, .ss_size = OWN_STACK};
}

static bool use_own_stack(const struct sampled_thread *thread)
{
    const stack_t own = own_stack(thread);
    return set_stack(&own, NULL) == 0;
}

/* One inside the thread's stack is often a local variable of a function that has returned, which
 * does the program no harm as long as no signal comes. */
static bool is_fit(const struct sampled_thread *thread, const stack_t *stack)
{
    uintptr_t start = (uintptr_t)stack->ss_sp;
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= ROOM_FOR_A_SIGNAL &&
           (start < thread->stack_start || start >= thread->stack_end);
}

bool signal_stack_prepare(struct sampled_thread *thread)
{
    if (thread->signal_stack)
        return true;
    size_t guard = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, guard + OWN_STACK, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    if (mprotect(memory + guard, OWN_STACK, PROT_READ | PROT_WRITE) != 0) {
        munmap(memory, guard + OWN_STACK);
        return false;
    }
    thread->signal_stack = memory + guard;
    return true;
}

bool signal_stack_begin(struct sampled_thread *thread)
{
    const stack_t own = own_stack(thread);
    thread->has_left_small_stack = false;
    return set_stack(&own, &thread->programs_stack) == 0 &&
           (!is_fit(thread, &thread->programs_stack) ||
            set_stack(&thread->programs_stack, NULL) == 0);
}

/* A thread that ends inside a handler goes on using the stack, so no other may have it. */
void signal_stack_end(struct sampled_thread *thread)
{
    stack_t current;
    if (set_stack(NULL, &current) == 0 && current.ss_sp == thread->signal_stack &&
        set_stack(&no_stack, NULL) != 0)
        thread->signal_stack = NULL;
}

int signal_stack_change(struct sampled_thread *thread, const stack_t *stack, stack_t *old)
{
    stack_t before;
    if (set_stack(stack, &before) != 0)
        return -1;
    if (before.ss_sp == thread->signal_stack) {
        int is_in_use = before.ss_flags & SS_ONSTACK;
        before = thread->programs_stack;
        before.ss_flags |= before.ss_flags & SS_DISABLE ? 0 : is_in_use;
    }
    if (stack) {
        thread->programs_stack = stack->ss_flags & SS_DISABLE ? no_stack : *stack;
        if (!is_fit(thread, stack))
            use_own_stack(thread);
    }
    if (old)
        *old = before;
    return 0;
}

size_t signal_stack_room(void)
{
    stack_t current;
    if (set_stack(NULL, &current) != 0 || !(current.ss_flags & SS_ONSTACK))
        return SIZE_MAX;
    return (uintptr_t)&current - (uintptr_t)current.ss_sp;
}

void signal_stack_spare_frames(struct sampled_thread *thread)
{
    stack_t current;
    if (set_stack(NULL, &current) != 0)
        return;
    if (current.ss_sp != thread->signal_stack)
        use_own_stack(thread);
    else if (is_fit(thread, &thread->programs_stack))
        set_stack(&thread->programs_stack, NULL);
}

bool signal_stack_leave_small(struct sampled_thread *thread, ucontext_t *context)
{
    if (thread->has_left_small_stack || signal_stack_room() >= ROOM_FOR_NESTED_SIGNALS)
        return false;
    thread->has_left_small_stack = true;
    context->uc_stack = own_stack(thread);
    return true;
}
