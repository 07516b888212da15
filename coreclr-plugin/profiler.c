/* What CoreCLR calls in the plugin as its profiler.
 *
 * Methods come from an in-process EventPipe session and not from the JIT callbacks, because only
 * the events tell the tier and the address of each version. They are delivered synchronously.
 * ReadyToRun code is as a rule not reported: the tools read its names from the mapped file, which
 * costs the program nothing. No flag that changes how the runtime compiles or collects is set. */
#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "common/dotnet/diagnostics.h"
#include "coreclr-plugin/class_factory.h"
#include "coreclr-plugin/code_events.h"
#include "coreclr-plugin/earlier_code.h"
#include "coreclr-plugin/event_sources.h"
#include "coreclr-plugin/request_session.h"
#include "coreclr-plugin/runtime_events.h"
#include "coreclr-plugin/session.h"
#include "coreclr-plugin/unload_gate.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>

struct com_object *runtime_info;

static const struct guid info12_id = {
    0x27b24ccd, 0x1cb1, 0x47c5, {0x96, 0xee, 0x98, 0x19, 0x0d, 0xc3, 0x09, 0x59}};

/* Only the first instance stays: preloaded and also named as the main profiler we are asked twice,
 * and every attach asks again. */
static bool become_the_instance(struct com_object *unknown)
{
    static atomic_bool has_instance;
    if (atomic_exchange(&has_instance, true))
        return false;
    if (query_interface(unknown, &info12_id, &runtime_info) >= 0)
        return true;
    jitagent_warn("this .NET runtime gives profilers no events, so its code will have no names");
    return false;
}

static hresult initialize(void *self, struct com_object *unknown)
{
    (void)self;
    return become_the_instance(unknown) ? session_start_for_good() : RESULT_CANCEL_ACTIVATION;
}

static hresult shut_down(void)
{
    request_session_abandon();
    return RESULT_OK;
}

static char request[PATH_MAX + 256];

static hresult initialize_for_attach(void *self, struct com_object *unknown, const char *data,
                                     uint32_t size)
{
    (void)self;
    snprintf(request, sizeof request, "%.*s", (int)SMALLER(size, sizeof request - 1),
             data ? data : "");
    if (become_the_instance(unknown))
        return RESULT_OK;
    return runtime_info && !session_obey(request) ? (hresult)DIAGNOSTICS_PLUGIN_IS_BUSY
                                                  : RESULT_CANCEL_ACTIVATION;
}

static hresult attach_complete(void)
{
    session_obey(request);
    return RESULT_OK;
}

static hresult module_attached(void *self, uintptr_t module, uintptr_t assembly)
{
    int saved_errno = errno;
    (void)self;
    if (session_enter()) {
        earlier_code_avoid(module);
        on_module_load(module, assembly);
        runtime_events_assembly(JITAGENT_EVENT_ASSEMBLY_LOAD, module);
    }
    session_leave();
    errno = saved_errno;
    return RESULT_OK;
}

static hresult module_unload_started(void *self, uintptr_t module)
{
    int saved_errno = errno;
    (void)self;
    unload_gate_pass();
    if (session_enter()) {
        runtime_events_assembly(JITAGENT_EVENT_ASSEMBLY_UNLOAD, module);
        on_module_unload(module);
    }
    session_leave();
    errno = saved_errno;
    return RESULT_OK;
}

static hresult thread_assigned(void *self, uintptr_t thread, uint32_t tid)
{
    (void)self, (void)thread;
    if (session_enter())
        runtime_events_thread(JITAGENT_EVENT_THREAD_START, tid);
    session_leave();
    return RESULT_OK;
}

static hresult thread_destroyed(void *self, uintptr_t thread)
{
    (void)self;
    if (session_enter())
        runtime_events_thread(JITAGENT_EVENT_THREAD_END, tid_of_thread(thread));
    session_leave();
    return RESULT_OK;
}

static hresult exception_thrown(void *self, uintptr_t exception)
{
    (void)self;
    runtime_events_expect_throw(class_of_object(exception));
    return RESULT_OK;
}

static hresult provider_created(void *self, uintptr_t provider)
{
    int saved_errno = errno;
    (void)self;
    event_sources_note(provider);
    errno = saved_errno;
    return RESULT_OK;
}

static hresult event_delivered(void *self, uintptr_t provider, uint32_t id, uint32_t version,
                               uint32_t metadata_size, const void *metadata, uint32_t size,
                               const void *payload, const uint8_t *activity,
                               const uint8_t *related_activity)
{
    int saved_errno = errno;
    (void)self;
    struct jitagent_raw_event event = {
        .struct_size = sizeof event,
        .id = id,
        .version = version,
        .payload = payload,
        .metadata = metadata,
        .payload_size = size,
        .metadata_size = metadata_size,
        .activity = activity,
        .related_activity = related_activity,
    };
    runtime_events_take(provider, &event);
    errno = saved_errno;
    return RESULT_OK;
}

com_slot profiler_callbacks[CALLBACK_SLOT_COUNT] = {
    [CALLBACK_INITIALIZE] = (com_slot)initialize,
    [CALLBACK_SHUTDOWN] = (com_slot)shut_down,
    [CALLBACK_MODULE_ATTACHED_TO_ASSEMBLY] = (com_slot)module_attached,
    [CALLBACK_MODULE_UNLOAD_STARTED] = (com_slot)module_unload_started,
    [CALLBACK_THREAD_DESTROYED] = (com_slot)thread_destroyed,
    [CALLBACK_THREAD_ASSIGNED] = (com_slot)thread_assigned,
    [CALLBACK_EXCEPTION_THROWN] = (com_slot)exception_thrown,
    [CALLBACK_INITIALIZE_FOR_ATTACH] = (com_slot)initialize_for_attach,
    [CALLBACK_ATTACH_COMPLETE] = (com_slot)attach_complete,
    [CALLBACK_EVENT_DELIVERED] = (com_slot)event_delivered,
    [CALLBACK_PROVIDER_CREATED] = (com_slot)provider_created,
};
