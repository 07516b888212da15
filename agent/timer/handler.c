#include "agent/timer/handler.h"

#include "agent/timer/kernel_calls.h"
#include "agent/timer/launch.h"
#include "agent/timer/signal_stack.h"
#include "common/basics.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

static signal_handler *_Atomic displaced[2];

static bool is_on_known_stack(const struct sampled_thread *thread, uintptr_t pointer)
{
    return pointer >= thread->stack_start && pointer < thread->stack_end;
}

/* Another thread's stack and a coroutine's have no known end, so there the kernel does the reading.
 */
static size_t copy_stack(struct session *session, const struct sampled_thread *thread,
                         uintptr_t pointer, void *copy)
{
    size_t size = session->settings.stack_size;
    if (is_on_known_stack(thread, pointer)) {
        size = SMALLER(size, thread->stack_end - pointer);
        memcpy(copy, (void *)pointer, size);
        return size;
    }
    struct iovec to = {copy, size};
    struct iovec from = {(void *)pointer, size};
    long copied = syscall(SYS_process_vm_readv, thread->tid, &to, 1L, &from, 1L, 0L);
    if (copied < 0 && errno != EFAULT)
        session_count(session, TIMER_UNREAD_STACKS);
    return (size_t)LARGER(copied, 0);
}

/* The kernel reads the mask before it refuses the request, and every seccomp filter allows this. */
static bool is_readable(uintptr_t word)
{
    const long no_request = -1;
    call_kernel(SYS_rt_sigprocmask, (long[6]){no_request, (long)word, 0, sizeof(uint64_t)});
    return errno == EINVAL;
}

/* Even the thread's own stack may have pages that the program has protected. */
static bool read_link(const struct sampled_thread *thread, const struct timer_slot *slot,
                      uintptr_t pointer, uintptr_t link, uint64_t words[2])
{
    const size_t size = 2 * sizeof *words;
    if (link - pointer <= slot->record.size - size) {
        memcpy(words, slot->data + (link - pointer), size);
        return true;
    }
    if (is_on_known_stack(thread, pointer)) {
        bool is_safe =
            link < thread->stack_end && is_readable(link) && is_readable(link + size / 2);
        if (is_safe)
            memcpy(words, (void *)link, size);
        return is_safe;
    }
    struct iovec to = {words, size};
    struct iovec from = {(void *)link, size};
    return syscall(SYS_process_vm_readv, thread->tid, &to, 1L, &from, 1L, 0L) == (long)size;
}

/* The register may hold anything. `record` believes only what the unwind rules confirm. */
static uint32_t follow_frame_pointers(const struct sampled_thread *thread, struct timer_slot *slot,
                                      uintptr_t pointer, uintptr_t link)
{
    uint32_t count = 0;
    uint64_t words[2];
    for (uintptr_t lowest = pointer; count < TIMER_MOST_LINKS && link >= lowest &&
                                     read_link(thread, slot, pointer, link, words);
         link = words[0]) {
        slot->returns[count++] = words[1];
        lowest = link + sizeof words;
    }
    return count;
}

static void write_sample(struct session *session, struct sampled_thread *thread, uint32_t overruns,
                         const ucontext_t *context)
{
    struct timer_slot *slot = session_claim_sample(session, thread->tid);
    if (!slot)
        return;
    struct timer_record *record = &slot->record;
    /* A thread's time after its last tick is never seen, and a short one may meet no tick at all.
     * Letting the first sample stand for a whole tick makes up for both, on average. */
    uint64_t period = session->settings.period;
    uint32_t in_a_tick = (uint32_t)((session->settings.tick + period / 2) / period);
    record->overruns = thread->was_sampled || in_a_tick <= overruns ? overruns : in_a_tick - 1;
    record->cpu = (uint32_t)sched_getcpu();
    syscall(SYS_prctl, PR_GET_NAME, record->name);
    uintptr_t pointer = copy_registers(context, record->registers);
    record->size = (uint32_t)copy_stack(session, thread, pointer, slot->data);
    bool is_cut =
        record->size == session->settings.stack_size && record->size >= 2 * sizeof(uint64_t);
    uintptr_t link =
        record->registers[session->settings.frame_pointer % ARCH_SAMPLED_REGISTER_COUNT];
    record->link_count = is_cut ? follow_frame_pointers(thread, slot, pointer, link) : 0;
    thread->was_sampled = true;
    atomic_store(&session->has_new_samples, true);
    session_commit_sample(session, slot);
}

/* The C library cancels a thread by unwinding it from its handler, which takes more room than a
 * small alternate stack has. The signal is then raised again, for ours. */
static bool moves_to_own_stack(int number, ucontext_t *context)
{
    struct sampled_thread *thread = number == TIMER_SIGNAL ? launched_thread() : NULL;
    return thread && signal_stack_leave_small(thread, context) &&
           syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), number) == 0;
}

/* The other handler may run the program's code, which must not find all signals blocked. */
static void pass_on(int number, siginfo_t *info, ucontext_t *context)
{
    signal_handler *handler = atomic_load(&displaced[number == TIMER_SIGNAL]);
    uint64_t mask;
    memcpy(&mask, &context->uc_sigmask, sizeof mask);
    mask |= signal_bit(number);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    if ((uintptr_t)handler == (uintptr_t)SIG_DFL) {
        set_action(number, &(struct kernel_action){0}, NULL);
        syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), number);
    } else if ((uintptr_t)handler != (uintptr_t)SIG_IGN) {
        handler(number, info, context);
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    struct sampled_thread *thread =
        info->si_code == SI_TIMER ? thread_of_value(info->si_value.sival_ptr) : NULL;
    if (!thread) {
        if (info->si_code != SI_TKILL || !moves_to_own_stack(number, context))
            pass_on(number, info, context);
        return;
    }
    int saved_errno = errno;
    struct session *session = session_acquire();
    if (!session || thread->token != session->settings.token)
        thread_stop_timer(thread);
    else if (atomic_load(&thread->timer))
        write_sample(session, thread, (uint32_t)info->si_overrun, context);
    if (session)
        session_release();
    errno = saved_errno;
}

bool handler_install(int number)
{
    struct kernel_action old = {0};
    if (!set_action(number, NULL, &old))
        return false;
    if (old.handler == on_signal)
        return true;
    atomic_store(&displaced[number == TIMER_SIGNAL], old.handler);
    bool has_own_stack = number == TIMER_SIGNAL && was_launched_in_recording();
    /* Go asks for the alternate stack, because its own are tiny. No other handler may run in ours:
     * one that jumped out or stopped the thread for a collection would keep the slot. */
    const struct kernel_action action = {
        .handler = on_signal,
        .flags = SA_SIGINFO | SA_RESTART | ACTION_HAS_RESTORER |
                 (has_own_stack ? SA_ONSTACK : old.flags & SA_ONSTACK),
        .restorer = old.restorer ? old.restorer : return_from_signal,
        .mask = UINT64_MAX,
    };
    return set_action(number, &action, NULL);
}

void handler_pass_on_to(int number, void (*disposition)(int))
{
    signal_handler *handler = (signal_handler *)(void (*)(void))disposition;
    if (handler != on_signal)
        atomic_store(&displaced[number == TIMER_SIGNAL], handler);
}

void handler_unblock(void)
{
    const uint64_t ours = signal_bit(TIMER_SIGNAL);
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &ours, NULL, sizeof ours);
}
