/* The way into a running .NET process. Its diagnostics socket loads only profilers, so the library
 * poses as one for long enough to be handed the ring's address, and then declines the slot. */
#include "common/basics.h"
#include "coreclr-plugin/profiling_api.h"
#include "timer/watcher.h"

#include <errno.h>
#include <stdio.h>

/* One that declines is never called through a later interface, so it may claim them all. */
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

static hresult decline(void)
{
    return RESULT_CANCEL_ACTIVATION;
}

static hresult initialize_for_attach(void *self, void *runtime, const char *data, uint32_t size)
{
    (void)self, (void)runtime;
    int saved_errno = errno;
    char address[64];
    snprintf(address, sizeof address, "%.*s", (int)SMALLER(size, sizeof address), data ? data : "");
    watcher_start(address);
    errno = saved_errno;
    return RESULT_CANCEL_ACTIVATION;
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
        [CALLBACK_INITIALIZE_FOR_ATTACH] = (com_slot)initialize_for_attach,
        [CALLBACK_LOAD_AS_NOTIFICATION_ONLY] = (com_slot)load_as_notification_only,
    };
    static struct com_object callback = {slots};
    (void)self, (void)outer;
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        if (!slots[i])
            slots[i] = (com_slot)decline;
    }
    return answer_query(&callback, interface, result);
}

EXPORTED hresult DllGetClassObject(const struct guid *class_id, const struct guid *interface,
                                   void **result);

hresult DllGetClassObject(const struct guid *class_id, const struct guid *interface, void **result)
{
    static const com_slot slots[] = {
        (com_slot)answer_query,    (com_slot)count_reference, (com_slot)count_reference,
        (com_slot)create_instance, (com_slot)decline,
    };
    static struct com_object factory = {slots};
    (void)class_id;
    return answer_query(&factory, interface, result);
}
