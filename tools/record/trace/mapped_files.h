/* Takes hold of each file that a process maps, so that it may be deleted or replaced at any time.
 * One that is gone already is sought in the process. */
#ifndef TOOLS_RECORD_TRACE_MAPPED_FILES_H
#define TOOLS_RECORD_TRACE_MAPPED_FILES_H

#include "tools/base/roots.h"
#include "tools/formats/perf_record.h"

/* `wall_time` is when the mapping was made, or 0 if /proc has just shown it. */
void hold_mapped_file(struct roots *roots, const struct root *root, pid_t pid,
                      const struct perf_mapping *mapping, uint64_t wall_time);

#endif
