/* Follows threads on and off the CPUs, for the profile's schedules and its off-CPU view.
 *
 * The switches come from the kernel's context-switch records if the recording has those, and
 * otherwise from sched:sched_switch on the whole machine. */
#ifndef TOOLS_MERGE_JOINS_SCHEDULE_H
#define TOOLS_MERGE_JOINS_SCHEDULE_H

#include "tools/merge/joins/join.h"

extern const struct join schedule_join;

#endif
