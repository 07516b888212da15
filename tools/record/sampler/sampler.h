/* What `record` needs from a source of samples. Each kind starts its own structure with this one.
 */
#ifndef TOOLS_RECORD_SAMPLER_SAMPLER_H
#define TOOLS_RECORD_SAMPLER_SAMPLER_H

#include "tools/formats/perf_reader.h"
#include "tools/formats/perf_writer.h"

/* Every event of a sampler has these fields, if need be without the last, which fixes
 * where a record's time is. */
#define SAMPLE_COMMON_FIELDS                                                                       \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |                \
     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct sampler {
    uint64_t id;                /* of one of its events, for records that we make up */
    uint64_t lost_side_records; /* of mappings and threads; `record` resets it */

    /* Starts a perf.data with its events. A recording in windows has several. */
    void (*describe)(struct sampler *sampler, struct perf_writer *writer, char *const command[]);

    /* Optional: `record` has read what was there before, and will drain from now on. */
    void (*start)(struct sampler *sampler);

    /* Returns when records pile up, `descriptor` is readable or the time is over. False once
     * everything that it sampled has ended. */
    bool (*wait)(struct sampler *sampler, int descriptor, int milliseconds);

    /* Hands over, in order, the records up to `time`, which was taken from the clock just before.
     * Their bytes are laid out with SAMPLE_COMMON_FIELDS. Of a sample only those fields are read
     * from its bytes; its kernel chain, registers and stack are taken from the parsed record. */
    void (*drain)(struct sampler *sampler, uint64_t time, perf_record_handler *handler,
                  void *context);

    /* Takes no more samples; one more `drain` follows. */
    void (*stop)(struct sampler *sampler);

    /* Frees it. */
    void (*close)(struct sampler *sampler);
};

#endif
