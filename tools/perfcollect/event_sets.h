/* perfcollect's names for sets of events, turned into LTTng tracepoints and the agent's groups. */
#ifndef TOOLS_PERFCOLLECT_EVENT_SETS_H
#define TOOLS_PERFCOLLECT_EVENT_SETS_H

#include "tools/base/error.h"
#include "tools/base/strings.h"

/* What the flags stand for, as lists for `event_choice_add_sets`. */
extern const char default_event_sets[];
extern const char gc_collect_only_event_sets[];
extern const char gc_only_event_sets[];
extern const char gc_with_heap_event_sets[];

/* All zeros is nothing. */
struct event_choice {
    struct strings tracepoints;
    unsigned groups; /* of enum jitagent_event_group */
    bool wants_kernel_processes;
};

/* Lists have commas or blanks between their names. False, after an error that lists the valid
 * ones, if a name is unknown; its letter case does not matter. */
bool event_choice_add_sets(struct event_choice *choice, const char *list, struct error *error);

/* Takes LTTng's names and patterns, and warns about a name that no runtime raises. */
void event_choice_add_tracepoints(struct event_choice *choice, const char *list);

/* Comma lists, to be freed. */
char *event_choice_tracepoints(const struct event_choice *choice);
char *event_choice_groups(const struct event_choice *choice);

#endif
