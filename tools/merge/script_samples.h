/* Makes a profile from `perf script` text, whose frames already have their names. */
#ifndef TOOLS_MERGE_SCRIPT_SAMPLES_H
#define TOOLS_MERGE_SCRIPT_SAMPLES_H

#include "tools/base/error.h"
#include "tools/merge/joins/samples.h"

/* JIT frames that perf could not name are looked up in the merger's sources. */
bool merge_script(struct sample_merger *merger, const char *path, struct cursor text,
                  struct error *error);

#endif
