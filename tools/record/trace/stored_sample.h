/* Unwinds a sample, and writes it with its call chain in place of its registers and stack.
 * A sample that has neither a chain nor registers is written without one. */
#ifndef TOOLS_RECORD_TRACE_STORED_SAMPLE_H
#define TOOLS_RECORD_TRACE_STORED_SAMPLE_H

#include "tools/formats/perf_writer.h"
#include "tools/unwind/unwinder.h"

/* All zeros to begin with. After `sample_store_forget` it can be used again. */
struct sample_store {
    struct rules *rules;
    struct walk walk;
    struct word_map root_callers;
};

void store_sample(struct sample_store *store, struct machine *machine, struct perf_writer *writer,
                  const struct perf_record *record);

/* Frees what it has learnt about the code. */
void sample_store_forget(struct sample_store *store);

#endif
