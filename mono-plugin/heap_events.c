#include "mono-plugin/heap_events.h"

#include "agent/events/emit.h"
#include "agent/events/heap.h"
#include "agent/events/heap_stacks.h"
#include "mono-plugin/names.h"

#include <errno.h>
#include <mono/metadata/appdomain.h>
#include <mono/metadata/profiler.h>
#include <stdatomic.h>

static void *create_handle(void *object)
{
    const mono_bool outlasts_finalizer = true;
    return (void *)(uintptr_t)mono_gchandle_new_weakref(object, outlasts_finalizer);
}

static MonoObject *object_of(void *handle)
{
    return mono_gchandle_get_target((uint32_t)(uintptr_t)handle);
}

static bool is_alive(void *handle)
{
    return object_of(handle) != NULL;
}

static void destroy_handle(void *handle)
{
    mono_gchandle_free((uint32_t)(uintptr_t)handle);
}

/* Each call of Mono's API is one. */
static void reach_safepoint(void)
{
    object_of(NULL);
}

static void name_type(struct text *name, void *type)
{
    name_class(name, type);
}

void heap_events_follow(MonoObject *object, uint64_t bytes)
{
    int saved_errno = errno;
    MonoClass *type = mono_object_get_class(object);
    if (!mono_domain_is_unloading(mono_object_get_domain(object)))
        heap_stacks_follow(&(struct heap_sample){object, bytes, (uintptr_t)type, name_type, type});
    errno = saved_errno;
}

static void on_gc_event(MonoProfiler *profiler, MonoProfilerGCEvent event, uint32_t generation,
                        mono_bool is_serial)
{
    static atomic_uint ended; /* a bit for each generation */
    int saved_errno = errno;
    (void)profiler, (void)is_serial;
    if (event == MONO_GC_EVENT_START) {
        heap_collection_begins();
    } else if (event == MONO_GC_EVENT_END) {
        ended |= generation ? 2 : 1;
    } else if (event == MONO_GC_EVENT_POST_START_WORLD_UNLOCKED) {
        unsigned generations = atomic_exchange(&ended, 0);
        if (generations && emit_wants(JITAGENT_GROUP_HEAP))
            heap_collection_ended(generations > 1);
    }
    errno = saved_errno;
}

static bool is_lost_with(void *handle, void *domain)
{
    MonoObject *object = object_of(handle);
    return !object || mono_object_get_domain(object) == domain;
}

/* Mono is about to free the handles to the domain's objects, and give their numbers to others. */
static void on_domain_unloading(MonoProfiler *profiler, MonoDomain *domain)
{
    int saved_errno = errno;
    (void)profiler;
    if (emit_wants(JITAGENT_GROUP_HEAP) && domain != mono_get_root_domain())
        heap_let_go(is_lost_with, domain);
    heap_code_is_gone();
    errno = saved_errno;
}

static void on_method_freed(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler, (void)method;
    heap_code_is_gone();
}

void heap_events_turn(bool is_wanted)
{
    static const struct heap_handles handles = {create_handle, is_alive, destroy_handle,
                                                reach_safepoint};
    /* A profiler has one callback for each event, and other files need these too. */
    static MonoProfilerHandle own;
    if (!is_wanted) {
        heap_stop();
        return;
    }
    if (!own) {
        own = mono_profiler_create(NULL);
        mono_profiler_set_gc_event_callback(own, on_gc_event);
        mono_profiler_set_domain_unloading_callback(own, on_domain_unloading);
        mono_profiler_set_method_free_callback(own, on_method_freed);
    }
    heap_start(&handles);
}
