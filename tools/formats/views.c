#include "tools/formats/views.h"

const struct view_description profile_views[VIEW_COUNT] = {
    [VIEW_CPU] = {"cpu", PERIOD_UNKNOWN, "samples", "Samples", "neither -e nor --sched", "samples",
                  "cpu"},
    [VIEW_OFF_CPU] = {"off-cpu", PERIOD_NANOSECONDS, "microseconds", "Microseconds", "--off-cpu",
                      "waits", "off_cpu"},
    [VIEW_ALLOC] = {"alloc", PERIOD_BYTES, "bytes", "Bytes", "--events alloc", "samples",
                    "alloc_space"},
    [VIEW_EXCEPTIONS] = {"exceptions", PERIOD_EVENTS, "exceptions", "Exceptions",
                         "--events exceptions", "samples", "exceptions"},
    [VIEW_LOCKS] = {"locks", PERIOD_NANOSECONDS, "microseconds", "Microseconds", "--events locks",
                    "contentions", "delay"},
    [VIEW_AWAIT] = {"await", PERIOD_NANOSECONDS, "microseconds", "Microseconds", "--requests",
                    "awaits", "await"},
    [VIEW_HEAP] = {"heap", PERIOD_BYTES, "bytes", "Bytes", "--events heap", "samples",
                   "inuse_space"},
};

const char *const *profile_view_names(void)
{
    static const char *names[VIEW_COUNT + 1];
    for (unsigned view = 0; view < VIEW_COUNT; view++)
        names[view] = profile_views[view].name;
    return names;
}
