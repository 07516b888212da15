/* Puts a file that can no longer be opened together again from what a process has mapped of it.
 * That is its code, its unwind rules and its exported names. A symbol table is never mapped. */
#ifndef TOOLS_RECORD_TRACE_MEMORY_IMAGE_H
#define TOOLS_RECORD_TRACE_MEMORY_IMAGE_H

#include "tools/formats/perf_record.h"

#include <sys/types.h>

/* `mapping` is any one of the file's, as /proc shows it now. Returns a descriptor, or -1. */
int memory_image_open(pid_t pid, const struct perf_mapping *mapping);

#endif
