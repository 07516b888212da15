/* LTTng-UST tracepoints, through a provider library that is loaded when this sink opens.
 *
 * One thread of ours runs only if there is work for it: to wait for a daemon that hangs, and on
 * CoreCLR to have the runtime raise the events that sessions enable. */
#include "agent/sinks/sink.h"

#include "agent/host/warning.h"
#include "agent/sinks/lttng_daemon.h"
#include "agent/sinks/lttng_dump.h"
#include "common/runtimes.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PATIENCE_MILLISECONDS = 300,
    RETRY_SECONDS = 2,
    WATCH_MILLISECONDS = 100,
    DEMAND_SIZE = 256,
};

static atomic_bool is_open;
static const struct lttng_provider *loaded;             /* by this process or an ancestor */
static _Atomic(const struct lttng_provider *) provider; /* NULL until it is of use in this one */
static pid_t opened_in;
static bool has_runtime_events;

static sem_t session_started;
static atomic_uint_fast64_t served_demand;
static atomic_bool is_ending;

static void dump_state(const void *session)
{
    if (is_open)
        lttng_dump(loaded, session);
}

static void on_session(const void *session)
{
    sem_post(&session_started);
    dump_state(session);
}

static void load_provider(void)
{
    Dl_info self = {0};
    char path[PATH_MAX];
    struct text text = text_over(path, sizeof path);
    if (dladdr(&lttng_sink, &self))
        text_add_bytes(&text, self.dli_fname, (size_t)(base_name(self.dli_fname) - self.dli_fname));
    text_add(&text, LTTNG_PROVIDER_LIBRARY);
    /* LTTng-UST cancels its threads at exit, for which glibc loads this library, and aborts if by
     * then it cannot: after a chroot, or with no descriptor left. */
    dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_LOCAL);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    loaded = library ? dlsym(library, LTTNG_PROVIDER_SYMBOL) : NULL;
    if (!loaded) {
        warning("there will be no LTTng events: %s; install LTTng-UST 2.13 or later, and build "
                "jitagent with it",
                dlerror());
    } else if (!loaded->start(has_runtime_events, on_session)) {
        warning("there will be no LTTng events: LTTng-UST has refused the tracepoints");
        loaded = NULL;
    } else {
        provider = loaded;
        dump_state(NULL); /* for the sessions that were there first */
    }
}

static void meet_daemons(void)
{
    if (!loaded) {
        load_provider();
        return;
    }
    loaded->restart();
    provider = loaded;
}

/* Returns a fingerprint of what it adds, 0 for nothing. */
static uint64_t add_demand(unsigned *groups, struct text *providers)
{
    const struct lttng_provider *current = provider;
    size_t start = providers->length;
    unsigned own_groups = 0;
    if (current)
        current->demand(&own_groups, providers);
    *groups |= own_groups;
    uint64_t fingerprint = own_groups;
    for (size_t i = start; i < providers->length; i++)
        fingerprint = fingerprint * 131 + (unsigned char)providers->data[i];
    return fingerprint;
}

/* LTTng tells of a session's start, but not of its end or of what it enables later. */
static void follow_sessions(void)
{
    for (bool has_seen_session = false; !is_ending;) {
        char buffer[DEMAND_SIZE];
        struct text providers = text_over(buffer, sizeof buffer);
        unsigned groups = 0;
        uint64_t demand = add_demand(&groups, &providers);
        if (is_open && demand != served_demand)
            sink_demand_changed();
        has_seen_session |= demand != 0 || served_demand != 0;
        uint64_t time =
            clock_now(CLOCK_REALTIME) + WATCH_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
        const struct timespec deadline = {(time_t)(time / NANOSECONDS_PER_SECOND),
                                          (long)(time % NANOSECONDS_PER_SECOND)};
        if (has_seen_session && is_open)
            sem_timedwait(&session_started, &deadline);
        else
            has_seen_session = sem_wait(&session_started) == 0;
    }
}

static void *run_helper(void *must_wait)
{
    pthread_setname_np(pthread_self(), "jitagent-lttng");
    if (must_wait) {
        do
            sleep(RETRY_SECONDS);
        while (!is_ending && !lttng_daemons_answer(PATIENCE_MILLISECONDS));
        if (!is_ending)
            meet_daemons();
    }
    if (provider && has_runtime_events)
        follow_sessions();
    return NULL;
}

static void start_helper(bool must_wait)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int result = pthread_create(&thread, NULL, run_helper, must_wait ? &opened_in : NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (result == 0)
        pthread_detach(thread);
    else
        warning("LTTng sessions may miss events: cannot start a thread: %s", strerror(result));
}

static void lttng_open(const struct config *config, const struct jitagent_log_identity *process)
{
    (void)process;
    is_open = true;
    if (opened_in == getpid()) {
        sem_post(&session_started);
        return;
    }
    opened_in = getpid();
    provider = NULL;
    has_runtime_events = runtime_has_lttng_events(config->runtime);
    sem_init(&session_started, 0, 0);
    if (loaded && !loaded->can_restart()) {
        warning("there will be no LTTng events from process %d, which fork() did not make",
                opened_in);
        return;
    }
    bool must_wait = !lttng_daemons_answer(PATIENCE_MILLISECONDS);
    if (must_wait)
        warning("LTTng's session daemon does not answer; there will be no LTTng events until it "
                "does");
    else
        meet_daemons();
    if (must_wait || (provider && has_runtime_events))
        start_helper(must_wait);
}

#define FORWARD(function, ...)                                                                     \
    do {                                                                                           \
        const struct lttng_provider *current = provider;                                           \
        if (current)                                                                               \
            current->function(__VA_ARGS__);                                                        \
    } while (0)

static void lttng_code_load(const struct jitagent_code *code)
{
    FORWARD(code_load, code);
}

static void lttng_code_unloading(const void *address, size_t size)
{
    FORWARD(code_unload, address, size);
}

static void lttng_module_load(const struct jitagent_module *module)
{
    FORWARD(module_load, module);
}

static void lttng_module_unloading(uint64_t id)
{
    FORWARD(module_unload, id);
}

static void lttng_event(const struct jitagent_event *event)
{
    FORWARD(event, event);
}

static void lttng_raw_event(const struct jitagent_raw_event *event)
{
    FORWARD(raw_event, event);
}

static void lttng_demand(unsigned *groups, struct text *providers)
{
    served_demand = add_demand(groups, providers);
}

static void lttng_shutdown(void)
{
    is_ending = true;
}

static void lttng_close(void)
{
    is_open = false;
}

const struct sink lttng_sink = {
    .output = OUTPUT_LTTNG,
    .can_open_late = true,
    .open = lttng_open,
    .code_load = lttng_code_load,
    .code_unloading = lttng_code_unloading,
    .code_left = lttng_code_unloading,
    .module_load = lttng_module_load,
    .module_unloading = lttng_module_unloading,
    .event = lttng_event,
    .raw_event = lttng_raw_event,
    .demand = lttng_demand,
    .shutdown = lttng_shutdown,
    .close = lttng_close,
};
