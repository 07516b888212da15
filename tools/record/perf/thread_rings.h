/* For a process with too many threads to open events for each of them on each CPU. Every thread
 * then has one set that follows it everywhere, with a ring of its own. Such events cannot be
 * inherited, so new threads are looked for.
 *
 * Locked memory is scarce, so a thread has a small ring and short copies until it is seen to work.
 */
#ifndef TOOLS_RECORD_PERF_THREAD_RINGS_H
#define TOOLS_RECORD_PERF_THREAD_RINGS_H

#include "tools/record/perf/open_events.h"

/* Takes twins from the plan until its events fit, and if they still do not, makes it such a plan.
 */
void thread_rings_plan_if_needed(struct sampling_plan *plan, struct target target);

/* Follows `open_events_open`, which opens nothing for such a plan. False after an error. */
bool thread_rings_open(struct open_events *events);

/* Call it after a drain. It enlarges rings, closes those that have ended, and opens what the
 * threads of `processes` lack. Returns whether any thread was new. */
bool thread_rings_follow(struct open_events *events, struct pid_list processes);

void thread_rings_note_sample(struct open_events *events, const struct open_event *source);

#endif
