#include "tools/formats/views.h"

#define AND_RUNTIME ", and a runtime that reports them"

const struct view_description profile_views[VIEW_COUNT] = {
    [VIEW_CPU] = {"cpu", PERIOD_UNKNOWN, "samples", "Samples", "CPU samples",
                  "record without -e and --sched", "samples", "cpu"},
    [VIEW_OFF_CPU] = {"off-cpu", PERIOD_NANOSECONDS, "microseconds", "Microseconds", "waits",
                      "record --off-cpu", "waits", "off_cpu"},
    [VIEW_ALLOC] = {"alloc", PERIOD_BYTES, "bytes", "Bytes", "allocations",
                    "record --events alloc" AND_RUNTIME, "samples", "alloc_space"},
    [VIEW_EXCEPTIONS] = {"exceptions", PERIOD_EVENTS, "exceptions", "Exceptions", "exceptions",
                         "record --events exceptions" AND_RUNTIME, "samples", "exceptions"},
    [VIEW_LOCKS] = {"locks", PERIOD_NANOSECONDS, "microseconds", "Microseconds", "waits for locks",
                    "record --events locks" AND_RUNTIME, "contentions", "delay"},
    [VIEW_AWAIT] = {"await", PERIOD_NANOSECONDS, "microseconds", "Microseconds", "awaits",
                    "record --requests" AND_RUNTIME, "awaits", "await"},
    [VIEW_HEAP] = {"heap", PERIOD_BYTES, "bytes", "Bytes", "live objects",
                   "record --events heap" AND_RUNTIME, "samples", "inuse_space"},
};

const char *const *profile_view_names(void)
{
    static const char *names[VIEW_COUNT + 1];
    for (unsigned view = 0; view < VIEW_COUNT; view++)
        names[view] = profile_views[view].name;
    return names;
}
