/* Copies the files that named a recording's code into its trace, which can then be merged again
 * anywhere. */
#ifndef TOOLS_MERGE_KEPT_LOGS_H
#define TOOLS_MERGE_KEPT_LOGS_H

#include "tools/base/error.h"
#include "tools/space/code_source.h"

/* A log's copy has only what bears on [since, until]: the code that was alive by then, and what
 * happened in it. Otherwise each window of a long run would hold those before it. */
bool keep_logs(const struct code_sources *sources, const char *trace, uint64_t since,
               uint64_t until, struct error *error);

/* Does nothing if the directory has a file of that name, or if `source` is gone. */
bool copy_into(const char *directory, const char *name, struct rooted_path source,
               struct error *error);

#endif
