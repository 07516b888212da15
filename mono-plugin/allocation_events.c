/* Asking Mono for the size of every object would add a tenth to the cost of allocating. Small
 * objects lie side by side in the nursery and large ones far from it. So of the objects near the
 * last small one, only one in about 32 is measured, and it counts for those that were not. */
#include "mono-plugin/allocation_events.h"

#include "mono-plugin/names.h"
#include "plugin-events/allocations.h"
#include "plugin-events/emit.h"

#include <errno.h>
#include <mono/metadata/object.h>

enum {
    NEIGHBOURHOOD_BITS = 19,
    LARGEST_SMALL_OBJECT = 8000,
    MEAN_STRIDE = 32,
};

static _Thread_local struct allocating_thread {
    uintptr_t neighbourhood;
    uint32_t countdown;
    uint32_t stride; /* what the countdown began with */
    struct allocation_sampler sampler;
} own;

static void log_allocation(MonoObject *object, uint64_t size, uint64_t bytes)
{
    int saved_errno = errno;
    char buffer[1024];
    struct text type = text_over(buffer, sizeof buffer);
    name_class(&type, mono_object_get_class(object));
    emit_with_stack(EVENT_OF(JITAGENT_EVENT_ALLOC, text_field("type", type.data),
                             number_field("size", size), number_field("bytes", bytes)));
    errno = saved_errno;
}

__attribute__((noinline)) static void measure(struct allocating_thread *thread, MonoObject *object)
{
    uintptr_t neighbourhood = (uintptr_t)object >> NEIGHBOURHOOD_BITS;
    uint64_t size = align_up(mono_object_get_size(object), 8);
    uint64_t count = neighbourhood == thread->neighbourhood ? thread->stride : 1;
    if (!thread->countdown) {
        /* A fixed stride would always meet the same object of a loop. */
        thread->stride =
            MEAN_STRIDE / 2 + (uint32_t)allocation_sampler_random(&thread->sampler, MEAN_STRIDE);
        thread->countdown = thread->stride;
    }
    if (size <= LARGEST_SMALL_OBJECT)
        thread->neighbourhood = neighbourhood;
    uint64_t bytes = allocation_sampler_count(&thread->sampler, size * count);
    if (bytes && emit_admit(JITAGENT_EVENT_ALLOC))
        log_allocation(object, size, bytes);
}

static void on_allocation(MonoProfiler *profiler, MonoObject *object)
{
    struct allocating_thread *thread = &own;
    (void)profiler;
    if ((uintptr_t)object >> NEIGHBOURHOOD_BITS != thread->neighbourhood || !--thread->countdown)
        measure(thread, object);
}

void allocation_events_subscribe(MonoProfilerHandle handle, bool is_wanted)
{
    static bool is_possible;
    if (is_wanted && !is_possible)
        is_possible = mono_profiler_enable_allocations();
    mono_profiler_set_gc_allocation_callback(handle,
                                             is_wanted && is_possible ? on_allocation : NULL);
}
