/* Asking Mono for the size of every object would add a tenth to the cost of allocating, and so
 * would merely reaching a thread-local counter from a library. Small objects lie side by side in
 * the nursery and large ones far from it. So in a block of memory that is known for small objects,
 * a hash of the address picks one in 16 to be measured, and it counts for the others. */
#include "mono-plugin/allocation_events.h"

#include "agent/events/allocations.h"
#include "agent/events/emit.h"
#include "mono-plugin/heap_events.h"
#include "mono-plugin/names.h"

#include <errno.h>
#include <mono/metadata/object.h>
#include <stdatomic.h>

enum {
    BLOCK_BITS = 19,
    BLOCK_COUNT = 1024,
    PICK_BITS = 4,
    LARGEST_SMALL_OBJECT = 8000,
};

static _Atomic uintptr_t small_blocks[BLOCK_COUNT]; /* each by its own number */
/* It changes with each sample, because a loop's objects come back to the same addresses. */
static _Atomic uint64_t salt;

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

static _Atomic uintptr_t *entry_of(uintptr_t block)
{
    return &small_blocks[block % BLOCK_COUNT];
}

__attribute__((noinline)) static void measure(MonoObject *object, bool is_picked)
{
    static struct allocation_pace pace;
    static _Thread_local struct {
        struct allocation_sampler close, paced; /* the second chooses among the first's samples */
    } samplers;
    uintptr_t block = (uintptr_t)object >> BLOCK_BITS;
    uint64_t size = align_up(mono_object_get_size(object), 8);
    if (is_picked != (size <= LARGEST_SMALL_OBJECT))
        *entry_of(block) = is_picked ? 0 : block;
    uint64_t bytes =
        allocation_sampler_count_closely(&samplers.close, size << (is_picked ? PICK_BITS : 0));
    if (!bytes)
        return;
    salt = samplers.close.random;
    if (emit_wants(JITAGENT_GROUP_HEAP))
        heap_events_follow(object, bytes);
    if (emit_wants(JITAGENT_GROUP_ALLOC) &&
        (bytes = allocation_sampler_count(&samplers.paced, &pace, bytes)) &&
        emit_admit(JITAGENT_EVENT_ALLOC))
        log_allocation(object, size, bytes);
}

static void on_allocation(MonoProfiler *profiler, MonoObject *object)
{
    uintptr_t block = (uintptr_t)object >> BLOCK_BITS;
    uint64_t hash = ((uintptr_t)object ^ salt) * UINT64_C(0x9e3779b97f4a7c15);
    (void)profiler;
    if (*entry_of(block) != block)
        measure(object, false);
    else if (hash >> (64 - PICK_BITS) == 0)
        measure(object, true);
}

void allocation_events_subscribe(MonoProfilerHandle handle, bool is_wanted)
{
    static bool is_possible;
    if (is_wanted && !is_possible)
        is_possible = mono_profiler_enable_allocations();
    mono_profiler_set_gc_allocation_callback(handle,
                                             is_wanted && is_possible ? on_allocation : NULL);
}
