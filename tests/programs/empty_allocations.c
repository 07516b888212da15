/* A Mono profiler whose allocation callback does nothing: what any such profiler costs. */
#include <mono/metadata/profiler.h>

static void on_allocation(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler, (void)object;
}

void mono_profiler_init_empty(const char *description);

void mono_profiler_init_empty(const char *description)
{
    (void)description;
    mono_profiler_enable_allocations();
    mono_profiler_set_gc_allocation_callback(mono_profiler_create(NULL), on_allocation);
}
