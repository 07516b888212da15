#include "agent/timer/watcher.h"

#include "agent/timer/handler.h"
#include "agent/timer/next.h"
#include "agent/timer/threads.h"
#include "common/basics.h"
#include "common/procfs.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SCAN_MILLISECONDS = 10,
    SCAN_TIME_SHARE = 100, /* it rests this many times as long as a scan takes */
    LONGEST_REST_MILLISECONDS = 200,
    ENDING_MILLISECONDS = 1000,
    WATCHER_STACK = 256 << 10,
    MOST_WATCHED = 32768,
};

struct watched {
    pid_t tid;
    bool is_listed;
    struct sampled_thread *thread;
};

static struct watched watched[MOST_WATCHED]; /* in order of tid */
static size_t watched_count;
static pthread_mutex_t watched_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t watching_process; /* a fork child has no watcher */

static size_t position_of(pid_t tid)
{
    size_t low = 0;
    for (size_t high = watched_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (watched[middle].tid < tid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* CoreCLR's alternate stacks have no room for a sample, and we came too late to keep ours off them.
 * So the timers borrow the signal with which it stops threads for a collection, which it blocks
 * there itself. A thread that blocks all signals runs no managed code and gets TIMER_SIGNAL.
 * Returns 0 while the C library is still setting the thread up. */
static int choose_signal(pid_t tid)
{
    char status[4096];
    procfs_read(OWN_THREAD_PATH(tid, "status"), status, sizeof status);
    const char *line = strstr(status, "\nSigBlk:");
    uint64_t blocked = line ? strtoull(line + strlen("\nSigBlk:"), NULL, 16) : 0;
    if (!(blocked & signal_bit(SIGRTMIN)) || !(blocked & signal_bit(SIGRTMIN + 1)))
        return SIGRTMIN;
    return blocked & signal_bit(TIMER_SIGNAL) ? 0 : TIMER_SIGNAL;
}

static bool install_handlers(void)
{
    return handler_install(TIMER_SIGNAL) && handler_install(SIGRTMIN);
}

static void watch_thread(struct session *session, pid_t tid, bool is_managed)
{
    size_t position = position_of(tid);
    struct watched *entry = &watched[position];
    if (position < watched_count && entry->tid == tid) {
        entry->is_listed = true;
        return;
    }
    int signal = is_managed ? SIGRTMIN : choose_signal(tid);
    struct sampled_thread *thread = signal && watched_count < MOST_WATCHED ? thread_take() : NULL;
    if (!thread)
        return;
    memmove(entry + 1, entry, (watched_count++ - position) * sizeof *entry);
    *entry = (struct watched){tid, true, thread};
    thread_start_timer(thread, session, tid, signal);
}

/* A listing can skip a thread while others end, so one that is missing is asked for. */
static void forget_ended(const struct session *session)
{
    size_t kept = 0;
    for (size_t i = 0; i < watched_count; i++) {
        if (watched[i].is_listed || syscall(SYS_tgkill, session->pid, watched[i].tid, 0) == 0)
            watched[kept++] = (struct watched){watched[i].tid, false, watched[i].thread};
        else
            thread_finish(watched[i].thread);
    }
    watched_count = kept;
}

static bool scan(struct session *session)
{
    DIR *tasks = install_handlers() ? opendir("/proc/self/task") : NULL;
    if (!tasks)
        return false;
    pid_t self = (pid_t)syscall(SYS_gettid);
    for (struct dirent *entry; (entry = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid <= 0 || tid == self)
            continue;
        pthread_mutex_lock(&watched_lock);
        watch_thread(session, tid, false);
        pthread_mutex_unlock(&watched_lock);
    }
    closedir(tasks);
    pthread_mutex_lock(&watched_lock);
    forget_ended(session);
    pthread_mutex_unlock(&watched_lock);
    return true;
}

static void rest(uint64_t milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)(milliseconds * NANOSECONDS_PER_MILLISECOND)},
              NULL);
}

/* The handler stays, since a signal may still be on its way. */
static void *watch(void *unused)
{
    prctl(PR_SET_NAME, "jitagent-timer");
    for (struct session *session; (session = session_acquire());) {
        uint64_t began = clock_now(CLOCK_THREAD_CPUTIME_ID);
        unsigned none = TIMER_NO_ANSWER;
        unsigned answer = scan(session) ? TIMER_STARTED : TIMER_FAILED;
        atomic_compare_exchange_strong(&session->ring->answer, &none, answer);
        session_check_recorder(session);
        session_release();
        uint64_t fair = (clock_now(CLOCK_THREAD_CPUTIME_ID) - began) * SCAN_TIME_SHARE /
                        NANOSECONDS_PER_MILLISECOND;
        rest(SMALLER(LARGER(fair, SCAN_MILLISECONDS), LONGEST_REST_MILLISECONDS));
    }
    pthread_mutex_lock(&watched_lock);
    while (watched_count)
        thread_finish(watched[--watched_count].thread);
    pthread_mutex_unlock(&watched_lock);
    session_leave();
    atomic_store(&watching_process, 0);
    return unused;
}

static bool create_watcher(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, WATCHER_STACK);
    sigset_t all;
    sigset_t original;
    sigfillset(&all);
    next()->pthread_sigmask(SIG_SETMASK, &all, &original);
    pthread_t handle;
    int error = next()->pthread_create(&handle, &attributes, watch, NULL);
    next()->pthread_sigmask(SIG_SETMASK, &original, NULL);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

void watcher_start(const char *address)
{
    /* The last recording may only just have ended. */
    for (int waited = 0; atomic_load(&watching_process) == getpid(); waited++) {
        if (waited == ENDING_MILLISECONDS) {
            session_refuse(address);
            return;
        }
        rest(1);
    }
    if (session_join(address) != TIMER_STARTED)
        return;
    watched_count = 0;
    bool has_handler = install_handlers();
    atomic_store(&watching_process, has_handler ? getpid() : 0);
    if (has_handler && create_watcher())
        return;
    atomic_store(&watching_process, 0);
    session_leave();
}

/* It does not wait for the lock, because the next scan will do. */
void watcher_add_thread(pid_t tid)
{
    if (atomic_load(&watching_process) != getpid() || pthread_mutex_trylock(&watched_lock) != 0)
        return;
    struct session *session = session_acquire();
    if (session) {
        watch_thread(session, tid, true);
        session_release();
    }
    pthread_mutex_unlock(&watched_lock);
}
