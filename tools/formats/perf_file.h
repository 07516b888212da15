/* Rewrites a perf.data in file form, uncompressed. Of stock perf's commands only `script` and
 * `report` read tracepoints in the pipe form that `record` writes; `perf sched` needs this. */
#ifndef TOOLS_FORMATS_PERF_FILE_H
#define TOOLS_FORMATS_PERF_FILE_H

#include "tools/base/error.h"

/* False after an error, which leaves `target` as it was. */
bool perf_file_rewrite(const char *source, const char *target, struct error *error);

#endif
