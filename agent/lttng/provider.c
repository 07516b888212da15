/* The library's one symbol, and LTTng's life across a fork.
 *
 * LTTng wants a fork child to register with the daemons at once, which starts two threads and may
 * wait three seconds. Most children only exec, so here a child just gets its locks back, and
 * registers when it has something to say. */
#include "agent/lttng/provider.h"

#include "agent/lttng/own_events.h"
#include "agent/lttng/runtime_events.h"
#include "agent/lttng/tracepoint.h"
#include "common/basics.h"

#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-fork.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static pid_t pid_with_sound_locks;

static _Thread_local struct {
    sigset_t blocked_before;
    bool holds_locks;
    bool is_restarting; /* LTTng itself may fork then */
} forking;

static bool can_restart(void)
{
    return pid_with_sound_locks == getpid();
}

static void before_fork(void)
{
    forking.holds_locks = !forking.is_restarting && can_restart();
    if (forking.holds_locks)
        lttng_ust_before_fork(&forking.blocked_before);
}

static void after_fork_in_parent(void)
{
    if (forking.holds_locks)
        lttng_ust_after_fork_parent(&forking.blocked_before);
}

static void after_fork_in_child(void)
{
    if (!forking.holds_locks)
        return;
    lttng_ust_after_fork_parent(&forking.blocked_before);
    /* Forgets the threads that were inside a tracepoint, or LTTng would wait for them at exit. */
    lttng_ust_urcu_before_fork();
    lttng_ust_urcu_after_fork_child();
    pid_with_sound_locks = getpid();
}

static void restart(void)
{
    sigset_t blocked;
    forking.is_restarting = true;
    lttng_ust_before_fork(&blocked);
    lttng_ust_after_fork_child(&blocked);
    forking.is_restarting = false;
}

static bool start(bool has_runtime_events, void (*on_session)(const void *session))
{
    pid_with_sound_locks = getpid();
    if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0 ||
        !own_events_register() || (has_runtime_events && !runtime_events_register()))
        return false;
    tracepoint_watch_sessions(on_session);
    return true;
}

static void take_event(const struct jitagent_event *event)
{
    own_event(event);
    if (event->type == JITAGENT_EVENT_EVENTSOURCE)
        runtime_events_take_event_source(event);
}

EXPORTED const struct lttng_provider jitagent_lttng_provider_1 = {
    .start = start,
    .can_restart = can_restart,
    .restart = restart,
    .code_load = own_code_load,
    .code_unload = own_code_unload,
    .module_load = own_module_load,
    .module_unload = own_module_unload,
    .event = take_event,
    .raw_event = runtime_events_take,
    .demand = runtime_events_demand,
    .dump_begin = own_dump_begin,
    .dump_module = own_dump_module,
    .dump_code = own_dump_code,
    .dump_end = own_dump_end,
};
