/* The agent's settings, and the log and the sinks that they open. The caller holds the agent's
 * lock. */
#ifndef AGENT_OUTPUTS_H
#define AGENT_OUTPUTS_H

#include "agent/sinks/sink.h"
#include "common/basics.h"

extern struct config agent_config;
extern const struct sink *const sinks[4];

/* Reads the environment, once. */
void outputs_configure(void);

/* From `outputs_open` on, options no longer count. */
bool outputs_are_settled(void);

/* Files are made with the first record, so that a process that never compiles leaves none. */
void outputs_open(void);
void outputs_close(void);

/* The groups of events that the settings and the recorders want. Note them when they may change. */
unsigned outputs_event_groups(void);
void outputs_note_groups(void);

static inline bool sink_is_on(const struct sink *sink)
{
    return agent_config.outputs & sink->output;
}

#define TELL_SINKS(hook, ...)                                                                      \
    for (size_t sink = 0; sink < COUNT_OF(sinks); sink++) {                                        \
        if (sink_is_on(sinks[sink]) && sinks[sink]->hook)                                          \
            sinks[sink]->hook(__VA_ARGS__);                                                        \
    }

#endif
