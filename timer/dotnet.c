/* The way into a running .NET process. Its diagnostics socket loads only profilers, so the library
 * poses as one and is handed the ring's address. The first time it stays, to hear of new threads;
 * later it declines the slot. */
#include "common/basics.h"
#include "common/import_hook.h"
#include "coreclr-plugin/profiling_api.h"
#include "timer/handler.h"
#include "timer/watcher.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

enum {
    ON_THREAD_ASSIGNED = 31,
    SET_EVENT_MASK = 16,
    MONITOR_THREADS = 0x200,
};

/* Later interfaces only add slots, for which there is room, and we ask for none of their events. */
static hresult answer_query(void *self, const struct guid *interface, void **result)
{
    (void)interface;
    *result = self;
    return RESULT_OK;
}

static uint32_t count_reference(void)
{
    return 1;
}

static hresult ignore(void)
{
    return RESULT_OK;
}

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
           COM_CALL(info, SET_EVENT_MASK, (void *, uint32_t), MONITOR_THREADS) >= 0;
}

static hresult initialize_for_attach(void *self, struct com_object *runtime, const char *data,
                                     uint32_t size)
{
    (void)self;
    int saved_errno = errno;
    char address[64];
    snprintf(address, sizeof address, "%.*s", (int)SMALLER(size, sizeof address), data ? data : "");
    import_hook(runtime->slots, "sigaction", (void (*)(void))runtimes_sigaction);
    watcher_start(address);
    bool stays = ask_for_threads(runtime);
    errno = saved_errno;
    return stays ? RESULT_OK : RESULT_CANCEL_ACTIVATION;
}

/* The main slot may be taken by a profiler of the user's. */
static hresult load_as_notification_only(void *self, int32_t *answer)
{
    (void)self;
    *answer = 1;
    return RESULT_OK;
}

static hresult create_instance(void *self, void *outer, const struct guid *interface, void **result)
{
    static com_slot slots[2 * CALLBACK_SLOT_COUNT] = {
        [CALLBACK_QUERY_INTERFACE] = (com_slot)answer_query,
        [CALLBACK_ADD_REFERENCE] = (com_slot)count_reference,
        [CALLBACK_RELEASE] = (com_slot)count_reference,
        [CALLBACK_INITIALIZE] = (com_slot)decline,
        [ON_THREAD_ASSIGNED] = (com_slot)thread_assigned,
        [CALLBACK_INITIALIZE_FOR_ATTACH] = (com_slot)initialize_for_attach,
        [CALLBACK_LOAD_AS_NOTIFICATION_ONLY] = (com_slot)load_as_notification_only,
    };
    static struct com_object callback = {slots};
    (void)self, (void)outer;
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        if (!slots[i])
            slots[i] = (com_slot)ignore;
    }
    return answer_query(&callback, interface, result);
}

EXPORTED hresult DllGetClassObject(const struct guid *class_id, const struct guid *interface,
                                   void **result);

hresult DllGetClassObject(const struct guid *class_id, const struct guid *interface, void **result)
{
    static const com_slot slots[] = {
        (com_slot)answer_query,    (com_slot)count_reference, (com_slot)count_reference,
        (com_slot)create_instance, (com_slot)ignore,
    };
    static struct com_object factory = {slots};
    (void)class_id;
    return answer_query(&factory, interface, result);
}
