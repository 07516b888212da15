/* The state dump: tells an LTTng session of the modules and the code that were there before it. */
#ifndef AGENT_SINKS_LTTNG_DUMP_H
#define AGENT_SINKS_LTTNG_DUMP_H

#include "agent/lttng/provider.h"

/* It reads the code log, so it needs neither the agent's lock nor memory between dumps. */
void lttng_dump(const struct lttng_provider *provider, const void *session);

#endif
