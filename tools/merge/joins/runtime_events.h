/* Adds the runtime events of the code logs to a profile: all of them to its table of events, and
 * allocations, exceptions and waits for locks also as the samples of their views. A compilation
 * becomes an event called "jit". */
#ifndef TOOLS_MERGE_JOINS_RUNTIME_EVENTS_H
#define TOOLS_MERGE_JOINS_RUNTIME_EVENTS_H

#include "tools/merge/joins/join.h"

extern const struct join runtime_events_join;

#endif
