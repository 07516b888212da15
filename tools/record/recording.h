/* Turns the kernel's records into a trace: follows the address spaces, unwinds each sample, and
 * writes it with its call chain in place of its registers and stack. */
#ifndef TOOLS_RECORD_RECORDING_H
#define TOOLS_RECORD_RECORDING_H

#include "tools/formats/perf_writer.h"
#include "tools/record/perf_sampler.h"
#include "tools/unwind/unwinder.h"

struct recording {
    const char *trace;
    const struct perf_sampler *sampler;
    struct perf_writer *writer;
    struct machine machine;
    struct rules *rules;
    struct walk walk;
    uint64_t lost_samples;
    uint64_t lost_side_records;
    bool noted_blocker;
    struct word_map counting_events; /* by thread and CPU */
};

/* Borrows `trace` and `sampler`. NULL after an error. */
struct recording *recording_begin(const char *trace, const char *log_directory,
                                  const struct perf_sampler *sampler, char *const command[]);

/* A ring_handler. */
void recording_take(void *context, struct cursor bytes);

/* Frees the recording. False if some of it could not be written. */
bool recording_end(struct recording *recording);

#endif
