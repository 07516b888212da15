#include "coreclr-plugin/session.h"

#include "agent/include/jitagent.h"
#include "agent/plugins.h"
#include "common/text.h"
#include "coreclr-plugin/code_events.h"
#include "coreclr-plugin/earlier_code.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum {
    LONGEST_WAIT_SECONDS = 20
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t session;
static bool is_for_good;

static hresult start_events(void)
{
    const uint32_t verbose = 5; /* the runtime reports no method at a lower level */
    const struct provider_config provider = {
        .name = u"Microsoft-Windows-DotNETRuntime",
        .keywords = code_events_start(),
        .level = verbose,
    };
    hresult result = set_event_mask(MONITOR_MODULE_LOADS, HIGH_MONITOR_EVENT_PIPE);
    return result < 0 ? result : start_event_session(&provider, 1, &session);
}

hresult session_start_for_good(void)
{
    is_for_good = true;
    jitagent_start("coreclr", NULL);
    return start_events();
}

static void stop_events(void)
{
    if (!session)
        return;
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

/* Starting events runs managed code, and after that the runtime refuses the thread most answers
 * outside a callback. It refuses none to a thread that it has never seen. */
static void log_earlier_code_on_new_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, log_earlier_code, NULL) == 0)
        pthread_join(thread, NULL);
    else
        earlier_code_log();
}

/* A recorder that was killed never sent its stop, so a start begins with one. */
static void *carry_out(void *order)
{
    pthread_mutex_lock(&lock);
    initialize_current_thread();
    stop_events();
    if (starts_with(order, PLUGIN_ATTACH_START)) {
        jitagent_start("coreclr", (const char *)order + strlen(PLUGIN_ATTACH_START));
        earlier_code_begin();
        start_events();
        log_earlier_code_on_new_thread();
    }
    pthread_mutex_unlock(&lock);
    free(order);
    return NULL;
}

/* The work has a thread of its own, so that the runtime's thread waits only so long for it. */
void session_obey(const char *order)
{
    char *copy = is_for_good ? NULL : strdup(order);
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
