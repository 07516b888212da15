#include "mono-plugin/gc_events.h"

#include "agent/events/collections.h"

#include <errno.h>
#include <mono/metadata/class.h>
#include <mono/metadata/loader.h>
#include <mono/metadata/mono-gc.h>
#include <stdlib.h>
#include <string.h>

/* The collector's lock guards these. */
static uint64_t pause_start;
static uint64_t last_number;
static uint64_t numbers[2]; /* of the last collection of each generation */

static _Thread_local struct event_stack *inducer; /* while this thread is in GC.Collect */

bool method_induces_collection(MonoMethod *method)
{
    MonoClass *type = mono_method_get_class(method);
    return strcmp(mono_method_get_name(method), "InternalCollect") == 0 &&
           strcmp(mono_class_get_name(type), "GC") == 0 &&
           strcmp(mono_class_get_namespace(type), "System") == 0;
}

void gc_events_begin_induced(void)
{
    if (!inducer)
        inducer = malloc(sizeof *inducer);
    if (inducer)
        take_stack(inducer);
}

void gc_events_end_induced(void)
{
    free(inducer);
    inducer = NULL;
}

/* The size in use cannot be had here: asking for it takes the collector's lock. */
static struct collection with_heap_size(uint64_t number, const char *name)
{
    return (struct collection){.number = number,
                               .sizes = {number_field(name, (uint64_t)mono_gc_get_heap_size())},
                               .size_count = 1};
}

static void on_gc_event(MonoProfiler *profiler, MonoProfilerGCEvent event, uint32_t generation,
                        mono_bool is_serial)
{
    /* The first use of a thread's own variables allocates, which a stopped thread could block. */
    static const struct event_stack *stack;
    int saved_errno = errno;
    uint64_t *number = &numbers[generation != 0];
    (void)profiler, (void)is_serial;
    if (event == MONO_GC_EVENT_PRE_STOP_WORLD) {
        stack = inducer;
        pause_start = clock_now(CLOCK_MONOTONIC);
    } else if (event == MONO_GC_EVENT_START) {
        struct collection collection = with_heap_size(*number = ++last_number, "heap_before");
        collection.generation = generation;
        collection.reason = stack ? "induced" : "automatic";
        collections_begin(&collection);
    } else if (event == MONO_GC_EVENT_END) {
        struct collection collection = with_heap_size(*number, "heap_after");
        collections_end(&collection);
    } else if (event == MONO_GC_EVENT_POST_START_WORLD_UNLOCKED && pause_start) {
        collections_pause_ended(pause_start, clock_now(CLOCK_MONOTONIC), stack);
        pause_start = 0;
    }
    errno = saved_errno;
}

void gc_events_subscribe(MonoProfilerHandle handle, bool is_wanted)
{
    mono_profiler_set_gc_event_callback(handle, is_wanted ? on_gc_event : NULL);
    if (!is_wanted)
        collections_forget();
}
