#include "coreclr-plugin/unload_gate.h"

#include "coreclr-plugin/profiling_api.h"
#include "coreclr-plugin/threads.h"

#include <stdatomic.h>

enum {
    GC_KEYWORD = 0x1,
    EVENT_FINALIZERS_END = 13,
    EVENT_FINALIZERS_BEGIN = 14,
    EVENT_FINALIZE_OBJECT = 29,

    QUIET_SECONDS = 2,
    MOST_QUIET_WAITS = 4,
    LONGEST_HOLD_SECONDS = 30,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Atomic enum {
    OPEN,
    CLOSING,
    CLOSED
} state;
static bool has_let_through;

static void set_state(int next)
{
    state = next;
    pthread_cond_broadcast(&changed);
}

/* Called with the lock. */
static void wait_while(unsigned current, int seconds)
{
    const struct timespec deadline = deadline_after(seconds);
    while (state == current && pthread_cond_timedwait(&changed, &lock, &deadline) == 0) {
    }
}

/* The end of a thread that the runtime knows wakes the finalizer thread, to clear up after it. */
static void *start_listening(void *session)
{
    const struct provider_config provider = {u"" RUNTIME_PROVIDER, GC_KEYWORD, LEVEL_VERBOSE, NULL};
    initialize_current_thread();
    start_event_session(&provider, 1, session);
    return NULL;
}

static void *stop_listening(void *session)
{
    initialize_current_thread();
    stop_event_session(*(uint64_t *)session);
    return NULL;
}

bool unload_gate_close(void)
{
    uint64_t session = 0;
    state = CLOSING;
    run_on_new_thread(start_listening, &session);
    pthread_mutex_lock(&lock);
    for (int waits = 0; session && state == CLOSING && waits < MOST_QUIET_WAITS; waits++) {
        has_let_through = false;
        wait_while(CLOSING, QUIET_SECONDS);
        if (!has_let_through) /* so one of the program's finalizers is blocking the thread */
            set_state(CLOSED);
    }
    bool is_closed = state == CLOSED;
    pthread_mutex_unlock(&lock);
    if (session)
        run_on_new_thread(stop_listening, &session);
    return is_closed;
}

void unload_gate_open(void)
{
    pthread_mutex_lock(&lock);
    set_state(OPEN);
    pthread_mutex_unlock(&lock);
}

bool unload_gate_enter(void)
{
    pthread_mutex_lock(&lock);
    return state == CLOSED;
}

void unload_gate_leave(void)
{
    pthread_mutex_unlock(&lock);
}

void unload_gate_pass(void)
{
    if (state == OPEN)
        return;
    pthread_mutex_lock(&lock);
    wait_while(CLOSED, LONGEST_HOLD_SECONDS);
    if (state == CLOSED)
        set_state(OPEN);
    has_let_through = true;
    pthread_mutex_unlock(&lock);
}

void unload_gate_take_event(uint32_t id)
{
    if (state != CLOSING ||
        (id != EVENT_FINALIZERS_BEGIN && id != EVENT_FINALIZERS_END && id != EVENT_FINALIZE_OBJECT))
        return;
    pthread_mutex_lock(&lock);
    if (state == CLOSING)
        set_state(CLOSED);
    pthread_mutex_unlock(&lock);
}
