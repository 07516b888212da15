/* Adds the CPU time that `record` found no samples for, as the frame [unsampled]. Nobody knows
 * which thread used it, so each process gets one of that name. */
#ifndef TOOLS_MERGE_JOINS_UNSAMPLED_H
#define TOOLS_MERGE_JOINS_UNSAMPLED_H

#include "tools/merge/joins/merger.h"

/* False if the sample is an ordinary one. */
bool unsampled_take(struct sample_merger *merger, const struct perf_record *record);

#endif
