/* Notes in a trace what only a running process can tell of its runtime's glue: what the sampled
 * stubs are, and which functions are the JIT's helpers. See docs/reference/formats.md. */
#ifndef TOOLS_RECORD_GLUE_GLUE_WATCH_H
#define TOOLS_RECORD_GLUE_GLUE_WATCH_H

#include "tools/space/machine.h"

#include <stdio.h>

/* All zeros to begin with, and after `glue_watch_end_trace`. */
struct glue_watch {
    FILE *file;                     /* NULL until there is something to write */
    struct word_map write_barriers; /* by process, once its helpers were read; 1 for none */
    struct word_map helpers;        /* those that were written, by module and address */
    struct word_map read_times;     /* by process and address */
    struct word_map stubs;          /* the same: a hash of what was written last */
};

/* `address` is the instruction of a sample of `process` at `time`. */
void glue_watch_sample(struct glue_watch *watch, const char *trace, const struct process *process,
                       uint64_t address, uint64_t time);
void glue_watch_flush(struct glue_watch *watch);
void glue_watch_end_trace(struct glue_watch *watch);

#endif
