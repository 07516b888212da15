/* Turns a sampler's records into a trace, or into several in a row: follows the address spaces,
 * unwinds each sample, and writes it with its call chain in place of its registers and stack. */
#ifndef TOOLS_RECORD_TRACE_RECORDING_H
#define TOOLS_RECORD_TRACE_RECORDING_H

#include "tools/record/glue/glue_watch.h"
#include "tools/record/sampler/sampler.h"
#include "tools/record/trace/discovery.h"
#include "tools/record/trace/gaps.h"
#include "tools/record/trace/selection.h"
#include "tools/record/trace/stored_sample.h"
#include "tools/record/trace/unsampled_time.h"

struct recording {
    struct sampler *sampler;
    char *const *command;
    bool without_agent;
    struct error *error;
    struct warnings warnings; /* also those of its machine and its sampler */
    struct machine machine;
    struct selection selection;
    struct discovery discovery;
    struct gaps gaps;
    struct sample_store store;
    struct glue_watch glue;
    struct unsampled_time unsampled;

    char *trace;                /* the current one, or the last */
    struct perf_writer *writer; /* NULL between traces */
    struct strings warned;
    uint64_t samples, lost;   /* in all its traces */
    uint64_t written_samples; /* `samples` when the file last had everything */
};

/* Borrows `sampler` and `command`. */
struct recording *recording_create(struct sampler *sampler, char *const command[],
                                   const char *log_directory, struct roots *roots,
                                   bool is_whole_machine);
void recording_free(struct recording *recording);

/* Makes the files of a trace, while another may still be written. NULL after an error. */
struct perf_writer *recording_prepare_trace(const struct recording *recording, const char *trace,
                                            struct error *error);

/* A trace begins with all that it needs to know of the processes that are alive. */
void recording_begin_trace(struct recording *recording, const char *trace,
                           struct perf_writer *writer, uint64_t time);

/* These are false if samples could not be written. */
bool recording_flush(struct recording *recording);
bool recording_end_trace(struct recording *recording, uint64_t time);

/* Takes in what was running before the sampler was opened. */
void recording_add_process(struct recording *recording, pid_t pid);
void recording_add_all_processes(struct recording *recording);

/* Takes in the sampler's records up to now, and returns that time. */
uint64_t recording_drain(struct recording *recording);

/* Call it before the sampler is stopped: takes in its records, and adds the CPU time that they
 * lack. */
void recording_close_accounts(struct recording *recording);

/* Frees what only the traces that have ended needed. */
void recording_forget_the_past(struct recording *recording);

/* A warning_handler. */
void recording_keep_warning(void *context, const char *message);

#endif
