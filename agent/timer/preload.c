#include "agent/timer/preload.h"

#include "agent/timer/handler.h"
#include "agent/timer/launch.h"
#include "agent/timer/next.h"
#include "agent/timer/raw_calls.h"
#include "agent/timer/sample_ring.h"
#include "agent/timer/signal_calls.h"
#include "agent/timer/signal_stack.h"
#include "common/basics.h"
#include "common/text.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

enum {
    SURE_MAIN_STACK = 8 << 20,
    THREAD_DESCRIPTOR = 8192, /* at most this much of a stack lies above pthread_self() */
    OUTERMOST_FRAMES = 2048,  /* and at most this much of it is used above our first frame */
};

static pid_t own_tid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* A later attach finds its threads by itself, and the child of a raw clone has no ring. */
static struct session *acquire_launch_session(void)
{
    struct session *session = session_acquire();
    if (session && (session->settings.token != launch_token || session->pid != getpid())) {
        session_release();
        return NULL;
    }
    return session;
}

static void on_thread_end(void *thread)
{
    thread_stop_timer(thread);
    signal_stack_end(thread);
    thread_finish(thread);
}

static void start_sampling(struct sampled_thread *thread)
{
    struct session *session = acquire_launch_session();
    if (!signal_stack_begin(thread) || pthread_setspecific(own_entry, thread) != 0) {
        if (session)
            session_count(session, TIMER_THREADS_WITHOUT_ROOM);
        on_thread_end(thread);
    } else if (session) {
        thread_start_timer(thread, session, own_tid(), TIMER_SIGNAL);
    }
    if (session)
        session_release();
}

static void on_fork_child(void)
{
    int saved_errno = errno;
    struct sampled_thread *thread = pthread_getspecific(own_entry);
    threads_forget_all_but(thread);
    struct session *session = session_follow_fork() ? acquire_launch_session() : NULL;
    if (session) {
        session_note(session, TIMER_FORK, session->pid);
        if (thread)
            thread_start_timer(thread, session, session->pid, TIMER_SIGNAL);
        session_release();
    }
    errno = saved_errno;
}

/* The kernel put the random bytes above the first frame, and maps nothing else this close below. */
static void find_main_stack(struct sampled_thread *thread)
{
    struct rlimit limit;
    uintptr_t end = getauxval(AT_RANDOM);
    if (!end || getrlimit(RLIMIT_STACK, &limit) != 0)
        return;
    thread->stack_start = end - SMALLER(limit.rlim_cur, SURE_MAIN_STACK);
    thread->stack_end = end;
}

/* Shells replace getenv with a function that does not work this early. */
static const char *ring_address(void)
{
    for (char **entry = environ; entry && *entry && !getauxval(AT_SECURE); entry++) {
        if (starts_with(*entry, TIMER_VARIABLE "="))
            return *entry + sizeof TIMER_VARIABLE;
    }
    return NULL;
}

static void join_recording(void)
{
    const char *address = ring_address();
    /* An attach loads us on another thread, in a process that may have inherited the variable. */
    if (!address || own_tid() != getpid() || session_join(address) != TIMER_STARTED)
        return;
    struct session *session = session_acquire();
    if (!session)
        return;
    struct sampled_thread *thread = thread_take();
    if (thread && signal_stack_prepare(thread) &&
        pthread_key_create(&own_entry, on_thread_end) == 0 &&
        pthread_atfork(sample_ring_before_fork, sample_ring_after_fork, on_fork_child) == 0)
        launch_token = session->settings.token;
    if (launch_token && !handler_install(TIMER_SIGNAL))
        launch_token = 0;
    if (thread && launch_token) {
        session_note(session, TIMER_EXEC, session->pid);
        session_note_mappings(true);
        find_main_stack(thread);
        handler_unblock();
        start_sampling(thread);
        guard_earlier_handlers(&thread->programs_stack);
        raw_calls_divert();
    }
    session_release();
}

/* Another library's constructor may create a thread before ours has run. */
__attribute__((constructor)) static void start_once(void)
{
    static atomic_bool has_started;
    if (atomic_exchange(&has_started, true))
        return;
    int saved_errno = errno;
    next();
    join_recording();
    errno = saved_errno;
}

/* The creator has left the size of the stack in `stack_end`. The thread's descriptor is at the top
 * of that stack, in glibc and in musl. */
__attribute__((noinline)) static struct routine begin_thread(struct sampled_thread *thread)
{
    int saved_errno = errno;
    struct routine routine = {thread->routine, thread->argument};
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    uintptr_t top = (uintptr_t)pthread_self();
    size_t size = thread->stack_end;
    bool is_known = top > frame && top - frame < size;
    thread->stack_start = is_known ? top + THREAD_DESCRIPTOR - size : 0;
    thread->stack_end = is_known ? SMALLER(top, frame + OUTERMOST_FRAMES) : 0;
    handler_unblock();
    start_sampling(thread);
    errno = saved_errno;
    return routine;
}

/* These end in a tail call, so that they are in no stack. */
void *run_thread(void *thread)
{
    struct routine routine = begin_thread(thread);
    return routine.function(routine.argument);
}

int run_standard_thread(void *thread)
{
    struct routine routine = begin_thread(thread);
    return ((thrd_start_t)(void (*)(void))routine.function)(routine.argument);
}

struct sampled_thread *prepare_thread(struct routine routine, const pthread_attr_t *attributes)
{
    start_once();
    struct session *session = acquire_launch_session();
    if (!session)
        return NULL;
    struct sampled_thread *thread = thread_take();
    if (!thread) {
        session_count(session, TIMER_THREADS_WITHOUT_TIMER);
    } else if (signal_stack_prepare(thread)) {
        size_t size = 0;
        pthread_attr_getstacksize(attributes, &size);
        thread->stack_end = size;
        thread->routine = routine.function;
        thread->argument = routine.argument;
    } else {
        session_count(session, TIMER_THREADS_WITHOUT_ROOM);
        thread_finish(thread);
        thread = NULL;
    }
    session_release();
    return thread;
}
