/* Records that we need no part of ourselves, and that let stock perf name more of our trace. */
#ifndef TOOLS_RECORD_SAMPLER_FOR_STOCK_PERF_H
#define TOOLS_RECORD_SAMPLER_FOR_STOCK_PERF_H

#include "tools/formats/perf_writer.h"

/* Tells where the kernel is, if we may know. `id` is that of any event. */
void write_kernel_mapping(struct perf_writer *writer, uint64_t id);

/* Writes the record of a mapping, with a memfd dressed as anonymous memory. */
void write_mapping(struct perf_writer *writer, const struct perf_record *record);

#endif
