#include "coreclr-plugin/gc_events.h"

#include "agent/events/collections.h"

#include <stdatomic.h>

enum event_id {
    EVENT_GC_START = 1,
    EVENT_GC_END = 2,
    EVENT_RESTART_END = 3,
    EVENT_HEAP_STATISTICS = 4,
    EVENT_RESTART_BEGIN = 7,
    EVENT_SUSPEND_END = 8,
    EVENT_SUSPEND_BEGIN = 9,
};

enum {
    SUSPEND_FOR_GC = 1,
    SUSPEND_FOR_GC_PREPARATION = 6, /* the second pause of a background collection */
};

/* One thread may begin a pause and another end it. Between SUSPEND_END and RESTART_BEGIN there is
 * only one, so that is where its start is handed over. 0 stands for a pause for something else. */
static _Atomic uint64_t pause_start;
static _Thread_local struct {
    uint64_t pause_start;
    uint64_t ended; /* the number of the collection that the next statistics are for */
} own;

static void on_start(struct cursor payload)
{
    static const char *const reasons[] = {
        "allocation",
        "induced",
        "low memory",
        "empty",
        "large allocation",
        "out of space",
        "out of large space",
        "induced, not forced",
        "internal",
        "induced by low memory",
        "induced, compacting",
        "low memory of the host",
        "provisional full",
        "low memory of the host, blocking",
    };
    struct collection collection = {.number = cursor_u32(&payload)};
    collection.generation = cursor_u32(&payload);
    uint32_t reason = cursor_u32(&payload);
    collection.reason = reason < COUNT_OF(reasons) ? reasons[reason] : "other";
    collections_begin(&collection);
}

static void on_statistics(struct cursor payload)
{
    static const char *const names[] = {"gen0", "gen1", "gen2", "large", "pinned"};
    struct collection collection = {.number = own.ended, .size_count = 1};
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (i == 4)
            cursor_take(&payload, 30); /* finalisation, handles and the runtime's instance */
        uint64_t size = cursor_u64(&payload);
        cursor_u64(&payload); /* how much of it was promoted */
        total += size;
        collection.sizes[collection.size_count++] = number_field(names[i], size);
    }
    collection.sizes[0] = number_field("heap_after", total);
    collections_end(&collection);
    collections_flush();
}

static void on_restart_end(void)
{
    uint64_t end = clock_now(CLOCK_MONOTONIC);
    struct event_stack stack;
    take_stack(&stack);
    collections_pause_ended(own.pause_start, end, &stack);
}

void gc_events_take(uint32_t id, struct cursor payload)
{
    if (id > EVENT_SUSPEND_BEGIN || !emit_wants(JITAGENT_GROUP_GC))
        return;
    switch (id) {
    case EVENT_SUSPEND_BEGIN: {
        uint32_t reason = cursor_u32(&payload);
        bool is_for_gc = reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREPARATION;
        own.pause_start = is_for_gc ? clock_now(CLOCK_MONOTONIC) : 0;
        break;
    }
    case EVENT_SUSPEND_END: pause_start = own.pause_start; break;
    case EVENT_RESTART_BEGIN: own.pause_start = atomic_exchange(&pause_start, 0); break;
    case EVENT_RESTART_END:
        if (own.pause_start)
            on_restart_end();
        own.pause_start = 0;
        break;
    case EVENT_GC_START: on_start(payload); break;
    case EVENT_GC_END: own.ended = cursor_u32(&payload); break;
    case EVENT_HEAP_STATISTICS: on_statistics(payload); break;
    default: break;
    }
}
