#include "tools/record/perf/refusal.h"

#include "tools/perf_events/open.h"

#include <errno.h>

bool explain_refusal(const struct planned_event *planned, struct target target, int cause,
                     struct error *error)
{
    long paranoid = kernel_setting("/proc/sys/kernel/perf_event_paranoid");
    if (cause == EACCES && target.kind == TARGET_MACHINE && paranoid > 0)
        return error_set(
            error,
            "recording the whole machine needs root, CAP_PERFMON or 'sudo sysctl "
            "kernel.perf_event_paranoid=0' (it is %ld); -p PID and a command need neither",
            paranoid);
    if (planned->ring == RING_SAMPLES && strcmp(planned->event.name, "cpu-clock") != 0) {
        struct event event = planned->event;
        event.has_chosen_levels |= planned->needs_kernel;
        return event_explain_refusal(&event, target.kind == TARGET_COMMAND ? 0 : target.pid, cause,
                                     error);
    }
    if (cause == EACCES && paranoid > 2)
        return error_set(
            error,
            "perf_event is closed to ordinary users (kernel.perf_event_paranoid is %ld); "
            "open it with 'sudo sysctl kernel.perf_event_paranoid=2'",
            paranoid);
    if (cause == EACCES || cause == EPERM || cause == ENOSYS)
        return error_set(error, "perf_event_open was refused: %s; %s", strerror(cause),
                         event_denial_remedy(cause));
    return error_set(error, "cannot open a perf event: %s", strerror(cause));
}
