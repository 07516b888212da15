/* Turns the kernel's records into a trace: follows the address spaces, unwinds each sample, and
 * writes it with its call chain in place of its registers and stack. */
#ifndef TOOLS_RECORD_RECORDING_H
#define TOOLS_RECORD_RECORDING_H

#include "tools/record/sampler.h"
#include "tools/record/stored_sample.h"

struct recording {
    const char *trace;
    struct sampler *sampler;
    struct perf_writer *writer;
    struct machine machine;
    struct sample_store store;
    bool noted_blocker;
};

/* Borrows `trace` and `sampler`. NULL after an error. */
struct recording *recording_begin(const char *trace, const char *log_directory,
                                  struct sampler *sampler, char *const command[]);

/* A perf_record_handler. */
void recording_take(void *context, const struct perf_record *record);

/* Frees the recording. False if some of it could not be written. */
bool recording_end(struct recording *recording);

#endif
