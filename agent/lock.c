#include "agent/lock.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    PAGE = 4096,
    LONGEST_WAIT_SECONDS = 2,
};

/* All zeros is an unlocked mutex in glibc and musl. The page is wiped in a fork child, so a fork
 * never has to wait for the lock and a child never inherits it held. */
struct per_process {
    pthread_mutex_t mutex;
    atomic_bool ready;
    atomic_bool stuck; /* a wait timed out; nobody waits again until the lock was had */
};

static struct per_process without_own_page;
static struct per_process *process = &without_own_page;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void wipe(void)
{
    memset(process, 0, sizeof *process);
}

static void set_up(void)
{
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED)
        process = page;
    /* Before Linux 4.14 only a fork through libc is noticed. */
    if (page == MAP_FAILED || madvise(page, PAGE, MADV_WIPEONFORK) != 0)
        pthread_atfork(NULL, NULL, wipe);
}

static bool wait_for_lock(void)
{
    if (process->stuck)
        return false;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_WAIT_SECONDS;
    if (pthread_mutex_timedlock(&process->mutex, &deadline) == 0)
        return true;
    process->stuck = true;
    return false;
}

bool lock_enter(struct entry *entry)
{
    entry->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &entry->cancel_state);
    pthread_once(&once, set_up);
    entry->locked = pthread_mutex_trylock(&process->mutex) == 0 || wait_for_lock();
    if (entry->locked && process->stuck)
        process->stuck = false;
    return entry->locked;
}

void lock_leave(const struct entry *entry)
{
    if (entry->locked)
        pthread_mutex_unlock(&process->mutex);
    int ignored;
    pthread_setcancelstate(entry->cancel_state, &ignored);
    errno = entry->saved_errno;
}

bool lock_process_is_ready(void)
{
    return process->ready;
}

void lock_mark_process_ready(bool is_ready)
{
    process->ready = is_ready;
}
