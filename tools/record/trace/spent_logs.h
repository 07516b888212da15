/* Keeps the logs that a rolling recording has asked for from piling up. */
#ifndef TOOLS_RECORD_TRACE_SPENT_LOGS_H
#define TOOLS_RECORD_TRACE_SPENT_LOGS_H

#include "tools/space/machine.h"

/* Call this once the windows up to `end` have their own copies. It removes from the recording's
 * `directory` what no later one can need, and lets agents do so elsewhere. That works from a fork
 * too, which shares the recording's hold. */
void remove_spent_logs(const char *directory, struct machine *machine, uint64_t end);

#endif
