/* The way into a running .NET process. Its diagnostics socket loads only profilers, so the library
 * poses as one and is handed the ring's address. The first time it stays, to hear of new threads;
 * later it declines the slot. */
#include "agent/host/import_hook.h"
#include "agent/timer/handler.h"
#include "agent/timer/watcher.h"
#include "common/basics.h"
#include "coreclr-plugin/class_factory.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

enum {
    SET_EVENT_MASK = 16
};

/* It was named as a profiler in the environment, which is not what it is for. */
static hresult decline(void)
{
    return RESULT_CANCEL_ACTIVATION;
}

static hresult thread_assigned(void *self, uintptr_t thread, uint32_t tid)
{
    (void)self, (void)thread;
    int saved_errno = errno;
    watcher_add_thread((pid_t)tid);
    errno = saved_errno;
    return RESULT_OK;
}

/* Before it aborts, .NET 8 gives SIGRTMIN its default action back, and a sample would then end the
 * process with another status and no core dump. */
static int runtimes_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number != SIGRTMIN || !action || action->sa_handler != SIG_DFL || !handler_install(number))
        return sigaction(number, action, old);
    handler_pass_on_to(number, SIG_DFL);
    return sigaction(number, NULL, old);
}

static bool ask_for_threads(struct com_object *runtime)
{
    static const struct guid info_id = {
        0x28b5557d, 0x3f3f, 0x48b4, {0x90, 0xb2, 0x5f, 0x9e, 0xea, 0x2f, 0x6c, 0x48}};
    static bool has_asked;
    if (has_asked)
        return false;
    has_asked = true;
    struct com_object *info;
    return query_interface(runtime, &info_id, &info) >= 0 &&
           COM_CALL(info, SET_EVENT_MASK, (void *, uint32_t), MONITOR_MANAGED_THREADS) >= 0;
}

static hresult initialize_for_attach(void *self, struct com_object *runtime, const char *data,
                                     uint32_t size)
{
    (void)self;
    if (!data || !size || !*data) /* it only asks whether we are busy */
        return RESULT_CANCEL_ACTIVATION;
    int saved_errno = errno;
    char address[64];
    snprintf(address, sizeof address, "%.*s", (int)SMALLER(size, sizeof address), data ? data : "");
    import_hook(runtime->slots, "sigaction", (void (*)(void))runtimes_sigaction);
    watcher_start(address);
    bool stays = ask_for_threads(runtime);
    errno = saved_errno;
    return stays ? RESULT_OK : RESULT_CANCEL_ACTIVATION;
}

com_slot profiler_callbacks[CALLBACK_SLOT_COUNT] = {
    [CALLBACK_INITIALIZE] = (com_slot)decline,
    [CALLBACK_THREAD_ASSIGNED] = (com_slot)thread_assigned,
    [CALLBACK_INITIALIZE_FOR_ATTACH] = (com_slot)initialize_for_attach,
};
