/* A profile's runtime events as a list, for people or as JSON Lines, and their summary. */
#ifndef TOOLS_REPORT_TERMINAL_EVENTS_H
#define TOOLS_REPORT_TERMINAL_EVENTS_H

#include "tools/base/error.h"
#include "tools/formats/profile.h"
#include "tools/report/options.h"

#include <stdio.h>

enum events_form {
    EVENTS_AS_LIST,
    EVENTS_WITH_STACKS,
    EVENTS_AS_JSON,
    EVENTS_SUMMARY_ONLY,
};

/* The events that a report is about, in order of time. */
struct chosen_events {
    const struct profile *profile;
    VECTOR(const struct profile_runtime_event *) in_order;
};

/* The word of `list` that is neither an event's name nor a group's, to be freed; or NULL. */
char *events_unknown_name(const char *list);

/* `options.event` is a comma list of names and groups. Prints its errors. */
bool report_events(const struct profile *profile, const struct report_options *options,
                   enum events_form form, const char *path, struct error *error);

void write_events_summary(FILE *stream, const struct chosen_events *events);

#endif
