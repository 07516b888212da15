/* A plain futex: the mutexes of an old glibc are in a library that the host may not have loaded,
 * and their timeouts follow the wall clock. */
#include "agent/host/lock.h"

#include "agent/host/owned_file.h"
#include "common/basics.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A wait is counted in naps, so that a pause of the whole process uses up only one. */
#define NAP (100 * NANOSECONDS_PER_MILLISECOND)

enum {
    NAPS_FOR_ONE_HOLDER = 20,
    MOST_NAPS = 100 /* the lock is not fair, so others may go on taking it */
};

enum state {
    FREE,
    HELD,
    AWAITED,
};

/* The page is wiped in a fork child, so a fork never has to wait for the lock and a child never
 * inherits it held. */
struct per_process {
    atomic_int state;
    atomic_uint turns; /* how often the lock was had */
    _Atomic pthread_t holder;
    atomic_bool ready;
    atomic_bool stuck;     /* a wait timed out; nobody waits again until the lock was had */
    clockid_t known_clock; /* of the thread whose id was last asked for */
    pid_t known_tid;
};

static struct per_process without_own_page;
static struct per_process *_Atomic chosen;
static void (*before_leaving)(void);

static void wipe(void)
{
    memset(chosen, 0, sizeof *chosen);
}

static struct per_process *this_process(void)
{
    struct per_process *known = chosen;
    if (known)
        return known;
    void *page =
        mmap(NULL, sizeof *known, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool is_wiped = page != MAP_FAILED && madvise(page, sizeof *known, MADV_WIPEONFORK) == 0;
    if (!atomic_compare_exchange_strong(&chosen, &known,
                                        page != MAP_FAILED ? page : &without_own_page)) {
        if (page != MAP_FAILED)
            munmap(page, sizeof *known);
    } else if (!is_wiped) {
        pthread_atfork(NULL, NULL,
                       wipe); /* before Linux 4.14 only a fork through libc is noticed */
    }
    return chosen;
}

static bool wait_for_lock(struct per_process *process)
{
    /* The host's malloc, called by the agent, may itself compile something. */
    if (process->stuck || pthread_equal(process->holder, pthread_self()))
        return false;
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + NAP;
    unsigned turns = process->turns, naps = 0, naps_for_holder = 0;
    while (atomic_exchange(&process->state, AWAITED) != FREE) {
        uint64_t now = clock_now(CLOCK_MONOTONIC);
        if (now >= deadline) {
            unsigned turns_before = turns;
            turns = process->turns;
            naps_for_holder = turns == turns_before ? naps_for_holder + 1 : 0;
            if (naps_for_holder == NAPS_FOR_ONE_HOLDER || ++naps == MOST_NAPS) {
                process->stuck = naps_for_holder == NAPS_FOR_ONE_HOLDER;
                return false;
            }
            deadline = now + NAP;
        }
        struct timespec left = {.tv_nsec = (long)(deadline - now)};
        syscall(SYS_futex, &process->state, FUTEX_WAIT_IN_PROCESS, AWAITED, &left);
    }
    return true;
}

bool lock_enter(struct entry *entry)
{
    entry->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &entry->cancel_state);
    struct per_process *process = this_process();
    int expected = FREE;
    entry->locked =
        atomic_compare_exchange_strong(&process->state, &expected, HELD) || wait_for_lock(process);
    if (!entry->locked)
        return false;
    atomic_store_explicit(&process->holder, pthread_self(), memory_order_relaxed);
    atomic_store_explicit(&process->turns, process->turns + 1, memory_order_relaxed);
    atomic_store_explicit(&process->stuck, false, memory_order_relaxed);
    owned_file_forget_host_limit();
    return true;
}

void lock_call_before_leaving(void (*function)(void))
{
    before_leaving = function;
}

void lock_leave(const struct entry *entry)
{
    struct per_process *process = chosen;
    if (entry->locked) {
        if (before_leaving)
            before_leaving();
        atomic_store_explicit(&process->holder, 0, memory_order_relaxed);
        if (atomic_exchange(&process->state, FREE) == AWAITED)
            syscall(SYS_futex, &process->state, FUTEX_WAKE_IN_PROCESS, 1);
    }
    int ignored;
    pthread_setcancelstate(entry->cancel_state, &ignored);
    errno = entry->saved_errno;
}

/* A pthread_t is used again, but libc makes a thread's clock from its id, with no system call. */
pid_t lock_holder_tid(void)
{
    int (*volatile get_clock)(pthread_t, clockid_t *) = pthread_getcpuclockid;
    struct per_process *process = chosen;
    clockid_t clock = 0;
    if (!get_clock || get_clock(pthread_self(), &clock) != 0 || clock != process->known_clock) {
        process->known_clock = clock;
        process->known_tid = (pid_t)syscall(SYS_gettid);
    }
    return process->known_tid;
}

bool lock_process_is_ready(void)
{
    const struct per_process *process = chosen;
    return process && process->ready;
}

void lock_mark_process_ready(bool is_ready)
{
    this_process()->ready = is_ready;
}
