/* Says which stub a sample was in, and for which method. */
#ifndef TOOLS_MERGE_NAMES_STUB_NAMES_H
#define TOOLS_MERGE_NAMES_STUB_NAMES_H

#include "tools/merge/names/symbolizer.h"

/* `frame` is that of the sampled instruction. Returns it, or a better one for a nameless stub. */
uint32_t name_stub(struct symbolizer *symbolizer, const struct process *process, uint64_t address,
                   uint64_t time, uint32_t frame);

#endif
