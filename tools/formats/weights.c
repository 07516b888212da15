/* The part of profile.h that says what samples weigh. */
#include "common/text.h"
#include "tools/formats/perf_record.h"
#include "tools/formats/profile.h"

bool event_is_clock(const char *name)
{
    return starts_with(name, "cpu-clock") || starts_with(name, "task-clock") ||
           starts_with(name, PERF_TIMER_EVENT);
}

void profile_compare_periods(struct profile *profile)
{
    const struct profile_sample **firsts =
        allocate(profile->events.count, sizeof(const struct profile_sample *));
    vector_each (event, &profile->events)
        event->periods_vary = false;
    vector_each (sample, &profile->samples) {
        struct profile_event *event = &profile->events.items[sample->event];
        if (!firsts[sample->event])
            firsts[sample->event] = sample;
        const struct profile_sample *first = firsts[sample->event];
        event->periods_vary |= event->view == VIEW_CPU && sample->period / (1U + sample->repeats) !=
                                                              first->period / (1U + first->repeats);
        /* A sum of anything but time or samples is shown as it is. */
        event->periods_vary |= event->view == VIEW_CPU && event->flags & EVENT_IS_SUMMED &&
                               sample == first && sample->period &&
                               !event_is_clock(profile_string(profile, event->name));
    }
    free(firsts);
}

struct weight_unit profile_weight_unit(const struct profile *profile,
                                       const struct profile_event *event)
{
    const struct view_description *view = &profile_views[event->view];
    if (!event->periods_vary)
        return (struct weight_unit){view->unit, view->heading};
    const char *name = profile_string(profile, event->name);
    if (ends_with(name, ":bytes"))
        return (struct weight_unit){"bytes", "Bytes"};
    return event_is_clock(name) || ends_with(name, ":nanoseconds")
               ? (struct weight_unit){"nanoseconds", "Nanoseconds"}
               : (struct weight_unit){"events", "Events"};
}
