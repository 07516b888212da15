/* An output beside the code log. Its functions run under the agent's lock; a sink that fails
 * warns once and stays quiet from then on. */
#ifndef AGENT_SINKS_SINK_H
#define AGENT_SINKS_SINK_H

#include "agent/config.h"
#include "agent/include/jitagent.h"
#include "agent/include/jitagent_log.h"

struct sink {
    enum output output;
    /* Called once in each process. A fork child finds its parent's state in the sink's statics. */
    void (*open)(const struct config *config, const struct jitagent_log_identity *process);
    void (*code_load)(const struct jitagent_code *code);
};

extern const struct sink perf_map_sink;

#endif
