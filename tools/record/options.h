/* What to record, and how. */
#ifndef TOOLS_RECORD_OPTIONS_H
#define TOOLS_RECORD_OPTIONS_H

#include "common/runtimes.h"
#include "tools/record/sampler/sampler.h"
#include "tools/record/sampler/sampling_options.h"
#include "tools/record/trace/windows.h"

struct record_options {
    const char *output;
    /* With `whole_machine`, a command is optional and only says how long to record. */
    char *const *command;
    pid_t pid;
    bool whole_machine;
    bool attaches_to_all;
    struct process_rules rules; /* which processes of a whole machine */
    uint64_t duration;          /* nanoseconds, or 0 */
    struct window_options windows;
    const struct service_options *services; /* or NULL if no store is to know of them */
    struct roots *roots;                    /* takes those of the containers that are met */

    const struct sampler_kind *sampler;
    struct sampling_options sampling;
    bool tells_method; /* what the sampler chose */

    bool without_agent;
    bool opted_in[MOST_RUNTIMES]; /* by the row in the table of runtimes */
    const char *events; /* comma lists for the agent, over those in our environment; or NULL */
    bool requests;
    const char *agent_outputs;

    /* Optional: once sampling runs, and after it has stopped but before any plugin is told so. */
    void (*on_started)(void *context);
    void (*on_stopping)(void *context);
    void *context;
};

#endif
