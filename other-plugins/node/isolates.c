/* The way in for the preloaded agent. V8 reports code for each isolate, and Node has one for its
 * main thread and one for each worker. It tells nobody of them, and NODE_OPTIONS=--require would
 * show in the program, override its .env files and fail under --permission.
 *
 * But each thread asks libuv for `process.pid` before it runs the user's code. So libuv's calls of
 * getpid come here, and ask the thread's isolate to call back when that is safe. */
#include "agent/host/import_hook.h"
#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "other-plugins/node/code_events.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

EXPORTED void jitagent_plugin_preload(void);

enum {
    /* A request is lost if its isolate is still being set up, and a helper thread of V8's that
     * borrows an isolate never sees the answer. */
    MOST_REQUESTS = 16
};

static _Thread_local struct {
    unsigned requests;
    bool is_subscribed;
} thread;

static void subscribe(void *isolate, void *unused)
{
    (void)unused;
    if (thread.is_subscribed)
        return;
    thread.is_subscribed = true;
    code_events_subscribe(isolate);
}

static pid_t get_pid_and_isolate(void)
{
    bool is_due = *v8.is_initialized && !thread.is_subscribed && thread.requests < MOST_REQUESTS;
    void *isolate = is_due ? v8.current_isolate() : NULL;
    if (isolate) {
        int saved_errno = errno;
        thread.requests++;
        v8.request_interrupt(isolate, subscribe, NULL);
        errno = saved_errno;
    }
    return getpid();
}

void jitagent_plugin_preload(void)
{
    if (!v8_connect())
        return;
    if (!import_hook(dlsym(RTLD_DEFAULT, "uv_os_getpid"), "getpid",
                     (void (*)(void))get_pid_and_isolate)) {
        jitagent_warn("staying off: this Node's libuv is not known; 'node --perf-basic-prof' "
                      "names its code instead");
        return;
    }
    jitagent_start("node", NULL);
    /* This opens the log, so that the code of Node's own start can be named afterwards. */
    struct jitagent_module module = {.struct_size = sizeof module, .id = 1, .name = "V8"};
    jitagent_module_load(&module);
}
