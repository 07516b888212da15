/* What `record` needs from a source of samples. A new one is a folder beside this one that defines
 * a `struct sampler_kind`, and a row in samplers.c. Its own structure starts with `struct sampler`.
 */
#ifndef TOOLS_RECORD_SAMPLER_SAMPLER_H
#define TOOLS_RECORD_SAMPLER_SAMPLER_H

#include "common/runtimes.h"
#include "tools/formats/perf_reader.h"
#include "tools/formats/perf_writer.h"
#include "tools/record/sampler/sampling_options.h"
#include "tools/target/libraries.h"

/* Every event of a sampler has these fields, if need be without the last, which fixes
 * where a record's time is. */
#define SAMPLE_COMMON_FIELDS                                                                       \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |                \
     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct sampler {
    uint64_t id;                /* of one of its events, for records that we make up */
    uint64_t lost_side_records; /* of mappings and threads; `record` resets it */
    const char *method;         /* what it chose to sample with, for the user; or NULL */
    bool is_behind; /* since `wait`: later samples will stand for time that has passed already */
    /* `record` sets these once it is open. */
    struct error *error;
    const struct warnings *warnings;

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

struct sampler_request {
    struct target target;
    const struct sampling_options *options;
    const struct runtime *runtime; /* of a running process, or NULL */
    /* For a kind that lives in the process: those of a command that is yet to be prepared, and so
     * has no pid. They have the agent already, so that the sampler's library starts first. */
    struct variables *variables;
    struct error *error;
};

struct refusal {
    const char *facility; /* what the machine refuses */
    const char *reason;
    const char *remedy;
};

struct sampler_kind {
    const char *name;      /* for --sampler */
    const char *limits;    /* told to a user who gets it because a better one is refused */
    bool uses_perf_event;  /* so it follows every option, and can sample the whole machine */
    bool lives_in_process; /* it gets in through a command's variables, or through the runtime */
    bool takes_no_samples; /* so no CPU time is missing from them */

    /* Optional: whether this machine rules it out. */
    bool (*is_refused)(struct refusal *refusal);

    /* NULL after an error that gives the cause and its remedy. */
    struct sampler *(*open)(const struct sampler_request *request);
};

#endif
