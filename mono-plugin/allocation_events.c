#include "mono-plugin/allocation_events.h"

#include "mono-plugin/names.h"
#include "plugin-events/allocations.h"
#include "plugin-events/emit.h"

#include <errno.h>
#include <mono/metadata/object.h>

static _Thread_local struct allocation_sampler sampler;

__attribute__((noinline, cold)) static void log_allocation(MonoObject *object, uint64_t size)
{
    uint64_t bytes = allocation_sampler_take(&sampler);
    if (!bytes || !emit_admit(JITAGENT_EVENT_ALLOC))
        return;
    int saved_errno = errno;
    char buffer[1024];
    struct text type = text_over(buffer, sizeof buffer);
    name_class(&type, mono_object_get_class(object));
    emit_with_stack(EVENT_OF(JITAGENT_EVENT_ALLOC, text_field("type", type.data),
                             number_field("size", size), number_field("bytes", bytes)));
    errno = saved_errno;
}

static void on_allocation(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    uint64_t size = align_up(mono_object_get_size(object), 8);
    if (allocation_sampler_count(&sampler, size))
        log_allocation(object, size);
}

void allocation_events_subscribe(MonoProfilerHandle handle, bool is_wanted)
{
    static bool is_possible;
    if (is_wanted && !is_possible)
        is_possible = mono_profiler_enable_allocations();
    mono_profiler_set_gc_allocation_callback(handle,
                                             is_wanted && is_possible ? on_allocation : NULL);
}
