/* How much of its event, or of each event of its group, a sample stands for. */
#ifndef TOOLS_MERGE_JOINS_PERIODS_H
#define TOOLS_MERGE_JOINS_PERIODS_H

#include "tools/merge/joins/merger.h"

/* Gives the sample its event and period, and adds it to the profile. One that has read a group's
 * counters is added for each member that has counted on. */
void periods_add_sample(struct sample_merger *merger, const struct perf_record *record,
                        struct profile_sample *sample);

#endif
