#include "tools/push/profile_types.h"

#include "tools/report/export/export.h"

#include <ctype.h>

/* As Pyroscope's own clients send them, where one does: Go's, and for exceptions .NET's. */
static const struct profile_type types[VIEW_COUNT] = {
    [VIEW_CPU] = {"process_cpu", .amount = {"cpu", "nanoseconds"}, .period = {"cpu", "nanoseconds"},
                  .count = "samples"},
    [VIEW_OFF_CPU] = {"off_cpu", .amount = {"off_cpu", "nanoseconds"},
                      .period = {"off_cpu", "nanoseconds"}},
    [VIEW_ALLOC] = {"memory", .amount = {"alloc_space", "bytes"}, .period = {"space", "bytes"}},
    [VIEW_EXCEPTIONS] = {"exception", .amount = {"exception", "count"},
                         .period = {"cpu", "nanoseconds"}},
    [VIEW_LOCKS] = {"mutex", .amount = {"delay", "nanoseconds"}, .period = {"contentions", "count"},
                    .count = "contentions"},
    [VIEW_AWAIT] = {"await", .amount = {"await", "nanoseconds"},
                    .period = {"await", "nanoseconds"}},
    [VIEW_HEAP] = {"memory", .amount = {"inuse_space", "bytes"}, .period = {"space", "bytes"}},
};

void make_legal_name(char *name)
{
    for (char *at = name; *at; at++) {
        if (!(at == name ? isalpha : isalnum)((unsigned char)*at))
            *at = '_';
    }
}

/* A second clock would double the CPU time. */
static bool is_first_clock(const struct profile *profile, uint16_t event)
{
    for (uint16_t i = 1; i < event; i++) {
        const struct profile_event *earlier = &profile->events.items[i];
        if (earlier->view == VIEW_CPU && event_is_clock(profile_string(profile, earlier->name)))
            return false;
    }
    return true;
}

struct profile_type profile_type_of(const struct view *view, char name[EVENT_TYPE_SIZE])
{
    const struct profile *profile = view->profile;
    enum period_unit unit = export_period_unit(view);
    if (view_kind(view) != VIEW_CPU ||
        (unit == PERIOD_NANOSECONDS && is_first_clock(profile, view->event)))
        return types[view_kind(view)];
    const char *event = profile_string(profile, profile->events.items[view->event].name);
    snprintf(name, EVENT_TYPE_SIZE, "%s", *event ? event : "samples");
    make_legal_name(name);
    struct value_type amount = {name, unit_name(unit)};
    return (struct profile_type){"perf", amount, amount, .has_no_amounts = unit == PERIOD_UNKNOWN};
}

bool profile_type_is_cpu_time(const struct profile_type *type)
{
    return type->family == types[VIEW_CPU].family;
}
