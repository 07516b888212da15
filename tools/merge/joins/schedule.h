/* Follows threads on and off the CPUs, for the profile's schedules and its off-CPU view.
 *
 * The switches come from the kernel's context-switch records if the recording has those, and
 * otherwise from sched:sched_switch on the whole machine. A wait is charged to the stack of the
 * switch that began it, or to one that `record` read while it lasted. */
#ifndef TOOLS_MERGE_JOINS_SCHEDULE_H
#define TOOLS_MERGE_JOINS_SCHEDULE_H

#include "tools/formats/perf_record.h"
#include "tools/formats/profile.h"

struct sample_merger;
struct schedule;

struct schedule *schedule_create(struct sample_merger *merger);
void schedule_free(struct schedule *schedule);

/* Call it for each of the header's events in turn. */
void schedule_add_event(struct schedule *schedule, size_t event);

/* `sample` is what the merge made of the record. */
void schedule_take_sample(struct schedule *schedule, const struct perf_record *record,
                          const struct profile_sample *sample);

/* Takes switches and exits, and ignores other records. */
void schedule_take_record(struct schedule *schedule, const struct perf_record *record);

/* While the machine still has its threads. */
void schedule_finish(struct schedule *schedule);

#endif
