/* The running kernel's tracepoints, named SYSTEM:NAME. Nothing here prints; without tracefs there
 * are simply none. */
#ifndef TOOLS_PERF_EVENTS_TRACEPOINT_H
#define TOOLS_PERF_EVENTS_TRACEPOINT_H

#include "tools/base/spelling.h"
#include "tools/perf_events/name_list.h"

#include <stdint.h>

/* The `config` of its perf event, or 0 if there is no such tracepoint. */
uint64_t tracepoint_id(const char *name);

/* The text of its format file, which libtraceevent parses, to be freed; or NULL. */
char *tracepoint_format(const char *name, size_t *size);

void tracepoints_list(struct name_list *names);
void tracepoints_suggest(struct suggestions *near);

#endif
