#include "coreclr-plugin/heap_events.h"

#include "agent/events/emit.h"
#include "agent/events/heap.h"
#include "coreclr-plugin/profiling_api.h"

enum {
    EVENT_GC_START = 1,
    EVENT_GC_END = 2,
    EVENT_METHOD_UNLOAD = 144,
    WEAK_HANDLE = 1,
    FIRST_VERSION = 8,
};

static struct com_object *handle_info;

/* A tick comes before its object has a header. No collection can begin until it has one, and making
 * a handle does not look into the object. */
static void *create_handle(void *object)
{
    void *handle = NULL;
    COM_CALL(handle_info, 108, (void *, void *, uint32_t, void **), object, WEAK_HANDLE, &handle);
    return handle;
}

static void destroy_handle(void *handle)
{
    COM_CALL(handle_info, 109, (void *, void *), handle);
}

static bool is_alive(void *handle)
{
    void *object = NULL;
    COM_CALL(handle_info, 110, (void *, void *, void **), handle, &object);
    return object != NULL;
}

void heap_events_turn(bool is_wanted)
{
    static const struct heap_handles handles = {create_handle, is_alive, destroy_handle, NULL};
    static const struct guid info13_id = {
        0x6e6c7ee2, 0x0701, 0x4ec2, {0x9d, 0x29, 0x2e, 0x87, 0x33, 0xb6, 0x69, 0x34}};
    if (!is_wanted)
        heap_stop();
    else if (handle_info || (runtime_major_version() >= FIRST_VERSION &&
                             query_interface(runtime_info, &info13_id, &handle_info) >= 0))
        heap_start(&handles);
    else
        jitagent_warn("the heap view will be empty: following objects needs .NET 8 or later");
}

void heap_events_take(uint32_t id, struct cursor payload)
{
    if (!emit_wants(JITAGENT_GROUP_HEAP))
        return;
    if (id == EVENT_GC_START) {
        heap_collection_begins();
    } else if (id == EVENT_GC_END) {
        cursor_u32(&payload); /* its number */
        heap_collection_ended(cursor_u32(&payload) > 0);
    } else if (id == EVENT_METHOD_UNLOAD) {
        heap_code_is_gone();
    }
}
