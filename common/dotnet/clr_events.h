/* The events of CoreCLR's two providers, as its manifest defines them and under the names that its
 * own LTTng provider gives them. For our provider, and for the tool that enables them. */
#ifndef COMMON_DOTNET_CLR_EVENTS_H
#define COMMON_DOTNET_CLR_EVENTS_H

#include <stddef.h>
#include <stdint.h>

/* Keywords, by the number of their bit. */
enum clr_keyword {
    CLR_GC = 0,
    CLR_GC_HANDLE = 1,
    CLR_BINDER = 2,
    CLR_LOADER = 3,
    CLR_JIT = 4,
    CLR_RESOURCES = 11,
    CLR_JIT_TRACING = 12,
    CLR_INTEROP = 13,
    CLR_CONTENTION = 14,
    CLR_EXCEPTION = 15,
    CLR_THREADING = 16,
    CLR_IL_MAP = 17,
    CLR_TYPE = 19,
    CLR_HEAP_DUMP = 20,
    CLR_ALLOCATION_HIGH = 21,
    CLR_HEAP_MOVEMENT = 22,
    CLR_ALLOCATION_LOW = 25,
    CLR_PERF_TRACK = 29,
    CLR_STACK = 30,
    CLR_DEBUGGER = 32,
    CLR_CODE_SYMBOLS = 34,
    CLR_EVENT_SOURCE = 35,
    CLR_COMPILATION = 36,
    CLR_PRECOMPILED = 37,
    CLR_METHOD_DETAILS = 38,
    CLR_TYPE_LOAD = 39,
    CLR_PGO = 40,
    CLR_PROFILER = 41,
    CLR_WAIT_HANDLE = 42,
    CLR_ALLOCATION_SAMPLING = 43,

    CLR_PRIVATE_GC = 0,
    CLR_PRIVATE_INTEROP = 13,
    CLR_PRIVATE_GC_HANDLE = 14,
    CLR_PRIVATE_MULTICORE_JIT = 17,
    CLR_PRIVATE_PERF_TRACK = 29,
    CLR_PRIVATE_STARTUP = 31,

    CLR_ALWAYS = 63, /* of an event that has no keyword; no event has this bit */
};

#define CLR_BIT(keyword) (UINT64_C(1) << (keyword))

enum {
    CLR_INFORMATIONAL = 4,
    CLR_VERBOSE = 5,
    CLR_EVENT_SOURCE_ID = 270,
    CLR_ID_LIMIT = 320,
    CLR_NAME_SIZE = 64,
};

/* `fields` are words of NAME:TYPE. A '|' starts what the next version adds at the end. A '*' stands
 * for a payload with arrays or structures, which the runtime's provider leaves as bytes too. */
struct clr_event {
    const char *name;
    uint16_t id;
    uint8_t first_version;
    uint8_t level;
    uint8_t keyword; /* enum clr_keyword: of several, the one to ask for */
    const char *fields;
};

struct clr_provider {
    const char *name;
    const char *lttng_name;
    const struct clr_event *events;
    size_t event_count;
};

enum {
    CLR_PUBLIC,
    CLR_PRIVATE,
    CLR_PROVIDER_COUNT,
};

extern const struct clr_provider clr_providers[CLR_PROVIDER_COUNT];

unsigned clr_event_last_version(const struct clr_event *event);

/* Such as "GCStart_V2". */
void clr_event_name(const struct clr_event *event, unsigned version, char name[CLR_NAME_SIZE]);

#endif
