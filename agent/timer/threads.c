#include "agent/timer/threads.h"

#include "common/basics.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct sampled_thread threads[32768];
static atomic_size_t ever_used;

struct sampled_thread *thread_take(void)
{
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        struct sampled_thread *thread = &threads[i];
        if (atomic_load_explicit(&thread->is_taken, memory_order_relaxed) ||
            atomic_exchange(&thread->is_taken, true))
            continue;
        size_t used = atomic_load(&ever_used);
        while (used <= i && !atomic_compare_exchange_weak(&ever_used, &used, i + 1)) {
        }
        thread->was_sampled = false;
        thread->stack_start = thread->stack_end = 0;
        return thread;
    }
    return NULL;
}

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
                             (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
}

/* As the kernel's MAKE_THREAD_CPUCLOCK(tid, CPUCLOCK_SCHED). */
static clockid_t cpu_clock_of(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

/* The calls are raw: older C libraries have them in librt, and allocate in them. */
void thread_start_timer(struct sampled_thread *thread, struct session *session, pid_t tid,
                        int signal)
{
    struct {
        void *value;
        int signal, how, tid, unused[11];
    } event = {thread, signal, SIGEV_THREAD_ID, tid, {0}};
    _Static_assert(sizeof event == sizeof(struct sigevent), "libcs name its members differently");
    thread->tid = tid;
    thread->token = session->settings.token;
    int timer;
    if (syscall(SYS_timer_create, cpu_clock_of(tid), &event, &timer) != 0) {
        if (errno != EINVAL) /* the thread has ended */
            session_count(session, TIMER_THREADS_WITHOUT_TIMER);
        return;
    }
    atomic_store(&thread->timer, timer + 1);
    /* With a random start, a thread that runs for less than a period gets its share too. The
     * start is early by a tick, for the one that the thread will not live to see. */
    uint64_t period = session->settings.period;
    uint64_t noise = clock_now(CLOCK_MONOTONIC) * UINT64_C(0x9e3779b97f4a7c15) >> 24;
    uint64_t start = noise % period - SMALLER(noise % period, session->settings.tick);
    struct itimerspec times = {timespec_of(period), timespec_of(1 + start)};
    syscall(SYS_timer_settime, timer, 0, &times, NULL);
}

void thread_stop_timer(struct sampled_thread *thread)
{
    int timer = atomic_exchange(&thread->timer, 0);
    if (timer)
        syscall(SYS_timer_delete, timer - 1);
}

void thread_finish(struct sampled_thread *thread)
{
    thread_stop_timer(thread);
    struct session *session = thread->was_sampled ? session_acquire() : NULL;
    if (session) {
        if (thread->token == session->settings.token)
            session_note(session, TIMER_THREAD_EXIT, thread->tid);
        session_release();
    }
    atomic_store(&thread->is_taken, false);
}

struct sampled_thread *thread_of_value(void *value)
{
    return (uintptr_t)value - (uintptr_t)threads < sizeof threads ? value : NULL;
}

void threads_forget_all_but(struct sampled_thread *survivor)
{
    for (size_t i = atomic_load(&ever_used); i-- > 0;) {
        atomic_store(&threads[i].timer, 0);
        atomic_store(&threads[i].is_taken, &threads[i] == survivor);
        threads[i].was_sampled = false;
    }
}
