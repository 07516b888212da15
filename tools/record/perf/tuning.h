/* What `record` changes for as long as it samples: its own priority, and on request the kernel's
 * limit on the sample rate. */
#ifndef TOOLS_RECORD_PERF_TUNING_H
#define TOOLS_RECORD_PERF_TUNING_H

#include "tools/base/cleanup_guard.h"
#include "tools/base/message.h"
#include "tools/record/sampler/sampling_options.h"

#include <sched.h>

/* How `record` takes turns with the program. Its share of the CPUs is the same with each. */
enum manners {
    USUAL,
    PATIENT, /* it waits for a free CPU, and gives way to a thread that wakes */
    PROMPT,  /* it runs as soon as it is woken, since its buffers are small */
};

/* All zeros has changed nothing. */
struct tuning {
    bool has_manners, has_met_crowd;
    bool is_realtime;
    int policy; /* what we had before */
    struct sched_param parameters;
    long rate;
    struct cleanup_guard cleanup_guard; /* puts that back if we are killed */
};

/* False after an error. Return them either way. */
bool tuning_apply(struct tuning *settings, const struct sampling_options *options,
                  struct error *error);
void tuning_restore(struct tuning *settings, const struct warnings *warnings);

void tuning_choose_manners(struct tuning *settings, enum manners manners);

/* As PROMPT, for a further thread. */
void tuning_make_thread_prompt(void);

/* In a crowd of runnable threads, an equal share of the CPUs is too little to read their samples.
 * Only then, and if we may, do we take a larger one, since it delays the program. */
void tuning_follow_load(struct tuning *settings, size_t cpus);

#endif
