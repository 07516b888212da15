#include "coreclr-plugin/session.h"

#include "agent/include/jitagent_events.h"
#include "common/basics.h"
#include "common/runtimes.h"
#include "coreclr-plugin/code_events.h"
#include "coreclr-plugin/earlier_code.h"
#include "coreclr-plugin/event_session.h"
#include "coreclr-plugin/inlining.h"
#include "coreclr-plugin/precompiled.h"
#include "coreclr-plugin/threads.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    LONGEST_WAIT_SECONDS = 20
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t session;
static uint64_t code_keywords;
static bool is_for_good;
static atomic_bool is_catching_up; /* with the code from before an attach */

static atomic_bool takes_callbacks;
static atomic_uint callbacks_under_way;

bool session_enter(void)
{
    callbacks_under_way++;
    return takes_callbacks;
}

void session_leave(void)
{
    callbacks_under_way--;
}

static void end_callbacks(void)
{
    takes_callbacks = false;
    set_event_mask(0, 0);
    for (int naps = 0; callbacks_under_way && naps < LONGEST_WAIT_SECONDS * 1000; naps++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static hresult start_events(void)
{
    takes_callbacks = true;
    code_keywords = code_events_start(!is_for_good);
    const struct provider_config providers[] = {
        {
            .name = u"" RUNTIME_PROVIDER,
            .keywords = code_keywords,
            .level = LEVEL_VERBOSE, /* the runtime reports no method at a lower one */
        },
        {.name = u"" PRIVATE_PROVIDER,
         .keywords = INLINE_TREE_KEYWORD,
         .level = LEVEL_INFORMATIONAL},
    };
    hresult result = set_event_mask(MONITOR_MODULE_LOADS, HIGH_MONITOR_EVENT_PIPE);
    return result < 0 ? result : start_event_session(providers, COUNT_OF(providers), &session);
}

static void *follow_wishes(void *unused)
{
    initialize_current_thread();
    event_session_follow_wishes(code_keywords);
    return unused;
}

static void on_wishes_changed(void)
{
    pthread_mutex_lock(&lock);
    if (session && !is_catching_up)
        run_on_new_thread(follow_wishes, NULL);
    pthread_mutex_unlock(&lock);
}

hresult session_start_for_good(void)
{
    is_for_good = true;
    jitagent_start("coreclr", NULL);
    pthread_mutex_lock(&lock);
    jitagent_event_watch(on_wishes_changed);
    hresult result = start_events();
    if (result >= 0)
        event_session_follow_wishes(code_keywords);
    pthread_mutex_unlock(&lock);
    return result;
}

static void stop_events(void)
{
    if (!session)
        return;
    event_session_stop();
    stop_event_session(session);
    session = 0;
    end_callbacks();
    precompiled_remove_all();
    jitagent_stop();
}

static void *catch_up(void *unused)
{
    earlier_code_log();
    pthread_mutex_lock(&lock);
    run_on_new_thread(follow_wishes, NULL);
    is_catching_up = false;
    pthread_mutex_unlock(&lock);
    return unused;
}

/* It needs the runtime's thread that has brought the request, so it goes on after the answer. */
static void start_catching_up(void)
{
    pthread_t thread;
    is_catching_up = true;
    if (pthread_create(&thread, NULL, catch_up, NULL) == 0) {
        pthread_detach(thread);
        return;
    }
    is_catching_up = false;
    jitagent_warn("code from before the attach lacks names: no thread can be started");
}

/* Requests wait for the end of catching up, but the stop for a recorder that was killed does not.
 */
static void restart(const char *options)
{
    while (is_catching_up) /* each of its steps has a time limit */
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    pthread_mutex_lock(&lock);
    initialize_current_thread();
    stop_events();
    if (options) {
        jitagent_start("coreclr", options);
        jitagent_event_watch(on_wishes_changed);
        earlier_code_begin();
        start_events();
        start_catching_up();
    }
    pthread_mutex_unlock(&lock);
}

static void *carry_out(void *request)
{
    jitagent_obey(request, is_for_good ? NULL : restart);
    free(request);
    return NULL;
}

/* The work has a thread of its own, so that the runtime's thread waits only so long for it. */
bool session_obey(const char *request)
{
    if (is_catching_up)
        return false;
    char *copy = *request ? strdup(request) : NULL;
    pthread_t thread;
    if (!copy || pthread_create(&thread, NULL, carry_out, copy) != 0) {
        free(copy);
        return true;
    }
    const struct timespec deadline = deadline_after(LONGEST_WAIT_SECONDS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
    return true;
}
