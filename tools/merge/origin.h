/* Decides how far this machine's files and clock may be trusted for a recording of stock perf. */
#ifndef TOOLS_MERGE_ORIGIN_H
#define TOOLS_MERGE_ORIGIN_H

#include "tools/merge/joins/samples.h"

/* Call it once the recording's header is known, before its first record is merged. `finished` is
 * the wall time at which the file was last written. */
void assess_origin(struct sample_merger *merger, const char *path, uint64_t finished);

#endif
