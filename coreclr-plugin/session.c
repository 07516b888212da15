#include "coreclr-plugin/session.h"

#include "agent/include/jitagent_events.h"
#include "common/runtimes.h"
#include "common/text.h"
#include "coreclr-plugin/code_events.h"
#include "coreclr-plugin/earlier_code.h"
#include "coreclr-plugin/event_session.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum {
    LONGEST_WAIT_SECONDS = 20
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t session;
static uint64_t code_keywords;
static bool is_for_good;

static hresult start_events(void)
{
    code_keywords = code_events_start();
    const struct provider_config provider = {
        .name = u"" RUNTIME_PROVIDER,
        .keywords = code_keywords,
        .level = LEVEL_VERBOSE, /* the runtime reports no method at a lower one */
    };
    hresult result = set_event_mask(MONITOR_MODULE_LOADS, HIGH_MONITOR_EVENT_PIPE);
    return result < 0 ? result : start_event_session(&provider, 1, &session);
}

/* Starting or stopping events runs managed code, and after that the runtime refuses the thread most
 * answers outside a callback. It refuses none to a thread that it has never seen. */
static void run_on_new_thread(void *(*work)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_join(thread, NULL);
    else
        work(NULL);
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
    if (session)
        run_on_new_thread(follow_wishes);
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
    set_event_mask(0, 0);
    jitagent_stop();
}

static void *log_earlier_code(void *unused)
{
    earlier_code_log();
    return unused;
}

/* A recorder that was killed never sent its stop, so a start begins with one. */
static void restart(const char *options)
{
    pthread_mutex_lock(&lock);
    initialize_current_thread();
    stop_events();
    if (options) {
        jitagent_start("coreclr", options);
        jitagent_event_watch(on_wishes_changed);
        earlier_code_begin();
        start_events();
        run_on_new_thread(log_earlier_code);
        run_on_new_thread(follow_wishes);
    }
    pthread_mutex_unlock(&lock);
}

static void *carry_out(void *order)
{
    const char *options = starts_with(order, PLUGIN_ATTACH_START)
                              ? (const char *)order + strlen(PLUGIN_ATTACH_START)
                              : NULL;
    if (is_for_good)
        jitagent_event_visit(options);
    else
        restart(options);
    free(order);
    return NULL;
}

/* The work has a thread of its own, so that the runtime's thread waits only so long for it. */
void session_obey(const char *order)
{
    char *copy = strdup(order);
    pthread_t thread;
    if (!copy || pthread_create(&thread, NULL, carry_out, copy) != 0) {
        free(copy);
        return;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_WAIT_SECONDS;
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}
