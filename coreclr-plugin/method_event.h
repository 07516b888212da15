/* What the runtime says of a method's code, in its events and in its rundown. */
#ifndef CORECLR_PLUGIN_METHOD_EVENT_H
#define CORECLR_PLUGIN_METHOD_EVENT_H

#include "common/cursor.h"

enum {
    METHOD_IS_DYNAMIC = 0x1,
    METHOD_IS_JITTED = 0x8,
    METHOD_IS_HELPER = 0x10,
    METHOD_TIER_SHIFT = 7,
};

/* How the events of a method's code begin; the method's three strings follow. */
struct method_event {
    uint64_t method;
    uint64_t module;
    uint64_t address;
    uint32_t size;
    uint32_t token;
    uint32_t flags;
} __attribute__((packed));

/* False unless it is of code that the JIT compiled. */
static inline bool method_event_read(struct method_event *event, struct cursor *payload)
{
    cursor_copy(payload, event, sizeof *event);
    return (event->flags & METHOD_IS_JITTED) && !(event->flags & METHOD_IS_HELPER) &&
           event->address && event->size;
}

#endif
