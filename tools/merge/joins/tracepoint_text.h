/* Has libtraceevent print the fields of tracepoint samples as the kernel would.
 *
 * That library trusts its input: a damaged format makes it crash, hang or leak. So it runs in a
 * child process, once for all samples. */
#ifndef TOOLS_MERGE_JOINS_TRACEPOINT_TEXT_H
#define TOOLS_MERGE_JOINS_TRACEPOINT_TEXT_H

#include "tools/merge/names/symbolizer.h"

/* `samples` holds `count` raw samples, each after its size in four bytes. Stores a string of the
 * symbolizer's profile for each in `strings`, and returns how many it came to. */
size_t tracepoint_text_print(struct cursor tracing_data, struct cursor samples, size_t count,
                             struct symbolizer *symbolizer, uint32_t strings[]);

#endif
